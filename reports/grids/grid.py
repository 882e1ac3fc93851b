"""A table of text cells, laid out for a terminal or as Markdown."""

import re
import unicodedata
from dataclasses import dataclass

from stas_core.console import printable


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # these come first and are aligned left

    def as_text(self) -> str:
        lines = [[printable(cell) for cell in row] for row in [self.header, *self.rows]]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join([printable(self.title), *(self._line(row, widths) for row in lines)])

    def as_markdown(self, level: int = 2) -> str:
        rule = [":--" if i < self.text_columns else "--:" for i in range(len(self.header))]
        header, *rows = ([escaped(cell) for cell in row] for row in [self.header, *self.rows])
        lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
        return "\n".join([f"{'#' * level} {escaped(self.title)}", "", *lines])

    def _line(self, row: list[str], widths: list[int]) -> str:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            cell + gap if i < self.text_columns else gap + cell
            for i, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        ]
        return "  ".join(cells).rstrip()


def escaped(text: str) -> str:
    """Markdown that shows this text as it is, on one line."""
    markup = r"[\\`*<>|&$~]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(markup, r"\\\g<0>", printable(text).replace("\n", " "))


def _width(text: str) -> int:
    return sum(not unicodedata.combining(character) for character in text)
