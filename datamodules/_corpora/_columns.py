"""The columns that the Hub's parquet files and their CSV copy share."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from datamodules._corpora._corpus import OWN_CORPUS, Article, Split, numbered_id
from datamodules._records import Column, Record, check_whole, read_records
from stas_core import UserError

_REMEDY = f"CNN/DailyMail has 'article' and 'highlights', each one string. {OWN_CORPUS}"


def read_articles(paths: Sequence[Path], split: Split) -> Iterator[Article]:
    names = ["article"] if split == "train" else ["article", "highlights"]
    columns = [Column(name, (), _REMEDY, name, name != "id") for name in [*names, "id"]]
    number = 0
    for path in paths:
        found: list[list[str]] = []
        for record in read_records(str(path), columns):
            check_whole(record)
            found = found or [column.require(record.columns, str(path)) for column in columns]
            number += 1
            own_id = record.cells.get(found[-1][0]) if found[-1] else None
            text, *highlights = (_text(record, name) for [name] in found[:-1])
            name = "" if own_id is None else str(own_id).strip()
            yield Article(name or numbered_id(split, number), text, "".join(highlights))


def _text(record: Record, name: str) -> str:
    cell = record.cells.get(name)
    if not isinstance(cell, str | None):
        raise UserError(
            f"{record.place}: the column '{name}' holds {type(cell).__name__}, not text. {_REMEDY}"
        )
    return cell or ""
