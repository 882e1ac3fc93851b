"""The columns that the Hub's parquet files and their CSV copy share."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from datamodules.corpora.corpus import NEEDS_SUMMARIES, OWN_CORPUS, Article, Split, numbered_id
from datamodules.records import Column, Record, check_whole, read_records
from stas_core import UserError

_REMEDY = f"CNN/DailyMail has 'article' and 'highlights', each one string. {OWN_CORPUS}"


def text_columns(split: Split) -> list[str]:
    return ["article"] if split == "train" else ["article", "highlights"]


def read_articles(
    paths: Sequence[Path],
    split: Split,
    read: Callable[[str, Sequence[Column]], Iterator[Record]] = read_records,
    *,
    supervised: bool = False,
) -> Iterator[Article]:
    """Only a column spelled `id` gives ids: they decide the sample, which is cached by the file."""
    columns = [Column(name, (), _REMEDY, name) for name in text_columns(split)]
    if supervised:
        columns.append(Column("highlights", (), NEEDS_SUMMARIES, "highlights"))
    columns.append(Column("id", (), _REMEDY, "id", is_needed=False, keeps_bytes=True))
    number = 0
    for path in paths:
        found: list[list[str]] = []
        for record in read(str(path), columns):
            check_whole(record)
            found = found or [column.require(record.columns, str(path)) for column in columns]
            number += 1
            own_id = record.cells.get("id")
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
