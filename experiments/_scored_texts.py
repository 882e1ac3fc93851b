"""A text that a user wants scored: its sentences, and what may spoil its score."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from datamodules.records.columns import composed, has_several_sentences
from evaluation.stemmer import has_words
from stas_core import UserError
from stas_core.console import notice

Sentences = list[str]

_BREAK_MARK = re.compile(r"\\n|<n>|<q>|</t>|<S_SEP>|_x000D_")  # from exports and other systems
_UNSPLIT = (
    "a string seems to hold several sentences on one line. They count as one, which changes "
    "ROUGE-L. Give a list of sentences, or put each on its own line."
)
_MARKED = (
    "a text holds the characters {}, which are scored as text and end no sentence. If they stand "
    "for a line break, replace them with one."
)
_WORDLESS = "a text has no ASCII letter or digit, so ROUGE can match nothing in it."
_DECOMPOSED = (
    "a text was put in Unicode's composed form (NFC) before it was scored. ROUGE-1.5.5.pl does not "
    "do that, and may give this file another score."
)


def sentences_of(text: Any, subject: str) -> Sentences:
    if isinstance(text, str):
        return composed(text).split("\n")
    if isinstance(text, list) and all(isinstance(sentence, str) for sentence in text):
        return list(map(composed, text))
    raise UserError(f"{subject} is not a text. Give a string, or a list of sentences as strings.")


def doubts_about(texts: list[str | Sentences]) -> Iterator[str]:
    """What is valid, but may not give the score that its author meant."""
    parts = [part for text in texts for part in ([text] if isinstance(text, str) else text)]
    if any(map(_seems_unsplit, texts)):
        yield _UNSPLIT
    if mark := _BREAK_MARK.search(" ".join(parts)):
        yield _MARKED.format(mark[0])
    if not all(map(has_words, texts)):
        yield _WORDLESS
    if any(part != composed(part) for part in parts):
        yield _DECOMPOSED


class Doubts:
    """One notice for each, however many rows raise it."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = defaultdict(list)

    def add(self, place: str, doubts: Iterable[str]) -> None:
        for doubt in doubts:
            self._places[doubt].append(place)

    def announce(self) -> None:
        for doubt, (first, *others) in self._places.items():
            places = f"{first} and {len(others):,} more" if others else first
            notice(f"{places}: {doubt}")


def _seems_unsplit(text: str | Sentences) -> bool:
    return isinstance(text, str) and "\n" not in text.strip() and has_several_sentences(text)
