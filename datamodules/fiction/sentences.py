"""Paragraphs to sentences: a general splitter, and what dialogue needs on top of it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from datamodules.text import TextRecipe, text_processor

_SPEECH_VERBS = (
    "said|says|asked|asks|cried|called|shouted|yelled|screamed|shrieked|roared|bellowed|barked"
    "|snapped|snarled|growled|grunted|muttered|murmured|mumbled|whispered|hissed|gasped|breathed"
    "|demanded|exclaimed|inquired|enquired|queried|questioned|answered|replied|retorted|repeated"
    "|echoed|added|began|continued|protested|insisted|suggested|ordered|commanded|begged|pleaded"
    "|urged|prompted|wondered|blurted|stammered|sputtered|spluttered|wailed|moaned|groaned"
    "|rasped|croaked|countered|agreed|warned|interrupted|ejaculated|told|thought"
    "|stormed|hooted|howled|chortled|remonstrated|announced|explained|observed|remarked|went on"
)
_OPENER = r"(?:He|She|It|We|They|You|The|A|Then|And|But|This|That|There)\b(?!\.)"
_SPEECH_TAG = re.compile(
    rf"(?!{_OPENER})(?:[A-Z][\w.'’-]* ){{1,4}}(?:\w+ly )?(?:{_SPEECH_VERBS})\b"
)
_OPEN_SPEECH = re.compile(r"""(?:[!?—…]|--|\.\.\.) ?["'’”]+$""")
# Speech that is broken off, _italics_, and words such as `ore` that are also abbreviations.
_MISSED_END = re.compile(
    r"""(?:—|--)["'’”]+ (?=["“'‘]?[A-Z])"""
    rf"""|[a-z]{{2}}[.!?]_ (?=["“]?{_OPENER})"""
    rf"""|(?<![\w.])(?:[a-z]{{3,}}|No|Me)\.["”]? (?=["“]?(?:{_OPENER}|I\b))"""
)
_PLAIN_STOP = re.compile(r"[^. ]\.$")
_INITIAL_OR_PAUSE = re.compile(r"(?:(?<![\w'’.-])[A-HJ-Z]\.|(?<![.!?])(?:\.\.\.|…))$")
_CLEAR_START = re.compile(rf"""["“]|{_OPENER}""")
_RUNS_ON = re.compile(r"[,;:!?)]|\.(?!\.\. ?[A-Z])")
_WORD = re.compile(r"[^\W_]")


def split_paragraphs(paragraphs: Sequence[str], recipe: TextRecipe) -> list[list[str]]:
    """The sentences of each paragraph, as slices of it. Paragraphs must have single spaces."""
    drafts = text_processor(recipe).split(paragraphs)
    if recipe.splitter == "stanza":  # whose model has its own view of dialogue
        return drafts
    return [_mend(text, draft) for text, draft in zip(paragraphs, drafts, strict=True)]


def _mend(text: str, draft: list[str]) -> list[str]:
    cuts, at = {match.end() for match in _MISSED_END.finditer(text)}, 0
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
    if after[0].islower():  # as in a text with no capitals
        return _PLAIN_STOP.search(ending) is not None
    if _INITIAL_OR_PAUSE.search(ending):
        return _CLEAR_START.match(after) is not None
    return not (_OPEN_SPEECH.search(ending) and _SPEECH_TAG.match(after))
