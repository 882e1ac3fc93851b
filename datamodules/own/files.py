"""The files of a corpus, and the split that each one's name gives it."""

import re
from pathlib import Path

from datamodules.corpora.corpus import Split
from datamodules.records import FORMATS, suffix_of
from stas_core import UserError

SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "val", "valid", "dev", "development"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
Files = dict[Path, Split | None]

_SHARD = re.compile(r"-(\d+)-of-(\d+)(?:-\w+)?")
_NOT_DATA = re.compile(r"[._]|~\$|dataset_(?:infos?|dict)\.json$")  # hidden, locks and the Hub's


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
