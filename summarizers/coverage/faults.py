"""Sentences that may raise ROUGE, and that no reader wants in a summary. Found by rule."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from summarizers.coverage.terms import WORD

KINDS = ("dialogue", "caption", "byline", "fragment", "orphan")
FRAGMENT, ORPHAN = KINDS.index("fragment"), KINDS.index("orphan")
_FEWEST_WORDS = 6  # different ones
_PLACE = (
    r"(?:(?:far|second|third|top|bottom) )?(?:left|right|centre|center|middle|above|below|inset)"
)
_CAPTION = re.compile(
    rf"[(,] ?{_PLACE} ?[),]|\( ?(?:[lrc] ?\)|{_PLACE}\b)"
    r"|\b(?:pictured|(?:file|stock) (?:photo|image|picture)|(?:seen|shown) (?:here|above)"
    r"|poses? (?:with|for)|in action (?:for|during|against)|looks on)\b"
)
_BYLINE = re.compile(
    r"^\[.*\]\W*$"
    r"|^(?:by \.|(?:published|updated|read|watch|related|video|photos?|editor ?['’]s note) ?:)"
    r"|\b(?:last updated at|scroll down for|click here|contributed to this|read more ?:"
    r"|follow (?:us on|@)|for (?:mailonline|daily ?mail)\b|all rights reserved|\d\d:\d\d est ?,)"
)
_ORPHAN = re.compile(
    r"\W*(?:(?:and|but|so|yet|then|now|as|when|while|if|however|instead|later|meanwhile)\W+)?"
    r"(?:he|she|it|they|his|her|its|their|these|those|that|both"
    r"|this(?! (?:week|month|year|season|summer|morning|evening)))\b(?!-)"
)
_ENDING = re.compile(r"""[.!?…][\s"”'’)\]]*$""")
# Marks around a few quoted words, and apostrophes, match neither.
_MARK = re.compile(
    r"""(?P<opens>(?:^|(?<=: ))(?:["“'‘]|``)|(?<=[,.!?] )(?:[“‘]|``|["'](?=[A-Z])|"(?=\w)))"""
    r"""|(?<=[,.!?…—-]) ?(?:''|["”]|['’](?!\w))"""
)
_ANY_MARK = re.compile("[\"“”'‘’`]")
_LONGEST = 2500  # characters of speech with no mark, past which its end is taken to be lost


@dataclass(frozen=True)
class Faults:
    found: np.ndarray  # [sentences, KINDS]. An orphan is none if the sentence before it is picked
    speech: np.ndarray  # [sentences], the share that is direct speech

    @classmethod
    def of(cls, texts: Sequence[Sequence[str]]) -> "Faults":
        speech = np.concatenate([np.empty(0), *map(_speech_shares, texts)])
        others = np.array([own for text in texts for own in _find(text)], bool).reshape(-1, 4)
        return cls(np.column_stack([speech > 0.5, others]), speech)

    def among(self, picks: Sequence[int]) -> np.ndarray:
        """[picks, KINDS]: the faults that these sentences have when they are read together."""
        found = self.found[list(picks)]
        found[:, ORPHAN] &= ~np.isin(np.subtract(picks, 1), picks)
        return found


def _find(sentences: Sequence[str]) -> list[tuple[bool, ...]]:
    is_cased = 2 * sum(sentence[:1].islower() for sentence in sentences) < len(sentences)
    is_cased &= any(sentence[:1].isupper() for sentence in sentences)
    found: list[tuple[bool, ...]] = []
    for place, sentence in enumerate(sentences):
        lower = sentence.lower()
        is_fragment = (
            len(set(WORD.findall(lower))) < _FEWEST_WORDS
            or not _ENDING.search(sentence[-12:])
            or (is_cased and sentence[0].islower())
        )
        found.append(
            (
                bool(_CAPTION.search(lower)),
                bool(_BYLINE.search(lower)),
                is_fragment,
                place > 0 and bool(_ORPHAN.match(lower)),
            )
        )
    return found


def _speech_shares(sentences: Sequence[str]) -> np.ndarray:
    """[sentences]: how much of each is direct speech, in text as written or as tokenised.

    Speech runs from an opening mark to the next mark of any kind.
    """
    ends = np.cumsum([len(sentence) for sentence in sentences], dtype=int)
    marks, start = [], 0  # place, whether it opens, and where its sentence ends
    for sentence, end in zip(sentences, ends.tolist(), strict=True):
        if _ANY_MARK.search(sentence):
            marks += [(start + m.start(), bool(m["opens"]), end) for m in _MARK.finditer(sentence)]
        start = end
    is_speech = np.zeros(start + 1, bool)
    for (place, opens, end), (following, *_) in pairwise([*marks, (start + _LONGEST, False, 0)]):
        if opens:
            is_speech[place + 1 : (following if following - place < _LONGEST else end) + 1] = True
    so_far = is_speech.cumsum()[ends]
    return np.diff(so_far, prepend=0) / np.maximum(np.diff(ends, prepend=0), 1)
