"""The documents in the files and folders that a user wants summarized."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from experiments._input_files import parse_json_lines, read_text, source_name
from experiments._summarize.spreadsheets import TEXT_COLUMNS, read_rows
from experiments._summarize.texts import MOST_CHARACTERS, UserText, user_text
from stas_core import UserError
from stas_core._console import notice

_KINDS = {
    **dict.fromkeys([".txt", ".text"], "auto"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
}
_MOST_BYTES = 128_000_000  # for a file that may hold many texts
_OPENS_AN_OBJECT = re.compile(r'\s*(?:\[\s*)?\{\s*"')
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
    known = [str(path) for path in paths if _suffix(path.name) in _KINDS]
    if not known:
        raise UserError(f"{source} holds no {', '.join(_KINDS)} file. Name the files themselves.")
    if others := [path for path in paths if _suffix(path.name) not in _KINDS]:
        notice(f"Passed over files of other kinds: {len(others):,}, such as {others[0]}.")
    return known


def _suffix(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def _texts(source: str, kind: str, column: str | None) -> Iterator[UserText]:
    is_unnamed = kind == "auto" and _suffix(source) not in _KINDS
    if kind == "auto":
        kind = _KINDS.get(_suffix(source), "auto")
    is_one = kind in ("text", "markdown", "html")
    name = source_name(source)
    text = read_text(source, 4 * MOST_CHARACTERS if is_one else _MOST_BYTES)
    if not text.strip():
        raise UserError(f"{name} is empty. Give it some text.")
    if kind == "jsonl" or (kind == "auto" and _OPENS_AN_OBJECT.match(text)):
        yield from _json_texts(text, name, column)
    elif kind == "csv" or (is_unnamed and (column or _OPENS_A_TABLE.match(text, 0, 500))):
        for place, own_id, cell in read_rows(text, name, column):
            yield user_text(cell, place, id=own_id)
    else:
        yield user_text(text, name, kind)


def _json_texts(text: str, name: str, column: str | None) -> Iterator[UserText]:
    blank, has_words = [], False
    for place, record in _records(text, name):
        fields = {key.casefold(): value for key, value in record.items()} | record
        content = _content(fields, place, column)
        if any(map(str.isalpha, content if isinstance(content, str) else "".join(content))):
            has_words = True
            yield user_text(content, place, id=fields.get("id"))
        else:
            blank.append(place)
    if not has_words:
        raise UserError(f"{name} has no words in any record. Give it some text.")
    if blank:
        first = blank[0].removeprefix(f"{name}, ")
        notice(f"{name}: passed over records with no words: {len(blank):,}, first on {first}.")


def _records(text: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Of JSON Lines, or of a file that is one JSON object or one array of them."""
    with suppress(ValueError, RecursionError):
        whole = json.loads(text)
        if isinstance(whole, dict) and "\n" in text.strip():
            return iter([(name, whole)])
        if isinstance(whole, list) and whole and all(isinstance(each, dict) for each in whole):
            return ((f"{name}, item {number}", each) for number, each in enumerate(whole, 1))
    return parse_json_lines(text, name)


def _content(record: dict[str, Any], place: str, column: str | None) -> str | list[str]:
    keys = [column, column.casefold()] if column else ["sentences", *TEXT_COLUMNS]
    key = next((key for key in keys if record.get(key) is not None), None)
    if key is None:
        if any(each in record for each in keys):
            return ""  # null, as an empty cell is exported
        lack = f'no "{column}"' if column else "neither text nor sentences"
        raise UserError(f"{place} has {lack}. {_REMEDY}")
    content = record[key]
    kinds = (str, list) if column else list if key == "sentences" else str
    parts = content if isinstance(content, list) else [content]
    if not isinstance(content, kinds) or not all(isinstance(part, str) for part in parts):
        raise UserError(f'{place} has a "{key}" of the wrong type. {_REMEDY}')
    return content
