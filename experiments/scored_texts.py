"""Texts that a user wants scored: their sentences, and doubts about them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from datamodules.records.columns import composed, has_several_sentences
from datamodules.text.processor import TextRecipe, text_processor
from evaluation.stemmer import has_words
from stas_core import UserError
from stas_core.console import notice

Sentences = list[str]

CANDIDATES = (
    *("candidate", "prediction", "hypothesis", "output", "generated", "generated_summary"),
    *("predicted_summary", "system_summary", "summary_text"),
)
# These name the candidates only if none of those does.
LATER_CANDIDATES = ("candidates", "predictions", "hypotheses", "generated_text")
SPLITTER = TextRecipe("builtin", ptb=False)

_BREAK_MARK = re.compile(r"\\n|<n>|<q>|</[st]>|<S_SEP>|_x000D_")  # from exports and other systems
_SEEN_WORD = re.compile("[A-Za-z0-9]+")
# A run of letters beyond the Latin ones, or one character of Chinese, Japanese or Korean.
_UNSEEN_WORD = re.compile("(?=\\w)[\u3040-\ud7a3]|[^\\W\x00-\u036f\u1e00-\u1eff\u3040-\ud7a3]+")
_SPLIT = (
    "a {} had several sentences on one line, and the built-in splitter divided them. That "
    "changes ROUGE-L alone. To decide that yourself, give lists of sentences."
)
_AT_MARKS = "the characters {} in a {} were taken for the end of a sentence, and not scored."
_UNSPLIT = (
    "a string seems to hold several sentences on one line. They count as one, which changes "
    "ROUGE-L. Give a list of sentences, or put each on its own line."
)
_MARKED = (
    "a text holds the characters {}, which are scored as text and end no sentence. If they stand "
    "for a line break, replace them with one."
)
_WORDLESS = "a text has no ASCII letter or digit, so ROUGE can match nothing in it."
_NOT_LATIN = (
    "much of a text is in letters that ROUGE cannot see. Only its ASCII letters and digits "
    "are compared, so its score says little."
)
_DECOMPOSED = (
    "a text was put in Unicode's composed form (NFC) before it was scored. ROUGE-1.5.5.pl does not "
    "do that, and may give this file another score."
)


class Given(NamedTuple):
    place: str
    text: str | Sentences


def given(text: Any, place: str, subject: str) -> Given:
    if isinstance(text, str) or (isinstance(text, list) and all(isinstance(s, str) for s in text)):
        return Given(place, text)
    raise UserError(
        f"{place}: {subject} is not a text. Give a string, or a list of sentences as strings."
    )


class Doubts:
    """What is valid, but may not give the score that its author meant. One note for each kind."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = defaultdict(dict)
        self.has_split = False

    def add(self, place: str, doubts: Iterable[str]) -> None:
        for doubt in doubts:
            self._places[doubt][place] = None

    def announce(self) -> list[str]:
        notes = []
        for doubt, (first, *others) in self._places.items():
            places = f"{first} and {len(others):,} more" if others else first
            notes.append(f"{places}: {doubt}")
            notice(notes[-1])
        return notes


def sentences_of(
    texts: Sequence[Given], role: str, doubts: Doubts, may_split: bool = True
) -> list[Sentences]:
    """Strings are split here only if none has a line break: otherwise their author has done it."""
    strings = [text for _, text in texts if isinstance(text, str)]
    splits = may_split and not any("\n" in text.strip() for text in strings)
    is_marked, found = 2 * sum(bool(_BREAK_MARK.search(s)) for s in strings) >= len(strings), []
    for place, text in texts:
        parts = text.split("\n") if isinstance(text, str) else text
        sentences = list(map(composed, parts))
        doubts.add(place, [_DECOMPOSED] * (sentences != parts))
        if splits and isinstance(text, str):
            split = _at_marks if is_marked or _BREAK_MARK.search(text) else _by_splitter
            sentences, note = split(composed(text), role)
            doubts.add(place, filter(None, [note]))
            doubts.has_split |= bool(note)
        elif isinstance(text, str) and "\n" not in text.strip() and has_several_sentences(text):
            doubts.add(place, [_UNSPLIT])
        doubts.add(place, _doubts_about(sentences))
        found.append(sentences)
    return found


def _at_marks(text: str, role: str) -> tuple[Sentences, str | None]:
    if not (mark := _BREAK_MARK.search(text)):
        return [text], None
    return _BREAK_MARK.split(re.sub("<[st]>", " ", text)), _AT_MARKS.format(mark[0], role)


def _by_splitter(text: str, role: str) -> tuple[Sentences, str | None]:
    [sentences] = text_processor(SPLITTER).split([text])
    return (sentences, _SPLIT.format(role)) if len(sentences) > 1 else ([text], None)


def _doubts_about(sentences: Sentences) -> Iterator[str]:
    text = " ".join(sentences)
    if mark := _BREAK_MARK.search(text):
        yield _MARKED.format(mark[0])
    if not has_words(sentences):
        yield _WORDLESS
    elif 2 * len(_UNSEEN_WORD.findall(text)) > len(_SEEN_WORD.findall(text)):
        yield _NOT_LATIN
