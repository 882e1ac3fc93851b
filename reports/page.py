"""A page of blocks, laid out for a terminal or as Markdown."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from reports.grids.grid import Grid, escaped
from stas_core.console import printable

_WIDTH = 100
_OPENS_A_BLOCK = r"^(?=[-+#=]|\[.\])|^\d+(?=[.)](?: |$))"


@dataclass(frozen=True)
class Notes:
    lines: Sequence[str]
    title: str | None = None
    is_wrapped: bool = True  # not if they hold commands to copy


@dataclass(frozen=True)
class Alert:
    text: str


@dataclass(frozen=True)
class Picture:
    path: Path  # of a PNG, from where the page is
    description: str


@dataclass(frozen=True)
class Page:
    title: str
    blocks: Sequence["Grid | Notes | Alert | Picture | Page"]

    def as_text(self) -> str:
        parts = [_wrapped(self.title), *map(_as_text, self.blocks)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def as_markdown(self, level: int = 1) -> str:
        parts = [_heading(self.title, level), *(_as_markdown(b, level + 1) for b in self.blocks)]
        return "\n\n".join(filter(None, parts)) + "\n"


Block = Grid | Notes | Alert | Picture | Page


def _as_text(block: Block) -> str:
    match block:
        case Grid():
            return block.as_text() if block.rows else ""
        case Notes():
            lines = map(_wrapped if block.is_wrapped else printable, block.lines)
            return "\n".join([*([printable(block.title)] if block.title else []), *lines])
        case Alert():
            return _wrapped(f"WARNING: {block.text}")
        case Page():
            return block.as_text().rstrip()
    return ""


def _as_markdown(block: Block, level: int) -> str:
    match block:
        case Grid():
            return block.as_markdown(level) if block.rows else ""
        case Notes():
            bullets = "\n".join(map(_bullet, block.lines))
            return f"{_heading(block.title, level)}\n\n{bullets}" if block.title else bullets
        case Alert():
            return f"> **{escaped(block.text)}**"
        case Picture():
            return f"![{escaped(block.description)}]({quote(block.path.as_posix())})"
    return block.as_markdown(level).rstrip()


def _bullet(line: str) -> str:
    """A text that opens like a heading, a rule or a list stays text."""
    return "- " + re.sub(_OPENS_A_BLOCK, r"\g<0>\\", escaped(line.strip()))


def _heading(text: str, level: int) -> str:
    return f"{'#' * level} {escaped(text)}"


def _wrapped(line: str) -> str:
    return textwrap.fill(
        printable(line),
        _WIDTH,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
