"""The cache's copy of a corpus: its texts, and an index of them that fits in memory."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from datamodules.corpora.corpus import Split, Text
from datamodules.overlaps import text_key
from datamodules.own.files import Files
from datamodules.own.options import Options
from datamodules.own.rows import RowReader
from datamodules.own.tally import Tally
from stas_core import UserError
from stas_core.console import progress
from stas_core.files import read_json, write_json

_TEXTS, _INDEX, _FACTS = "texts.jsonl", "index.jsonl", "facts.json"


class Item(NamedTuple):
    """One document, without its text."""

    id: str | None
    split: Split | None
    key: int  # the same for copies of a text
    digest: int  # of its text and summaries, exactly
    has_summary: bool
    start: int  # in the copy
    file: str
    spot: str

    @property
    def place(self) -> str:
        return f"{self.file}, {self.spot}"


def write_copy(folder: Path, files: Files, names: list[str], options: Options) -> None:
    """`names` are the files' own, without where they lie."""
    tally = Tally()
    reader, kept = RowReader(options, tally), 0
    with (folder / _TEXTS).open("wb") as texts, (folder / _INDEX).open("w") as index:
        for (path, split), name in zip(files.items(), names, strict=True):
            for row in progress(reader.rows(path, split), f"Reading {name}, once", unit="doc"):
                place = f"{name}, {row.spot}"
                if not row.text:
                    tally.add("no text", place)
                    continue
                tally.add_document(row.text, row.summaries, place)
                tally.add("no summary", place, not row.summaries and row.split is None)
                line = json.dumps([row.text, row.summaries]).encode() + b"\n"
                hashes = text_key(row.text), xxhash.xxh3_64_intdigest(line)
                item = row.id, row.split, *hashes, bool(row.summaries), texts.tell(), name, row.spot
                texts.write(line)
                index.write(json.dumps(item) + "\n")
                kept += 1
    if not kept:
        raise UserError(
            f"{next(iter(files))} has no words under {reader.used['text'][0]!r}. Name the text's "
            "column as data.text_column=NAME."
        )
    tally.check_lists(may_be_references=options.summary_list == "auto")
    facts = {"columns": reader.used, "no summaries": reader.no_summaries}
    write_json(folder / _FACTS, facts | {"counts": tally.counts, "firsts": tally.firsts})


def read_index(folder: Path) -> tuple[list[Item], dict[str, Any]]:
    """Also what was noticed in the reading."""
    shared: dict[Any, Any] = {}  # one string for each split and file, not one for each row
    items = []
    with (folder / _INDEX).open() as index:
        for own_id, split, *numbers, file, spot in map(json.loads, index):
            split, file = shared.setdefault(split, split), shared.setdefault(file, file)
            items.append(Item._make([own_id, split, *numbers, file, spot]))
    return items, read_json(folder / _FACTS)


def read_texts(folder: Path, starts: Iterable[int]) -> Iterator[tuple[Text, list[Text]]]:
    with (folder / _TEXTS).open("rb") as texts:
        for start in starts:
            texts.seek(start)
            text, summaries = json.loads(texts.readline())
            yield text, summaries
