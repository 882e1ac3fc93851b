"""Which of a file's columns is the one that is meant."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stas_core import UserError

TEXTS = ("text", "article", "body", "content", "document", "story")
SUMMARIES = (
    *("references", "reference", "summary", "summaries", "highlights", "abstract"),
    *("target", "targets", "gold", "gold_summary", "reference_summary"),
)
IDS = ("id", "doc_id", "document_id", "article_id", "story_id", "guid", "uid", "_id")

_SHOWN = 300  # characters; a file with no header has a whole article in its place


def fold(name: str) -> str:
    """`Gold Summary ` and `gold_summary` are one name."""
    plain = unicodedata.normalize("NFKC", name).replace("\ufeff", "").strip().casefold()
    return re.sub(r"[\s-]+", "_", plain)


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
