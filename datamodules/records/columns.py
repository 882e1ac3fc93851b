"""A table's record: which of its columns is meant, and what a cell means, whoever wrote it."""

import ast
import difflib
import json
import re
import unicodedata
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, NamedTuple
from uuid import UUID

from stas_core import UserError

TEXTS = ("text", "article", "body", "content", "document", "story")
SUMMARIES = (
    *("references", "reference", "summary", "summaries", "highlights", "abstract"),
    *("target", "targets", "gold", "gold_summary", "reference_summary"),
)
IDS = ("id", "doc_id", "document_id", "article_id", "story_id", "guid", "uid", "_id")

_SHOWN = 300  # characters; a file with no header has a whole article in its place

Lists = Literal["auto", "sentences", "references"]  # what a flat list of strings holds

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# Python parts the items with commas. NumPy, whose arrays pandas holds, parts them with spaces.
_TOKEN = re.compile(
    rf"[\s,]*+(?:(?P<item>{_STRING}|-?\d{{1,18}}\b)|(?P<bracket>[\[\]])"
    r"|(?:array|list|np\.str_|np\.int64)\(|dtype=[\w'<]+|\)|None|nan)"
)
_SURELY_A_LIST = re.compile(rf"\[+\s*(?:{_STRING})(?:,\s*|\s+)(?:['\"]|\.\.\.)")
_PROSE_FOLLOWS = re.compile(rf"\[(?:{_STRING}|[^\[\]'\"])*+\]\s*[^\s\[]")
_MISSING = {"", "nan", "na", "n/a", "<na>", "null", "none", "\\n"}
_MISSING |= {"#n/a", "#name?", "#value!", "#ref!"}  # Excel takes "- A point" for a formula
_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0\Z")
_PLURAL = {"summaries", "references", "refs", "targets", "abstracts", "golds"}
_SENTENCE_BREAK = re.compile(r"""(?:[a-z]{3}| )[.!?]['"”’]? +['"“‘]?\w""")


class Record(NamedTuple):
    """One row of a table, or one JSON object."""

    file: str
    spot: str  # such as "line 3"
    columns: tuple[str, ...]  # all of them, as they are written
    cells: dict[str, Any]  # at least those that were asked for
    is_typed: bool = True  # in CSV every cell is a string

    @property
    def place(self) -> str:
        return f"{self.file}, {self.spot}"

    def value(self, column: str, *, of_numbers: bool = False) -> Any:
        """A cell as JSON would hold it: None for NaN, and a list for one that CSV spells out."""
        cell = self.cells.get(column)
        if not self.is_typed and cell:
            return as_list(cell, f"{self.place}: '{column}'", of_numbers=of_numbers)
        return None if cell != cell else cell


@dataclass(frozen=True)
class Column:
    holds: str  # in a word, such as "text"
    usual: tuple[str, ...]  # the folded names that it is found by, unless one is given
    remedy: str
    given: str | None = None
    is_needed: bool = True
    is_ranked: bool = False  # of several usual names the first wins, and none is ambiguous
    is_first_sure: bool = False  # the first wins, but two of the others are ambiguous
    takes_several: bool = False  # `given` may be names with commas between
    keeps_bytes: bool = False  # where parquet has them, and they need not be text

    @cached_property
    def names(self) -> tuple[str, ...]:
        """All that it may be found by, folded."""
        return tuple(map(fold, [self.given, *self._parts])) if self.given else self.usual

    @property
    def _parts(self) -> list[str]:
        given = self.given or ""
        return list(dict.fromkeys(given.split(","))) if self.takes_several else [given]

    def find(self, present: Sequence[str], place: str) -> list[str]:
        """Its name or names as the file spells them. Empty if the file has none."""
        if self.given:
            whole = self._named(self.given, present, place)
            return whole or [n for part in self._parts for n in self._named(part, present, place)]
        folded = set(map(fold, present))
        usual = [name for name in self.usual if name in folded]
        if self.is_ranked or (self.is_first_sure and self.usual[0] in usual):
            usual = usual[:1]
        found = [each for name in usual for each in self._named(name, present, place)]
        if len(found) > 1:
            raise UserError(
                f"{place} has {' and '.join(map(repr, found))}, and each could be the "
                f"{self.holds}. {self.remedy}"
            )
        return found

    def require(self, present: Sequence[str], place: str) -> list[str]:
        found = self.find(present, place)
        if self._absent(present) if found else self.is_needed:
            raise self.lack(present, place)
        return found

    def lack(self, present: Sequence[str], place: str) -> UserError:
        named = [name for name in present if name.strip()]
        listed = ", ".join(map(repr, named))
        listed = f"{listed[:_SHOWN]}…" if len(listed) > _SHOWN else listed or "no column at all"
        absent = self._absent(present)
        by_fold = {fold(name): name for name in named}
        near = [
            by_fold[match]
            for name in ([fold(absent)] if absent else self.usual)
            for match in difflib.get_close_matches(name, by_fold, 1, 0.6 if absent else 0.75)
        ]
        return UserError(
            f"{place} has no column {repr(absent) if absent else f'for the {self.holds}'}: it has "
            f"{listed}.{f' Did you mean {near[0]!r}?' if near else ''} {self.remedy}"
        )

    def _absent(self, present: Sequence[str]) -> str | None:
        """The first of the given names that the file lacks."""
        folded = set(map(fold, present))
        if not self.given or fold(self.given) in folded:
            return None
        return next((part for part in self._parts if fold(part) not in folded), None)

    def _named(self, name: str, present: Sequence[str], place: str) -> list[str]:
        alike = [each for each in present if fold(each) == fold(name)]
        prefers_exact = self.given or self.is_ranked or self.is_first_sure
        exact = [each for each in alike if each == name and prefers_exact]
        if len(exact or alike) > 1 and not self.is_ranked:
            raise UserError(f"{place} has more than one column '{name}'. Keep only one.")
        return (exact or alike)[:1]


