"""The corpus on disk: corpus.json, and one JSON Lines file for each split."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from datamodules.corpora.corpus import SPLITS
from stas_core import UserError
from stas_core.files import atomic_path, fingerprint, flush_to_disk, read_json

Record = dict[str, Any]
_HEAD = {"format": 1, "kind": "stas-suite fiction corpus"}
_KEYS = {"id", "title", "author", "text", "source", "licence", "summaries"}


def split_of(story_id: str, seed: int, validation: float, test: float) -> str:
    """Depends on no other story, so none moves when a manifest grows."""
    draw = int(fingerprint([seed, story_id])[:13], 16) / 16**13
    return "test" if draw < test else "validation" if draw < test + validation else "train"


def earlier_records(folder: Path) -> dict[str, Record]:
    """What an earlier run wrote. Refuses a folder where other files would be overwritten."""
    head = folder / "corpus.json"
    if head.exists() and not _is_ours(head):
        raise _foreign(head)
    records = {}
    for path in (folder / f"{split}.jsonl" for split in SPLITS):
        for line in path.read_bytes().splitlines() if path.exists() else ():
            if record := _record(line):
                records[record["id"]] = record
            elif not head.exists():
                raise _foreign(path)
    return records


def write_corpus(folder: Path, splits: dict[str, list[Record]], details: dict[str, Any]) -> None:
    """Nothing is replaced until all four files are on the disk, and corpus.json goes last."""
    sizes = {split: len(records) for split, records in splits.items()}
    files = {"corpus.json": json.dumps({**_HEAD, "stories": sizes, **details}, indent=1) + "\n"}
    for split, records in splits.items():
        files[f"{split}.jsonl"] = "".join(json.dumps(record) + "\n" for record in records)
    with ExitStack() as replacements:  # which unwinds in reverse
        for name, text in files.items():
            temporary = replacements.enter_context(atomic_path(folder / name))
            temporary.write_bytes(text.encode())
            flush_to_disk(temporary)
        # A mixture of old and new splits must not pass for a corpus.
        (folder / "corpus.json").unlink(missing_ok=True)


def _is_ours(path: Path) -> bool:
    try:
        head = read_json(path)
        if head["kind"] == _HEAD["kind"] and head["format"] > _HEAD["format"]:
            raise UserError(
                f"{path} has format {head['format']}, and this release writes {_HEAD['format']}. "
                "Upgrade stas-suite, or give another output=."
            )
        return _HEAD.items() <= head.items()
    except (ValueError, LookupError, TypeError):
        return False


def _record(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) and set(record) >= _KEYS else None


def _foreign(path: Path) -> UserError:
    return UserError(f"{path} is not from this scraper. Move it away, or give another output=.")
