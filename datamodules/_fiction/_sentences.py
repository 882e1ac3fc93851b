"""Paragraphs to sentences: a general splitter, and what dialogue needs on top of it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from datamodules._text import TextRecipe, text_processor

_SPEECH_VERBS = (
    "said|says|asked|asks|cried|called|shouted|yelled|screamed|shrieked|roared|bellowed|barked"
    "|snapped|snarled|growled|grunted|muttered|murmured|mumbled|whispered|hissed|gasped|breathed"
    "|demanded|exclaimed|inquired|enquired|queried|questioned|answered|replied|retorted|repeated"
    "|echoed|added|began|continued|protested|insisted|suggested|ordered|commanded|begged|pleaded"
    "|urged|prompted|wondered|blurted|stammered|sputtered|spluttered|wailed|moaned|groaned"
    "|rasped|croaked|countered|agreed|warned|interrupted|ejaculated|told|thought"
)
_SPEECH_TAG = re.compile(
    rf"(?!(?:He|She|It|We|They|The|A|Then|And|But) )(?:[A-Z][\w.'’-]* ){{1,4}}(?:{_SPEECH_VERBS})\b"
)
_OPEN_SPEECH = re.compile(r"""(?:[!?—…]|--|\.\.\.) ?["'’”]+$""")
_BROKEN_OFF = re.compile(r"""(?:—|--)["'’”]+ (?=["“]?[A-Z])""")
_PLAIN_STOP = re.compile(r"[^. ]\.$")
_INITIAL = re.compile(r"(?<![\w'’.-])[A-HJ-Z]\.$")
_SENTENCE_OPENER = re.compile(
    r"(?:He|She|It|We|They|You|I|The|A|Then|And|But|This|That|There)\b(?!\.)"
)
_RUNS_ON = re.compile(r"[,;:!?)]|\.(?!\.\. ?[A-Z])")
_WORD = re.compile(r"[^\W_]")


def split_paragraphs(paragraphs: Sequence[str], recipe: TextRecipe) -> list[list[str]]:
    """The sentences of each paragraph, as slices of it. Paragraphs must have single spaces."""
    drafts = text_processor(recipe).split(paragraphs)
    return [_mend(text, draft) for text, draft in zip(paragraphs, drafts, strict=True)]


def _mend(text: str, draft: list[str]) -> list[str]:
    cuts, at = {match.end() for match in _BROKEN_OFF.finditer(text)}, 0
    for sentence in draft:
        at = text.index(sentence, at)
        cuts.add(at)
        at += len(sentence)
    starts = [0]
    for cut, end in pairwise([*sorted(cuts - {0}), len(text)]):
        if _is_boundary(text[starts[-1] : cut].rstrip(), text[cut:end]):
            starts.append(cut)
    return [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]


def _is_boundary(before: str, after: str) -> bool:
    ending = before[-8:]
    if not _WORD.search(before) or not _WORD.search(after) or _RUNS_ON.match(after):
        return False
    if after[0].islower():
        return _PLAIN_STOP.search(ending) is not None or not ending.endswith(
            (".", "…", "!", "?", '"', "”")
        )
    if _INITIAL.search(ending):
        return _SENTENCE_OPENER.match(after) is not None or after[0] in '"“'
    return not (_OPEN_SPEECH.search(ending) and _SPEECH_TAG.match(after))
