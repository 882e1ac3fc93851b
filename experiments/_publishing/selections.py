"""selections.jsonl: each document's picks and scores, by which two runs are paired."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reports.stored import SELECTIONS
from stas_core import Document
from stas_core.files import atomic_file, file_digest, fingerprint

if TYPE_CHECKING:
    from experiments._measuring.column import Column

_NOT_WORDS = re.compile(r"-[lr][rsc]b-|[\W_]")  # PTB's names of brackets, and all punctuation


def write_selections(folder: Path, columns: Sequence["Column"]) -> str:
    """Returns the file's checksum."""
    with atomic_file(folder / SELECTIONS) as file:
        for column in columns:
            file.writelines(f"{json.dumps(line)}\n".encode() for line in _lines(column))
    return file_digest(folder / SELECTIONS)


def _lines(column: "Column") -> Iterator[dict[str, Any]]:
    if column.pipeline is None:
        return
    data = column.pipeline.data
    entry = data.store.entry("contents", version=1, documents=data.entry(column.split).fingerprint)
    contents = entry.value(lambda: _contents(data.documents(column.split)))
    for line in column.selections():
        yield line | {"content": contents[line["id"]]}


def _contents(documents: Sequence[Document]) -> dict[str, str]:
    """By id, a name for a document's words and its summaries', however they are cased and split."""
    names, copies = {}, Counter[str]()
    for document in documents:
        texts = ["".join(text) for text in (document.sentences, *document.references)]
        words = [_NOT_WORDS.sub("", unicodedata.normalize("NFKC", t).casefold()) for t in texts]
        name = fingerprint(words)[:12]
        copies[name] += 1
        names[document.id] = name if copies[name] == 1 else f"{name}-{copies[name]}"
    return names
