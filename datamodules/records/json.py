"""JSON objects: one a line, one after another, in an array, or in a table saved as one object."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from datamodules.records.columns import IDS, Column, Record, fold
from stas_core import UserError

_GAP = re.compile(r"[\s,\ufeff]*")  # joined files keep their byte-order marks
_REMEDY = "Write one JSON object, {…}, on each line."
_PLURAL = re.compile(r"(?!.*(?:sent|lines|paragraphs|highlights)).*[^s]s")
_DECODER = json.JSONDecoder()

_Row = dict[str, Any]


def json_records(texts: Iterator[str], name: str, columns: Sequence[Column]) -> Iterator[Record]:
    scanner, items, is_first = _Scanner(texts, name), count(1), True
    while mark := scanner.peek():
        line = scanner.line
        if mark == "[":
            for value in scanner.items():
                if not isinstance(value, dict):
                    raise UserError(f"{name}, line {scanner.line} is not a JSON object. {_REMEDY}")
                yield Record(name, f"item {next(items)}", tuple(value), value)
        elif not isinstance(value := scanner.value(), dict):
            raise UserError(f"{name}, line {line} is not a JSON object. {_REMEDY}")
        elif is_first and not scanner.peek() and (inner := _rows_inside(value, name, columns)):
            yield from (Record(name, f"item {next(items)}", tuple(row), row) for row in inner)
        else:
            yield Record(name, f"line {line}", tuple(value), value)
        is_first = False


class _Scanner:
    """Holds little more than the value that it is reading."""

    def __init__(self, texts: Iterator[str], name: str) -> None:
        self._texts, self._name = texts, name
        self._text, self._at, self.line = "", 0, 1
        self._dropped = 0  # characters of this line that came before `_text`

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        while True:
            self._advance(_GAP.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def items(self) -> Iterator[Any]:
        opened = self.line
        self._advance(self._at + 1)
        while (mark := self.peek()) != "]":
            if not mark:
                raise UserError(
                    f"{self._name}: the JSON array that opens on line {opened} never closes. If "
                    "the file was cut short, copy it again."
                )
            yield self.value()
        self._advance(self._at + 1)

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos >= len(self._text)
                if not is_cut or not self._read_more():
                    raise self._refusal(error) from None
            except (ValueError, RecursionError):
                raise UserError(
                    f"{self._name}, line {self.line} has a number too long or nesting too deep. "
                    f"{_REMEDY}"
                ) from None
            else:
                self._advance(end)
                return value

    def _advance(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """At least as much again, so that a long value is not parsed over and over."""
        parts, wanted = [], len(self._text) - self._at
        for text in self._texts:
            parts.append(text)
            if (wanted := wanted - len(text)) < 0:
                break
        if any(parts):
            self._dropped = self._column(self._at) - 1
            self._text, self._at = "".join([self._text[self._at :], *parts]), 0
        return any(parts)

    def _column(self, at: int) -> int:
        start = self._text.rfind("\n", 0, at)
        return at - start if start >= 0 else self._dropped + at + 1

    def _refusal(self, error: json.JSONDecodeError) -> UserError:
        line = self.line + self._text.count("\n", self._at, error.pos)
        column = f"column {self._column(error.pos)}"
        spot = f"line {line}, {column}" if line > self.line else column
        cause = f"{error.msg.removesuffix(' at')} at {spot}"
        if found := self._text[error.pos : error.pos + 20].partition("\n")[0]:
            cause += f": {found!r}"
        return UserError(f"{self._name}, line {self.line} is not valid JSON ({cause}). {_REMEDY}")


def _rows_inside(whole: _Row, name: str, columns: Sequence[Column]) -> list[_Row]:
    """Of a table that pandas or Hugging Face saved as one object. Empty if it is itself a row."""

    def is_row(value: Any) -> bool:
        return isinstance(value, dict) and not set(columns[0].names).isdisjoint(map(fold, value))

    if not columns or not whole:
        return []
    if is_row(whole):
        return _by_column(whole, name, columns[0])
    if all(key == str(n) and is_row(row) for n, (key, row) in enumerate(whole.items())):
        return list(whole.values())  # pandas' orient="index"
    tables = {key: v for key, v in whole.items() if _holds(v, dict) and is_row(v[0])}
    if len(tables) > 1:
        raise UserError(
            f"{name} holds several lists of rows: {', '.join(map(repr, tables))}. Save each as a "
            "file of its own."
        )
    return next(iter(tables.values())) if tables else _under_header(whole)


def _by_column(whole: _Row, name: str, first: Column) -> list[_Row]:
    values = list(whole.values())
    if all(isinstance(each, dict) and each.keys() == values[0].keys() for each in values):
        return [{key: whole[key][index] for key in whole} for index in values[0]]
    # Only ids, or a plural such as `predictions`, tells these from a text's sentences.
    lists = {key: each for key, each in whole.items() if isinstance(each, list)}
    if any(fold(key) in first.names and _PLURAL.fullmatch(fold(key)) for key in lists):
        if len(set(map(len, lists.values()))) > 1:
            sizes = ", ".join(f"{key!r} has {len(each):,}" for key, each in lists.items())
            raise UserError(
                f"{name} holds lists of different lengths: {sizes}. Each list must have one item "
                "per document."
            )
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    is_even = all(isinstance(each, list) and len(each) == len(values[0]) for each in values)
    if is_even and any(fold(key) in IDS for key in whole):
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    return []


def _under_header(whole: _Row) -> list[_Row]:
    """As in pandas' orient="split"."""
    names, rows = whole.get("columns", []), whole.get("data", [])
    if _holds(names, str) and _holds(rows, list) and all(len(row) == len(names) for row in rows):
        return [dict(zip(names, row, strict=True)) for row in rows]
    return []


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(type(each) is kind for each in value)
