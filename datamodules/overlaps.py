"""Documents that occur in two splits."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import xxhash

from datamodules.corpora.corpus import SPLITS, Split, Text

_EXAMPLES = 3
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_OTHER_MARKS = re.compile(r"[^\x00-\x7f\w]")


def as_string(text: Text) -> str:
    return text if isinstance(text, str) else "\n".join(text)


def text_key(text: Text) -> int:
    """The same whatever the case, the white space, the punctuation and the Unicode form."""
    plain = unicodedata.normalize("NFKC", as_string(text)).casefold()
    if not plain.isascii():
        plain = _OTHER_MARKS.sub("", plain)
    return xxhash.xxh3_64_intdigest(plain.encode().translate(None, _ASCII_MARKS))


def overlaps(splits: Mapping[Split, Iterable[tuple[int, str]]]) -> list[dict[str, Any]]:
    """From each document's key and name. `documents` counts those of the later split."""
    members = {split: list(splits[split]) for split in SPLITS if split in splits}
    found = []
    for first, second in combinations(members, 2):
        names = dict(reversed(members[first]))
        if pairs := [[names[key], name] for key, name in members[second] if key in names]:
            counts = {"documents": len(pairs), "of": len(members[second])}
            found.append({"splits": [first, second], **counts, "examples": pairs[:_EXAMPLES]})
    return found
