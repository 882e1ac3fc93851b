"""How much of each sentence is direct speech, in text as written or as tokenised."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

# Marks around a few quoted words, and apostrophes, match neither.
_MARK = re.compile(
    r"""(?P<opens>(?:^|(?<=: ))(?:["“'‘]|``)|(?<=[,.!?] )(?:[“‘]|``|["'](?=[A-Z])|"(?=\w)))"""
    r"""|(?<=[,.!?…—-]) ?(?:''|["”]|['’](?!\w))"""
)
_ANY_MARK = re.compile("[\"“”'‘’`]")
_LONGEST = 2500  # characters of speech with no mark, past which its end is taken to be lost


def speech_shares(sentences: Sequence[str]) -> np.ndarray:
    """[sentences], from 0 to 1. Speech runs from an opening mark to the next mark of any kind."""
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
