"""CSV and its kin, as spreadsheets and scripts really write them."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from datamodules.records.columns import Column, fold
from datamodules.records.csv_header import Header, find_header, is_header_again
from datamodules.records.record import Record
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


def csv_records(texts: Iterator[str], name: str, columns: Sequence[Column]) -> Iterator[Record]:
    """A row with too few fields lacks those cells. Empty rows are passed over."""
    allow_long_fields()
    lines = _lines(texts)
    top = list(islice(lines, _LINES_SEARCHED))
    if top and top[0].startswith("```"):
        raise UserError(f"{name}, line 1 is a code fence. Delete it, and the one that closes it.")
    header = find_header(top, name, columns)
    for column in columns:
        column.require(header.columns, name)
    names = header.columns
    for line, cells in _rows(chain(top[header.line :], lines), name, header):
        if is_header_again(cells, names, columns):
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


def _lines(texts: Iterator[str]) -> Iterator[str]:
    """With their ends, less a joined file's byte-order mark. Only \\n ends one."""
    held: list[str] = []
    for text in texts:
        *whole, rest = text.split("\n")
        for line in whole:
            yield "".join([*held, line, "\n"]).removeprefix("\ufeff")
            held = []
        held.append(rest)
    if any(held):
        yield "".join(held)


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
