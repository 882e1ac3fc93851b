"""HTML pages, from the files in reports/templates. Each is ASCII and needs no other file.

A report is a list of parts: a page's blocks, and those below, which only HTML has.
A page's security policy names its script by a hash, so no script in a user's text can run.
"""

import base64
import hashlib
import json
import re
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from evaluation.verdicts import Verdict
from reports.canvas import DOTS_PER_INCH
from reports.conclusion import Answer
from reports.forest import Group
from reports.page import Block
from reports.trials import Sweep
from stas_core.console import printable

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).with_name("templates")
_PIECES = re.compile(r" (?![^\[]*\])(?<!/ )(?!/)")  # no figure wraps within [a, b] or a / b / c


class _Sentence(NamedTuple):
    number: int
    text: str
    score: float | None
    shade: float
    is_picked: bool


@dataclass(frozen=True)
class ShadedText:
    """A text with its summary, and each sentence shaded by its score."""

    title: str
    notes: Sequence[str]
    sentences: Sequence[str]
    paragraph_starts: Sequence[int]
    scores: Sequence[float | None]
    selected: Sequence[int]
    attention: Sequence[Mapping[int, float]] | None = None  # [i][j]: how much i attends to j
    generated: Sequence[str] = ()  # the summary, if it is not a selection

    def paragraphs(self) -> list[list[_Sentence]]:
        """Shaded by rank, as scores have no common scale and STAS's are nearly flat."""
        ranked, picks = sorted(s for s in self.scores if s is not None), set(self.selected)
        sentences = []
        for i, (text, score) in enumerate(zip(self.sentences, self.scores, strict=True)):
            rank = 0 if score is None else bisect_left(ranked, score) / max(len(ranked) - 1, 1)
            sentences.append(_Sentence(i + 1, text, score, rank**2, i in picks))
        return [sentences[a:b] for a, b in pairwise([*self.paragraph_starts, len(sentences)])]

    def matrix(self) -> str:
        """JSON. Each row is its first column and then its values, as a long text's is a band."""
        rows = []
        for row in self.attention or ():
            columns = range(min(row, default=0), max(row, default=-1) + 1)
            rows.append([columns.start, *(round(row.get(j, 0), 4) for j in columns)])
        return json.dumps(rows, separators=(",", ":"))


@dataclass(frozen=True)
class Section:
    name: str  # its anchor
    title: str
    parts: Sequence["Part"]


@dataclass(frozen=True)
class Chapter:
    """One experiment, which folds away under its title."""

    name: str  # its anchor
    title: str
    parts: Sequence["Part"]
    is_open: bool


@dataclass(frozen=True)
class Answers:
    answers: Sequence[Answer]


@dataclass(frozen=True)
class Forest:
    groups: Sequence[Group]


@dataclass(frozen=True)
class Folded:
    """It is left out if its parts are all empty."""

    title: str
    parts: Sequence["Part"]
    is_open: bool = False


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Small:
    lines: Sequence[str]


@dataclass(frozen=True)
class Terms:
    pairs: Sequence[tuple[str, str]]
    is_code: bool = False  # then one click selects a whole value


@dataclass(frozen=True)
class Image:
    png: bytes
    description: str

    @property
    def inches(self) -> list[float]:
        return [dots / DOTS_PER_INCH for dots in struct.unpack(">II", self.png[16:24])]


@dataclass(frozen=True)
class Gallery:
    images: Sequence[Image]


@dataclass(frozen=True)
class Shaded:
    text: ShadedText
    name: str  # which opens its sentences' anchors


_Holder = Section | Chapter | Folded
Part = Block | _Holder | Answers | Forest | Sweep | Heading | Small | Terms | Gallery | Shaded


def report_page(title: str, parts: Sequence[Part], links: Mapping[str, str] | None = None) -> str:
    """`links` name the sections, by their anchors."""
    return "".join(_rendered("report.html", title=title, body=parts, links=links or {}))


def shaded_page(texts: Iterable[ShadedText]) -> Iterator[str]:
    """In runs of whole lines, each without its last newline. A text is shown as it arrives."""
    rest = ""
    for piece in _rendered("summary.html", title="Summary", texts=texts):
        lines, newline, rest = (rest + piece).rpartition("\n")
        if newline:
            yield lines


def _rendered(template: str, **values: Any) -> Iterator[str]:
    """In ASCII, so that no terminal or redirection can garble it."""
    for piece in _environment().get_template(template).generate(values):
        yield str(piece).encode("ascii", "xmlcharrefreplace").decode()


def _path(points: Sequence[tuple[float, float]], move: str = "L") -> str:
    """In a box of 1,000 by 1,000. With a `move` of "h0M", each point is a dot."""
    pairs = (f"{1000 * x:.0f} {1000 * (1 - y):.0f}" for x, y in points)
    return f"M{move.join(pairs)}h0" if points else ""


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    def spelled_out(value: Any) -> Any:
        """Control characters, in all but our own markup."""
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return printable(value) if is_text else value

    def in_base64(content: bytes) -> str:
        return base64.b64encode(content).decode()

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=spelled_out,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {
        "asset": lambda name: Markup((_TEMPLATES / name).read_text(encoding="ascii")),
        "verdicts": get_args(Verdict),
    }
    environment.filters |= {
        "kind": lambda part: type(part).__name__,
        "base64": in_base64,
        "percent": lambda share: f"{100 * share:.2f}%",
        "path": _path,
        "pieces": _PIECES.split,
        "sha256": lambda text: in_base64(hashlib.sha256(text.encode()).digest()),
    }
    return environment
