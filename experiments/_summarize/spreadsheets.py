"""The texts in a CSV file, as spreadsheets and scripts really write it."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from stas_core import UserError
from stas_core._console import notice

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"  # which no text holds
_TEXT_COLUMNS = ("text", "article", "body", "content", "document", "story")
_LINES_SEARCHED = 30  # for the header, which may stand below a title
_LONGEST_NAME = 80
_REMEDY = "Put quotes round each text, and double the quotes inside it."


class _Header(NamedTuple):
    line: int  # from 1
    separator: str
    names: list[str]


def read_rows(text: str, name: str, column: str | None) -> Iterator[tuple[str, str | None, str]]:
    """Each row's place, id and text."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    wanted = (column.strip().casefold(),) if column else _TEXT_COLUMNS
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
    """The first line that names a text column beside others, or else the first with it alone."""
    found = []
    for number, line in enumerate(text.split("\n", _LINES_SEARCHED)[:_LINES_SEARCHED], 1):
        for separator in _SEPARATORS:
            [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
            names = [cell.strip().casefold() for cell in cells]
            if any(each in names for each in wanted) and max(map(len, names)) <= _LONGEST_NAME:
                found.append(_Header(number, separator if names[1:] else _NO_SEPARATOR, names))
    if not found:
        raise UserError(
            f"{name} has no column named {' or '.join(wanted)}. Give the name of the texts' "
            "column as column=NAME."
        )
    return next((each for each in found if sum(map(bool, each.names)) > 1), found[0])


def _rows(text: str, name: str, header: _Header) -> list[tuple[int, list[str]]]:
    """Those below the header that are not empty, each with the line that it starts on."""
    below = "".join(text.split("\n", header.line)[header.line :])
    rows: list[tuple[int, list[str]]] = []
    # With tabs or a single column people seldom quote, and a text may open with speech.
    quotings: list[Literal[0, 3]] = [csv.QUOTE_MINIMAL, csv.QUOTE_NONE]
    for quoting in quotings[: 1 + (header.separator in "\t\0")]:
        reader = csv.reader(
            io.StringIO(below),
            delimiter=header.separator,
            quoting=quoting,
            skipinitialspace=True,
            strict=True,
        )
        rows, line = [], header.line + 1
        with suppress(csv.Error):
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    rows.append((line, cells))
                line = header.line + reader.line_num + 1
            return rows
    raise UserError(f"{name}, line {line} is not valid CSV: a quote is stray or open. {_REMEDY}")
