"""The texts in a CSV file, as spreadsheets and scripts really write it."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from stas_core import UserError
from stas_core._console import notice

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"  # which no text holds
TEXT_COLUMNS = ("text", "article", "body", "content", "document", "story")
_LINES_SEARCHED = 30  # for the header, which may stand below a title
_LONGEST_NAME = 80
_VALUE = re.compile(r"[\d.-]+|.*[.!?]")  # a number or a sentence, which names no column
_LINE = re.compile(r".*\n|.+")
_REMEDY = "Put quotes round each text, and double the quotes inside it."


class _Header(NamedTuple):
    line: int  # from 1
    separator: str
    names: list[str]


def read_rows(text: str, name: str, column: str | None) -> Iterator[tuple[str, str | None, str]]:
    """Each row's place, id and text."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    wanted = (column.strip().casefold(),) if column else TEXT_COLUMNS
    header = _header(text, name, wanted)
    at = header.names.index(next(each for each in wanted if each in header.names))
    id_at = header.names.index("id") if "id" in header.names else None
    rows, blank = _rows(text, name, header), []
    for line, cells in rows:
        if any(cell.strip() for cell in cells[len(header.names) :]):
            raise UserError(
                f"{name}, line {line} has {len(cells)} fields, and the header has "
                f"{len(header.names)}. {_REMEDY}"
            )
        cells += [""] * (len(header.names) - len(cells))
        if any(map(str.isalpha, cells[at])):
            yield f"{name}, line {line}", None if id_at is None else cells[id_at], cells[at]
        else:
            blank.append(line)
    if len(blank) == len(rows):
        raise UserError(f"{name} has no text under '{header.names[at]}'. Give it some rows.")
    if blank:
        notice(f"{name}: passed over rows with no words: {len(blank):,}, first on line {blank[0]}.")


def _header(text: str, name: str, wanted: tuple[str, ...]) -> _Header:
    """Of the lines above the texts that name a text column, the one that is most like a header."""
    found: list[_Header] = []
    for number, line in enumerate(text.split("\n", _LINES_SEARCHED)[:_LINES_SEARCHED], 1):
        is_below_one = any(map(_is_wide, found))
        for separator in _SEPARATORS:
            [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
            names = [cell.strip().casefold() for cell in cells]
            is_row = bool(found) and any(map(_VALUE.fullmatch, names))
            names_text = any(each in names for each in wanted)
            if names_text and max(map(len, names)) <= _LONGEST_NAME and not is_row:
                found.append(_Header(number, separator if names[1:] else _NO_SEPARATOR, names))
        if is_below_one and found[-1].line < number and line.count('"') % 2:
            break  # the lines that follow are inside a text
    if not found:
        raise UserError(
            f"{name} has no column named {' or '.join(wanted)}. Give the name of the texts' "
            "column as column=NAME."
        )
    header = max(found, key=_likeness)
    if rival := next((each for each in found if each.line < header.line and _is_wide(each)), None):
        notice(f"{name}: took line {header.line} for the header, and {rival.line} for a title.")
    return header


def _is_wide(header: _Header) -> bool:
    return sum(map(bool, header.names)) > 1


def _likeness(header: _Header) -> tuple[bool, ...]:
    names = header.names
    return "id" in names, "text" in names, _is_wide(header), not any(" " in each for each in names)


def _rows(text: str, name: str, header: _Header) -> list[tuple[int, list[str]]]:
    """Those below the header that are not empty, each with the line that it starts on."""
    lines: list[str] = _LINE.findall(text)
    rows, start = [], header.line
    while start < len(lines):
        cells, count = _row(lines, start, header)
        if cells is None:
            raise UserError(
                f"{name}, line {start + 1} is not valid CSV: a quote is stray or open. {_REMEDY}"
            )
        if any(cell.strip() for cell in cells):
            rows.append((start + 1, cells))
        start += count
    return rows


def _row(lines: list[str], start: int, header: _Header) -> tuple[list[str] | None, int]:
    """Its cells, if they can be read, and the number of its lines."""
    below = (lines[index] for index in range(start, len(lines)))
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True, strict=True)
    # With tabs or a single column people seldom quote, and a text may open with speech.
    unquoted = lines[start].rstrip("\n").split(header.separator)
    try:
        cells = next(reader)
    except csv.Error:
        return unquoted if header.separator in "\t\0" else None, 1
    own = [line for line in lines[start : start + reader.line_num] if line.strip()]
    tabs = len(header.names) - 1
    is_aligned = header.separator == "\t" and all(line.count("\t") == tabs for line in own)
    if is_aligned and (len(own) > 1 or len(cells) <= tabs):
        return unquoted, 1
    return cells, reader.line_num
