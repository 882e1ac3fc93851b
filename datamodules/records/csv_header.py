"""Which line of a CSV file names its columns, and what parts them."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from datamodules.records.columns import Column, fold
from stas_core.console import notice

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


def find_header(top: list[str], name: str, columns: Sequence[Column]) -> Header:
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


def is_header_again(cells: list[str], names: Sequence[str], columns: Sequence[Column]) -> bool:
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
