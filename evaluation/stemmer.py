"""The stemmer of ROUGE-1.5.5: WordNet's irregular forms, then a variant of Porter (1980)."""

import re
import string
from functools import cache

from evaluation.release import exception_lines

_LONGEST_UNSTEMMED = 3
_LETTER_KINDS = str.maketrans(
    dict.fromkeys(string.ascii_lowercase + string.digits, "c")
    | dict.fromkeys("aeiou", "v")
    | {"y": "y"}
)
_SHORT_SYLLABLE = re.compile("c+vc")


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
