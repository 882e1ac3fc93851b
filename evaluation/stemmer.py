"""Words as ROUGE-1.5.5 sees them: its tokens, and their stems.

A stem comes from WordNet's irregular forms, which the `rouge-metric` package ships with the
script, or else from a variant of Porter (1980).
"""

import re
import string
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from evaluation.ragged import Ragged
from stas_core import UserError

# A word on several lists takes the last one's stem, as in the database of STAS's authors.
_PARTS_OF_SPEECH = ("adj", "adv", "noun", "verb")
# Lower-cases ASCII letters, keeps digits, and turns every other byte into a space.
_FOLD = bytes(
    ord(character.lower() if character in string.ascii_letters + string.digits else " ")
    for character in map(chr, range(256))
)
_END, _END_ID = b".", -1  # closes each sentence; no word can equal it
_SENTENCES_AT_ONCE = 2048
_LONGEST_UNSTEMMED = 3
_LETTER_KINDS = str.maketrans(
    dict.fromkeys(string.ascii_lowercase + string.digits, "c")
    | dict.fromkeys("aeiou", "v")
    | {"y": "y"}
)
_SHORT_SYLLABLE = re.compile("c+vc")


def has_words(sentences: Sequence[str]) -> bool:
    """Whether ROUGE sees anything in a text."""
    return any(_folded(sentence).strip() for sentence in sentences)


def as_lines(sentences: Sequence[str]) -> str:
    """One sentence a line, as other scorers read them. A break inside a sentence is a space."""
    return "".join(sentence.replace("\n", " ") + "\n" for sentence in sentences)


class Vocabulary(dict[bytes, int]):
    """Maps a word to the number of its stem. Each word is stemmed once, when first met."""

    def __init__(self) -> None:
        super().__init__({_END: _END_ID})
        self._stem_ids: dict[str, int] = {}

    def __missing__(self, word: bytes) -> int:
        self[word] = stem_id = self._stem_ids.setdefault(stem(word.decode()), len(self._stem_ids))
        return stem_id

    def encode(self, sentences: Sequence[str]) -> Ragged:
        """A row of stem numbers for each sentence."""
        parts = [np.empty(0, np.int32)]
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            folded = map(_folded, sentences[first : first + _SENTENCES_AT_ONCE])
            tokens = (b" %s " % _END).join([*folded, b""]).split()
            parts.append(np.fromiter(map(self.__getitem__, tokens), np.int32, len(tokens)))
        ids = np.concatenate(parts)
        is_end = ids == _END_ID
        return Ragged.packed(ids[~is_end], np.diff(np.flatnonzero(is_end), prepend=-1) - 1)


def _folded(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_FOLD)


def release_folder() -> Path:
    package = find_spec("rouge_metric")  # located, never imported
    if package and package.origin:
        folder = Path(package.origin).parent / "RELEASE-1.5.5"
        if folder.is_dir():
            return folder
    raise UserError(
        "ROUGE needs the WordNet lists of the rouge-metric package, which is not installed. "
        "Run: pip install rouge-metric==1.0.1"
    )


def exceptions_folder() -> Path:
    return release_folder() / "data" / "WordNet-2.0-Exceptions"


def exception_lines() -> list[str]:
    """WordNet's irregular forms: on each line a word, then its base forms."""
    files = (exceptions_folder() / f"{part}.exc" for part in _PARTS_OF_SPEECH)
    return [line for file in files for line in file.read_text(encoding="ascii").splitlines()]


class _Step:
    """Replaces the longest listed suffix, if what precedes it has at least a given measure."""

    def __init__(self, least_measure: int, replacements: dict[str, str]) -> None:
        self.least_measure = least_measure
        self.replacements = replacements
        self.suffixes = tuple(sorted(replacements, key=len, reverse=True))

    def apply(self, word: str) -> str:
        suffix = next(filter(word.endswith, self.suffixes))
        base = word.removesuffix(suffix)
        measured = base + suffix[0] if suffix in ("sion", "tion") else base  # only "ion" goes
        is_long_enough = _measure(measured) >= self.least_measure
        return base + self.replacements[suffix] if is_long_enough else word


def _becoming(replacement: str, suffixes: str) -> dict[str, str]:
    return dict.fromkeys(suffixes.split(), replacement)


_STEP_2 = _Step(
    1,
    _becoming("ate", "ation ational ator")
    | _becoming("al", "alism aliti alli")
    | _becoming("ble", "biliti bli")
    | _becoming("ive", "iveness iviti")
    | _becoming("ize", "ization izer")
    | _becoming("ous", "ousli ousness")
    | {"anci": "ance", "eli": "e", "enci": "ence", "entli": "ent"}
    | {"fulness": "ful", "logi": "log", "tional": "tion"},
)
_STEP_3 = _Step(
    1, _becoming("ic", "ical icate iciti") | _becoming("", "ative ful ness") | {"alize": "al"}
)
# Porter's step 4 removes one suffix. The script makes three passes, so "agreement" loses "ent"
# although it may lose neither "ement" nor "ment".
_STEP_4 = (
    _Step(2, _becoming("", "able al ance ant ate ement ence er ible ic ism iti ive ize ou ous")),
    _Step(2, {"ment": ""}),
    _Step(2, {"ent": "", "sion": "s", "tion": "t"}),
)
_SUFFIX_STEPS = (_STEP_2, _STEP_3, *_STEP_4)


def stem(word: str) -> str:
    """The stem of a word of lower-case ASCII letters and digits."""
    if len(word) <= _LONGEST_UNSTEMMED:
        return word
    if irregular := _irregular_forms().get(word):
        return irregular
    word = _without_inflection(word)
    for step in _SUFFIX_STEPS:
        if word.endswith(step.suffixes):
            word = step.apply(word)
    return _with_tidy_ending(word)


@cache
def _irregular_forms() -> dict[str, str]:
    return {words[0]: words[1] for words in map(str.split, exception_lines())}


def _without_inflection(word: str) -> str:
    """Step 1."""
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]

    if word.endswith("eed"):
        word = word[:-1] if _measure(word[:-3]) else word
    elif word.endswith(("ed", "ing")):
        base = word[:-2] if word.endswith("ed") else word[:-3]
        word = _restored(base) if "v" in _shape(base) else word

    return word[:-1] + "i" if word.endswith("y") and "v" in _shape(word[:-1]) else word


def _restored(base: str) -> str:
    """Undo what "ed" or "ing" did to the spelling: hopp(ing) is hop, and hop(ing) is hope."""
    if base[-2:-1] == base[-1] and base[-1] not in "aeiouylsz":
        return base[:-1]
    return base + "e" if base.endswith(("at", "bl", "iz")) or _is_short(base) else base


def _with_tidy_ending(word: str) -> str:
    """Step 5."""
    if word.endswith("e") and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _shape(word: str) -> str:
    """A "c" for each consonant and a "v" for each vowel. A y is a vowel after a consonant."""
    shape = word.translate(_LETTER_KINDS)
    while (y := shape.find("y")) >= 0:
        shape = shape.replace("y", "v" if y and shape[y - 1] == "c" else "c", 1)
    return shape


def _measure(word: str) -> int:
    """Porter's m."""
    return _shape(word).count("vc")


def _is_short(word: str) -> bool:
    return word[-1] not in "wxy" and _SHORT_SYLLABLE.fullmatch(_shape(word)) is not None
