"""CSV and its kin, as spreadsheets and scripts really write them."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from datamodules.records.columns import Column, Record, fold
from stas_core import UserError
from stas_core.console import notice

_LINES_SEARCHED = 30  # for the header, which may stand below a title
_LONGEST_FIELD = 1 << 27  # characters; finite, so that a stray quote cannot swallow the file
_ESCAPED_QUOTE = re.compile(r'(?:^|\t)"[^"\t]*\\"')  # inside a quoted cell
_ROW_NAMES = " If R wrote it, add row.names=FALSE."
_REMEDY = (
    "Put quotes round each text, and double the quotes inside it. If the file was cut short, copy "
    "it again."
)

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"  # which no text holds
_DECLARATION = re.compile(r'"?sep=([^\w"\n])"?[,;\s]*', re.IGNORECASE)  # Excel's first line
_LONGEST_NAME = 80
_VALUE = re.compile(r"[\d._]+|.*[.!?]")  # a number or a sentence, which names no column


class Header(NamedTuple):
    line: int  # from 1
    separator: str
    columns: tuple[str, ...]

    @property
    def is_wide(self) -> bool:
        return sum(map(bool, self.columns)) > 1


def csv_records(texts: Iterator[str], name: str, columns: Sequence[Column]) -> Iterator[Record]:
    """A row with too few fields lacks those cells. Empty rows are passed over."""
    allow_long_fields()
    lines = _lines(texts, name)
    top = list(islice(lines, _LINES_SEARCHED))
    if top and top[0].startswith("```"):
        raise UserError(f"{name}, line 1 is a code fence. Delete it, and the one that closes it.")
    header = _find_header(top, name, columns)
    for column in columns:
        column.require(header.columns, name)
    names = header.columns
    for line, cells in _rows(chain(top[header.line :], lines), name, header):
        if _is_header_again(cells, names, columns):
            notice(f"{name}, line {line} repeats the header, as joined files do. Passed over it.")
            spelled = {fold(each): each for each in header.columns}
            if tuple(map(str.strip, cells)) != names:
                names = tuple(spelled.get(fold(cell), cell.strip()) for cell in cells)
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            is_numbered = len(cells) == len(names) + 1 and cells[0] == "1"
            remedy = _ROW_NAMES if is_numbered and line == header.line + 1 else ""
            raise _uneven(f"{name}, line {line}", len(cells), len(names), remedy)
        by_name = dict(reversed(list(zip(names, cells, strict=False))))  # the first wins
        yield Record(name, f"line {line}", names, by_name, is_typed=False)


def allow_long_fields() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))


def check_whole(record: Record) -> None:
    """A short row is how a cut file shows, and a line break outside quotes."""
    if not record.is_typed and any(name and name not in record.cells for name in record.columns):
        raise _uneven(record.place, len(record.cells), len(record.columns))


def _uneven(place: str, fields: int, width: int, more: str = "") -> UserError:
    count = "1 field" if fields == 1 else f"{fields} fields"
    return UserError(f"{place} has {count}, and the header has {width}. {_REMEDY}{more}")


def _too_long(name: str, line: int) -> UserError:
    return UserError(
        f"{name}, line {line} starts a row of over {_LONGEST_FIELD:,} characters, which is the "
        "limit. Close any quote that is open there, or split that text into parts."
    )


def _lines(texts: Iterator[str], name: str) -> Iterator[str]:
    """With their ends, less a joined file's byte-order mark. Only \\n ends one."""
    held, number = "", 1
    for text in texts:
        *whole, held = (held + text).split("\n")
        for line in whole:
            if len(line) >= _LONGEST_FIELD:
                raise _too_long(name, number)
            yield f"{line}\n".removeprefix("\ufeff")
            number += 1
        if len(held) >= _LONGEST_FIELD:
            raise _too_long(name, number)
    if held:
        yield held