def fold(name: str) -> str:
    """`Gold Summary ` and `gold_summary` are one name."""
    plain = unicodedata.normalize("NFKC", name).replace("\ufeff", "").strip().casefold()
    return re.sub(r"[\s-]+", "_", plain)


def as_list(cell: str, subject: str, *, of_numbers: bool = False) -> Any:
    """The list that a cell spells out as JSON, Python or NumPy does, or else the cell."""
    text = cell.strip()
    if not text.startswith("["):
        return cell
    for parse in (json.loads, _python_list):
        with suppress(ValueError, RecursionError, SyntaxError, IndexError):
            items = parse(text)
            return items if of_numbers or not any(type(i) is int for i in items) else cell
    if _SURELY_A_LIST.match(text) and not _PROSE_FOLLOWS.match(text):
        raise UserError(
            f"{subject} opens like a list but is cut short or abridged. Save the data as JSON "
            "Lines or parquet, which keep lists whole."
        )
    return cell


def is_missing(cell: Any) -> bool:
    """Whether it is how pandas, R, Excel or a database writes that there is no value."""
    return cell is None or (isinstance(cell, str) and cell.strip()[:8].lower() in _MISSING)


def id_of(cell: Any) -> str | None:
    """None for what can be no id. One missing id makes pandas write 12 as 12.0."""
    if isinstance(cell, dict):
        cell = cell.get("$oid")  # MongoDB's
    elif isinstance(cell, list) and len(cell) == 1:
        [cell] = cell  # R's jsonlite puts every value in a list
    if isinstance(cell, bool) or not isinstance(cell, str | int | float | Decimal | UUID):
        return None
    text = composed(str(cell).strip())
    return _WHOLE_FLOAT.sub("", text) if text[:-2].lstrip("-").isdecimal() else text


def composed(text: str) -> str:
    """ROUGE reads `é` as a gap, but a decomposed one as `e`."""
    return unicodedata.normalize("NFC", text)


def summaries_in(cell: Any, column: str, lists: Lists) -> list[Any]:
    """Each reference in a cell. A flat list holds several only under a plural, or if told so."""
    is_plural = lists == "auto" and _PLURAL & set(fold(column).split("_"))
    is_several = is_plural or lists == "references" or not is_flat(cell)
    return cell if isinstance(cell, list) and is_several else [cell]


def is_flat(cell: Any) -> bool:
    return isinstance(cell, list) and not any(isinstance(each, list | dict) for each in cell)


def has_several_sentences(text: str) -> bool:
    return bool(_SENTENCE_BREAK.search(text))


def _python_list(text: str) -> list[Any]:
    """`ast.literal_eval` would join NumPy's items into one string."""
    open_lists: list[list[Any]] = [[]]
    at = 0
    with warnings.catch_warnings(action="ignore"):  # of unknown escapes
        while token := _TOKEN.match(text, at):
            at = token.end()
            if token["item"]:
                open_lists[-1].append(ast.literal_eval(token["item"]))
            elif token["bracket"] == "[":
                open_lists.append([])
            elif token["bracket"]:
                closed = open_lists.pop()
                open_lists[-1].append(closed)
    if at < len(text):
        raise ValueError(text[at])
    [[whole]] = open_lists
    return whole
