"""JSON objects: one a line, one after another, or the items of an array."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from datamodules.records.columns import Column
from datamodules.records.json_tables import rows_inside
from datamodules.records.record import Record
from stas_core import UserError

_GAP = re.compile(r"[\s,\ufeff]*")  # joined files keep their byte-order marks
_REMEDY = "Write one JSON object, {…}, on each line."
_DECODER = json.JSONDecoder()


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
        elif is_first and not scanner.peek() and (inner := rows_inside(value, name, columns)):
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
