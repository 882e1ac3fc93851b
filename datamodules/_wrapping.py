"""A user's lines to paragraphs. Only white space changes, so that a sentence can be found again.

Unlike the cleaning of stories, it assumes nothing of the genre: a line break that does not look
like a hard wrap parts two paragraphs.
"""

import re
from itertools import pairwise

from datamodules._fiction._paragraphs import Line, ends_sentence

_WRAPS = range(24, 161)  # the widths at which people wrap, in characters
_FULL = 0.75  # of the width: wraps made by eye or in a proportional font are ragged
_ITEM = re.compile(r"(?:[-*•–]|\d{1,2}[.)]) ")
_UNFINISHED = re.compile(r"(?:,|\b(?:a|an|the|of|to|in|and|by|for|with|Mrs?\.|Ms\.|Dr\.))$")
_BROKEN_WORD = re.compile(r"[^\s-]--?$")
_ATTACHED_DASH = re.compile(r"--[^\s-]")
_SUSPENDED = re.compile(r"(?:and|or|to) ")  # as in "pre- and post-war"


def unwrap(text: str) -> list[str]:
    """The paragraphs, with single spaces. A break at a hyphen inside a word closes up."""
    lines = _lines(text)
    width = _wrap_width(lines)
    paragraphs = [[line.text] for line in lines[:1]]
    for above, line in pairwise(lines):
        is_list = bool(_ITEM.match(line.text) and _ITEM.match(paragraphs[-1][0]))
        if line.gap or is_list or not _runs_on(above, line, width):
            paragraphs.append([line.text])
        else:
            paragraphs[-1].append(" " * (not _closes_up(above.text, line.text)) + line.text)
    return ["".join(parts) for parts in paragraphs]


def _closes_up(above: str, line: str) -> bool:
    if _BROKEN_WORD.search(above[-3:]):
        return not _SUSPENDED.match(line)
    return _ATTACHED_DASH.match(line) is not None


def _lines(text: str) -> list[Line]:
    lines, gap = [], 0
    for line in text.splitlines():
        if words := line.split():
            lines.append(Line(" ".join(words), gap, len(line) - len(line.lstrip())))
        gap = 0 if words else gap + 1
    return lines


def _wrap_width(lines: list[Line]) -> int | None:
    """None unless the lines are short, and often end in mid-sentence."""
    broken = [above.text for above, line in pairwise(lines) if not line.gap]
    if not broken or 3 * sum(not ends_sentence(text) for text in broken) < len(broken):
        return None
    width = sorted(len(line.text) for line in lines)[len(lines) * 9 // 10]
    return width if width in _WRAPS else None


def _runs_on(above: Line, line: Line, width: int | None) -> bool:
    is_finished = ends_sentence(above.text) and not _BROKEN_WORD.search(above.text[-3:])
    if _UNFINISHED.search(above.text[-6:]) or (line.text[0].islower() and not is_finished):
        return True
    if width is None or (is_finished and (line.indent > above.indent or _ITEM.match(line.text))):
        return False
    length = len(above.text) + 1 + len(line.text.partition(" ")[0])  # had the next word stayed
    return length > _FULL * width
