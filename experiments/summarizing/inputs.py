"""The documents in the files and folders that a user wants summarized."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from datamodules.records.columns import TEXTS, Column, Record, fold
from datamodules.records.formats import (
    FORMATS,
    OPENS_AN_OBJECT,
    parse_records,
    read_records,
    suffix_of,
)
from datamodules.records.source import read_text, source_name
from experiments.summarizing.texts import MOST_CHARACTERS, UserText, user_text
from stas_core import UserError
from stas_core.console import notice

_KINDS = {
    **dict.fromkeys([".txt", ".text"], "auto"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
}
_MOST_BYTES = 128_000_000  # for a file that may hold many texts
_OPENS_A_TABLE = re.compile(
    r'(?=.*[,;\t|])(?:[\w"]*[,;\t|])*"?(?:text|article)"?(?:[,;\t|][\w"]*)*\n', re.IGNORECASE
)
_REMEDY = (
    'Give each line a "text" string or a "sentences" list of strings, or name a key as column=.'
)


def read_user_texts(sources: Sequence[str], kind: str, column: str | None) -> list[UserText]:
    files = [file for source in sources for file in _files(source)]
    return [text for file in files for text in _texts(file, kind, column)]


def _files(source: str) -> list[str]:
    if source in ("-", "") or not os.path.isdir(source):  # noqa: PTH112 (a name may be too long)
        return [source]
    paths = [
        path
        for path in sorted(Path(source).rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(source).parts)
    ]
    known = [str(path) for path in paths if suffix_of(path.name) in _KINDS]
    if not known:
        raise UserError(f"{source} holds no {', '.join(_KINDS)} file. Name the files themselves.")
    if others := [path for path in paths if suffix_of(path.name) not in _KINDS]:
        notice(f"Passed over files of other kinds: {len(others):,}, such as {others[0]}.")
    return known


def _texts(source: str, kind: str, column: str | None) -> Iterator[UserText]:
    name, suffix = source_name(source), suffix_of(source)
    remedy = "Give the name of the texts' column as column=NAME."
    columns = [
        Column("text", (*TEXTS, "sentences"), remedy, column, is_ranked=True),
        Column("id", ("id",), remedy, is_needed=False, is_ranked=True),
    ]
    if kind == "parquet" or (kind == "auto" and FORMATS.get(suffix) == "parquet"):
        yield from _record_texts(read_records(source, columns), name, column)
        return
    is_unnamed = kind == "auto" and suffix not in _KINDS
    if kind == "auto":
        kind = _KINDS.get(suffix, "auto")
    is_one = kind in ("text", "markdown", "html")
    text = read_text(source, 4 * MOST_CHARACTERS if is_one else _MOST_BYTES)
    if not text.strip():
        raise UserError(f"{name} is empty. Give it some text.")
    if kind == "jsonl" or (kind == "auto" and OPENS_AN_OBJECT.match(text)):
        records = list(parse_records([text], name, "jsonl", columns))
        texts = _record_texts(records, name, column)
        if len(records) == 1 and records[0].spot.startswith("line") and "\n" in text.strip():
            texts = (replace(each, place=name) for each in texts)  # the file is one object
        yield from texts
    elif kind == "csv" or (is_unnamed and (column or _OPENS_A_TABLE.match(text, 0, 500))):
        yield from _record_texts(parse_records([text], name, "csv", columns), name, column)
    else:
        yield user_text(text, name, kind)


def _record_texts(records: Iterable[Record], name: str, column: str | None) -> Iterator[UserText]:
    blank, has_words = [], False
    for record in records:
        # Of names that differ only in case, JSON's last wins, and CSV's first.
        order = record.columns if record.is_typed else record.columns[::-1]
        names = {fold(each): each for each in order} | {each: each for each in order}
        content = _content(record, names, column)
        if any(map(str.isalpha, content if isinstance(content, str) else "".join(content))):
            has_words = True
            yield user_text(content, record.place, id=_id(record, names.get("id")))
        else:
            blank.append(record.spot)
    if not has_words:
        raise UserError(f"{name} has no text: no words in any row. Give it some.")
    if blank:
        notice(f"{name}: passed over rows with no words: {len(blank):,}, first on {blank[0]}.")


def _id(record: Record, name: str | None) -> Any:
    """As it is, but parquet has types that JSON lacks."""
    cell = None if name is None else record.cells.get(name, "")
    return cell if isinstance(cell, str | int | float | list | dict | None) else str(cell)


def _content(record: Record, names: dict[str, str], column: str | None) -> str | list[str]:
    usual = ["sentences", *TEXTS] if record.is_typed else [*TEXTS, "sentences"]
    keys = [key for key in ([column, fold(column)] if column else usual) if key in names]
    if not keys:
        lack = f'no "{column}"' if column else "neither text nor sentences"
        raise UserError(f"{record.place} has {lack}. {_REMEDY}")
    if not record.is_typed:
        cell = record.cells.get(names[keys[0]], "")
        with suppress(UserError):  # text may open like a list
            if isinstance(items := record.value(names[keys[0]]), list) and _are_strings(items):
                return items
        return cell
    key = next((key for key in keys if record.value(names[key]) is not None), None)
    if key is None:
        return ""  # null, as an empty cell is exported
    content = record.cells[names[key]]
    kinds = (str, list) if column else list if key == "sentences" else str
    if not isinstance(content, kinds) or (isinstance(content, list) and not _are_strings(content)):
        raise UserError(f'{record.place} has a "{key}" of the wrong type. {_REMEDY}')
    return content


def _are_strings(items: list[Any]) -> bool:
    return all(isinstance(item, str) for item in items)