def _rows(lines: Iterator[str], name: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with the line that it starts on."""
    ahead: deque[str] = deque()  # read for a quote that turned out to be speech
    own: list[str] = []

    def below() -> Iterator[str]:
        while line := ahead.popleft() if ahead else next(lines, ""):
            own.append(line)
            yield line

    start = header.line + 1
    while row := _row(below(), own, header):
        cells, count = row
        if sum(map(len, own)) > _LONGEST_FIELD:
            raise _too_long(name, start)
        if cells is None:
            is_escaped = '\\"' in own[-1]
            escaped = ', or written as \\", as R and Spark do by default' if is_escaped else ""
            raise UserError(
                f"{name}, line {start} is not valid CSV: a quote is stray or open{escaped}. "
                f"{_REMEDY}"
            )
        if any(cell.strip() for cell in cells):
            yield start, cells
        ahead.extendleft(reversed(own[count:]))
        own.clear()
        start += count


def _row(
    lines: Iterator[str], read: list[str], header: Header
) -> tuple[list[str] | None, int] | None:
    """Its cells, if they can be read, and the number of its lines. `read` grows with `lines`."""
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except StopIteration:
        return None
    except csv.Error:
        cells = None
    # With tabs or a single column people seldom quote, and a text may open with speech.
    if header.separator not in "\t\0":
        return cells, len(read)
    unquoted = read[0].rstrip("\n").split(header.separator)
    if cells is None:
        return (None, len(read)) if _ESCAPED_QUOTE.search("".join(read)) else (unquoted, 1)
    filled, tabs = [line for line in read if line.strip()], len(header.columns) - 1
    is_aligned = header.separator == "\t" and all(line.count("\t") == tabs for line in filled)
    if is_aligned and (len(filled) > 1 or len(cells) <= tabs):
        return unquoted, 1
    return cells, len(read)


def _find_header(top: list[str], name: str, columns: Sequence[Column]) -> Header:
    """Of the lines above the texts that name the first column, the one most like a header."""
    declared = _DECLARATION.fullmatch(top[0]) if top else None
    found: list[Header] = []
    others: list[Header] = []
    for number, line in list(enumerate(top, 1))[1 if declared else 0 :]:
        is_below_one = any(each.is_wide for each in found)
        for separator in (declared[1] if declared else "") + _SEPARATORS:
            [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
            names = tuple(cell.strip() for cell in cells)
            header = Header(number, separator if names[1:] else _NO_SEPARATOR, names)
            is_short = all(len(each) <= _LONGEST_NAME for each in names)
            folded = list(map(fold, names)) if is_short else []
            is_row = bool(found) and any(map(_VALUE.fullmatch, folded))
            if set(folded) & set(columns[0].names) and not is_row:
                found.append(header)
            else:
                others.append(header)
        if is_below_one and found[-1].line < number and line.count('"') % 2:
            break  # the lines that follow are inside a text
    if not found:
        raise columns[0].lack(_likely_names(others), name)
    header = max(found, key=lambda each: _likeness(each, columns))
    if rival := next((each for each in found if each.line < header.line and each.is_wide), None):
        notice(f"{name}: took line {header.line} for the header, and {rival.line} for a title.")
    return header


def _is_header_again(cells: list[str], names: Sequence[str], columns: Sequence[Column]) -> bool:
    """Whether a row opens a file that was joined on, maybe with other columns or another order."""
    if any(len(cell) > _LONGEST_NAME for cell in cells):
        return False
    here, above = set(map(fold, cells)), set(map(fold, names))
    used = above & {name for column in columns for name in column.names}
    return here == above or (len(used) > 1 and used <= here)


def _likeness(header: Header, columns: Sequence[Column]) -> tuple[int, ...]:
    folded = set(map(fold, header.columns))
    named = sum(bool(folded & set(column.names)) for column in columns)
    has_spaces = any(" " in each for each in header.columns)
    return named, columns[0].names[0] in folded, header.is_wide, not has_spaces


def _likely_names(readings: list[Header]) -> tuple[str, ...]:
    """For a message: the first line that has several fields and no prose, or else the first."""
    filled = [each for each in readings if any(each.columns)]
    plain = [
        each
        for each in filled
        if each.is_wide
        and not any(len(n) > _LONGEST_NAME or _VALUE.fullmatch(n) for n in each.columns)
    ]
    line = (plain or filled)[0].line if filled else 0
    return max((each.columns for each in filled if each.line == line), key=len, default=())
