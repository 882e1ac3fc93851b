"""Each document's split and id, and the documents that two splits share.

A split comes from a file's name, from a column or from a seeded draw, never from the rows' order.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from datamodules.corpora.corpus import SPLITS, Split, Text
from datamodules.records.formats import FORMATS, suffix_of
from stas_core import UserError

SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "val", "valid", "dev", "development"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
Files = dict[Path, Split | None]

_SHARD = re.compile(r"-(\d+)-of-(\d+)(?:-\w+)?")
_NOT_DATA = re.compile(r"[._]|~\$|dataset_(?:infos?|dict)\.json$")  # hidden, locks and the Hub's

_DRAWN: tuple[Split, ...] = ("test", "validation")
_OTHER_IDS = "name another column as data.id_column=NAME, or set data.id_column=none"

_EXAMPLES = 3
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_OTHER_MARKS = re.compile(r"[^\x00-\x7f\w]")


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


BySplit = dict[Split, list[Item]]


def find_files(path: Path) -> tuple[Files, list[Path]]:
    """Also those that are left out, as their names give no split. One file has no split."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the corpus's file, or its folder.")
    if not path.is_dir():
        return {path: None}, []
    files = data_files(path)
    if any(file.name == "state.json" and any(file.parent.glob("*.arrow")) for file in files):
        raise UserError(
            f"{path} holds Arrow files, as save_to_disk writes them. Export each split with "
            "to_parquet or to_json."
        )
    if not files:
        raise UserError(
            f"{path} holds no {', '.join(FORMATS)} file. Give one such file, or the very folder "
            "that has train.jsonl, validation.jsonl and test.jsonl or their like."
        )
    labels = {file: _split_of(file.relative_to(path)) for file in files}
    named: Files = {file: split for file, split in labels.items() if split}
    chosen = named or labels
    for split in dict.fromkeys(chosen.values()):
        _check_one_set(path, split, [file for file in chosen if chosen[file] == split])
    return chosen, [file for file in files if file not in chosen]


def data_files(folder: Path) -> list[Path]:
    """In it, in its folders that are named for a split, and in `data`, as on the Hub."""
    inner = (p for p in sorted(folder.iterdir()) if p.name.lower() in (*SPLIT_NAMES, "data"))
    return [
        file
        for each in [folder, *filter(Path.is_dir, inner)]
        for file in sorted(each.iterdir())
        if suffix_of(file.name) in FORMATS and not _NOT_DATA.match(file.name) and not file.is_dir()
    ]


def _split_of(name: Path) -> Split | None:
    words = re.findall(r"[^\W\d_]+", name.as_posix().lower())
    splits = {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}
    return splits.pop() if len(splits) == 1 else None


def _check_one_set(folder: Path, split: Split | None, files: list[Path]) -> None:
    """Only shards may share a split: their names differ in nothing but numbers."""
    names = [file.relative_to(folder).as_posix() for file in files]
    shards = [shard for name in names if (shard := _SHARD.search(name))]
    kinds = {re.sub(r"\d+", "0", _SHARD.sub("-of-", name)) for name in names}
    is_repeated = len({(shard.string[: shard.start()], shard[1]) for shard in shards}) < len(shards)
    if len(kinds) > 1 or is_repeated or len({shard[2] for shard in shards}) > 1:
        listed = ", ".join([*names[:5], "…"] if len(names) > 5 else names)
        raise UserError(
            f"{folder} has several files that could be the {split} split: {listed}. Keep one."
            if split
            else f"{folder} has several files, and none is named for a split: {listed}. Give one "
            "of them, or name them train, validation and test."
        )
    if shards and len(shards) != int(shards[0][2]):
        raise UserError(
            f"{folder} has {len(shards)} of the {int(shards[0][2])} shards like {names[0]}. Give "
            "it one whole set."
        )


def given_splits(items: Sequence[Item]) -> BySplit:
    """With none given, every document starts in training."""
    labelled = next((item for item in items if item.split), None)
    unlabelled = [item for item in items if not item.split]
    if labelled and unlabelled:
        raise UserError(
            f"{unlabelled[0].place} has no split, though {labelled.place} has one. Fill in the "
            f"{len(unlabelled):,} that lack one, or set data.split_column=none for seeded splits."
        )
    return {split: [i for i in items if (i.split or "train") == split] for split in SPLITS}


def draw_missing(splits: BySplit, shares: Mapping[Split, float], seed: int) -> BySplit:
    """Takes the splits that are empty out of training, if it has enough to fill them and itself.

    Copies of a text go together. One with no summary stays, as does one that another split has.
    """
    missing, train = [split for split in _DRAWN if not splits[split]], splits["train"]
    held_out = {item.key for split in _DRAWN for item in splits[split]}
    keys = {item.key for item in train if item.has_summary} - held_out
    room = min(len(keys), len({item.key for item in train}) - 1)
    if not missing or room < len(missing):
        return splits
    sizes = {split: max(1, round(shares[split] * len(keys))) for split in missing}
    while sum(sizes.values()) > room:
        sizes[max(sizes, key=sizes.__getitem__)] -= 1
    order = iter(sorted(keys, key=lambda k: xxhash.xxh3_64_intdigest(f"split {seed} {k}".encode())))
    homes = {next(order): split for split, size in sizes.items() for _ in range(size)}
    return splits | {
        split: [item for item in train if homes.get(item.key, "train") == split]
        for split in SPLITS
        if split == "train" or split in missing
    }


def by_id(splits: BySplit) -> tuple[dict[Split, dict[str, Item]], bool]:
    """In the order of their ids. Also whether those had to be prefixed with their splits.

    Files are often numbered each from 0, and then one id would stand for several documents.
    """
    keys: dict[str, int] = {}
    items = (item for own in splits.values() for item in own)
    is_prefixed = any(keys.setdefault(i.id, i.key) != i.key for i in items if i.id is not None)
    named: dict[Split, dict[str, Item]] = {}
    for split, own in splits.items():
        prefix = f"{split}-" if is_prefixed else ""
        copies = Counter[str]()
        names = ((prefix + item.id if item.id else f"{item.key:016x}", item) for item in own)
        named[split] = {}
        for name, item in sorted(names, key=lambda pair: (len(pair[0]), pair[0], pair[1].digest)):
            copies[name] += 1
            named[split][name if copies[name] == 1 else f"{name} (copy {copies[name]})"] = item
    return named, is_prefixed


def check_ids(items: Sequence[Item]) -> None:
    """Within a split as the user gave it, only a row that is repeated exactly may repeat an id."""
    firsts: dict[tuple[Split | None, str], Item] = {}
    for item in items:
        first = item if item.id is None else firsts.setdefault((item.split, item.id), item)
        if first.digest != item.digest:
            both = f"{item.place} has the id '{item.id}', as has {first.place}"
            raise UserError(
                f"{both}, with the same text but another summary or spelling. If these are "
                "several references, put them in one row, as a list under 'summaries'. Otherwise "
                f"remove one, {_OTHER_IDS}."
                if first.key == item.key
                else f"{both}, with another text. Give each document its own, {_OTHER_IDS}."
            )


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
