"""Lines to paragraphs, whether they are hard-wrapped or not.

`mark_paragraphs` and `join_lines` serve the cleaning of stories, so a change to them must raise
`_RULES` in `fiction.tagging`. `unwrap` assumes nothing of the genre, and neither adds nor drops
anything but white space, so that a sentence can be found again in a user's text.
"""

import re
from collections import Counter
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from datamodules.text.hyphens import Hyphens

SOFT_HYPHEN = "\u00ad"
_WIDEST_WRAP = 100  # characters
_SENTENCE_END = re.compile(r"""[.!?…:—–-]["'’”)\]_*]*$|["”]$""")
_CONTINUES = re.compile(r"[a-z]|[,;:!?)]|\.(?! ?\.)|['’]s\b")
_SPACE_BEFORE_MARK = re.compile(r"(?<=\w) (?=[,;:!?](?!\w)|\.(?! ?\.|\w)|['’]s\b)")
_WRAPPED_AT_HYPHEN = re.compile(r"(?<=[^\W\d]-)\n(?=[a-z])")
_STRAIGHT_QUOTE = re.compile(r'( ?)"( ?)')

_WRAPS = range(24, 161)  # in characters; a wider wrap must be as exact as a program makes it
_SLACK = 3  # characters, for the double spaces that a line has lost
_FULL = 0.75  # of the width: wraps made by eye or in a proportional font are ragged
_ITEM = re.compile(r"(?:[-*•–]|(?:\d{1,2}(?:\.\d{1,2})*|[IVX]{2,5})[.)]) ")
_UNFINISHED = re.compile(
    r"(?:,|\b(?:a|an|the|of|to|in|and|or|by|for|from|at|with|(?:Mrs?|Ms|Dr|St|Prof|Gen|Sen)\.))$"
)
_BROKEN_WORD = re.compile(r"[^\s-](?:--?|[\u00ad\u2010])$")
_ATTACHED_DASH = re.compile(r"--[^\s-]")
_OPENING = re.compile(r"(?:The|An?|It|In|On|This|There|These|We|He|She|They|When|After) [a-z]")
_SUSPENDED = re.compile(r"(?:and|or|to) ")  # as in "pre- and post-war"


class Line(NamedTuple):
    text: str  # with single spaces
    gap: int  # blank lines above it
    indent: int = 0


def read_lines(text: str) -> list[Line]:
    lines, gap = [], 0
    for line in text.splitlines():
        if words := line.split():
            lines.append(Line(" ".join(words), gap, len(line) - len(line.lstrip())))
        gap = 0 if words else gap + 1
    return lines


def mark_paragraphs(lines: list[Line]) -> list[Line]:
    """Give a text that does not part its paragraphs with blank lines those blank lines."""
    if len(lines) < 2 or _uses_blank_lines(lines):
        return lines
    width = _usual_width(lines)
    unfinished = sum(not ends_sentence(line.text) for line in lines)
    wrapped = width <= _WIDEST_WRAP and 3 * unfinished >= len(lines)
    margin = median(line.indent for line in lines)
    marked = lines[:1]
    for above, line in pairwise(lines):
        had_room = len(above.text) + len(line.text.partition(" ")[0]) < 0.85 * width
        starts = not wrapped or line.indent > margin or (had_room and not continues(line.text))
        marked.append(line._replace(gap=line.gap + starts))
    return marked


def join_lines(lines: list[Line]) -> list[Line]:
    """One line for each paragraph. A blank line in mid-sentence, as around italics, parts none."""
    groups: list[list[Line]] = []
    for index, line in enumerate(lines):
        if groups and (not line.gap or _is_false_break(lines, index)):
            groups[-1].append(line)
        else:
            groups.append([line])
    texts = ("\n".join(line.text for line in group) for group in groups)
    return [Line(_tidy(text), group[0].gap) for text, group in zip(texts, groups, strict=True)]


def unwrap(text: str) -> list[str]:
    """The paragraphs, with single spaces. A break at a hyphen inside a word closes up, and a
    hyphen that was only there for the break becomes a `SOFT_HYPHEN`.
    """
    lines, hyphens = _single_spaced(read_lines(text)), Hyphens(text)
    margin = _exact_margin(lines)
    full = _full_length(lines, margin)
    paragraphs = [[line.text] for line in lines[:1]]
    for above, line in pairwise(lines):
        is_list = bool(_ITEM.match(line.text) and _ITEM.match(paragraphs[-1][0]))
        is_title = len(paragraphs[-1]) == 1 and _is_title(above, line, margin)
        is_soft = line.gap < 2 and hyphens.is_soft(above.text.replace("\u2010", "-"), line.text)
        if is_soft:  # even over a blank line, as at the end of a page
            paragraphs[-1][-1:] = [paragraphs[-1][-1][:-1] + SOFT_HYPHEN, line.text]
        elif line.gap or is_list or is_title or not _runs_on(above, line, full):
            paragraphs.append([line.text])
        elif _closes_up(above.text, line.text):
            paragraphs[-1].append(line.text)
        else:
            paragraphs[-1].append(f" {line.text}")
    return ["".join(parts) for parts in paragraphs]


def _usual_width(lines: list[Line]) -> int:
    return sorted(len(line.text) for line in lines)[len(lines) * 9 // 10] if lines else 0


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-8:]) is not None


def continues(text: str) -> bool:
    return _CONTINUES.match(text) is not None


def _uses_blank_lines(lines: list[Line]) -> bool:
    """As against a few, under a title or between scenes."""
    ends = [line.gap > 0 for above, line in pairwise(lines) if ends_sentence(above.text)]
    return 4 * sum(ends) >= max(1, len(ends))


def _is_false_break(lines: list[Line], index: int) -> bool:
    above, line = lines[index - 1].text, lines[index]
    if ends_sentence(above):
        return above.endswith(' "') or above == '"' or line.text[0] in ",;"
    below = lines[index + 1].text if index + 1 < len(lines) else ""
    is_italic = not ends_sentence(line.text) and continues(below) and len(line.text) < 40
    return continues(line.text) or (is_italic and line.gap == 1)


def _tidy(text: str) -> str:
    """Join lines, and close the spaces that lost italics leave, as in `" Go ! "`."""
    text = _WRAPPED_AT_HYPHEN.sub("", text).replace("\n", " ")
    text = _SPACE_BEFORE_MARK.sub("", text)
    seen = 0

    def close(quote: re.Match[str]) -> str:
        nonlocal seen
        seen += 1
        if (quote[1] or quote.start() == 0) and (quote[2] or quote.end() == len(text)):
            opens = seen % 2 and quote.end() < len(text)
            return f'{quote[1]}"' if opens else f'"{quote[2]}'
        return quote[0]

    return _STRAIGHT_QUOTE.sub(close, text)


def _closes_up(above: str, line: str) -> bool:
    if _BROKEN_WORD.search(above[-3:]):
        return not _SUSPENDED.match(line)
    return _ATTACHED_DASH.match(line) is not None


def _single_spaced(lines: list[Line]) -> list[Line]:
    """Without the blank line that text pasted from a PDF has after each of its lines."""
    least = max(_WRAPS.start, _FULL * _usual_width(lines))
    gaps = Counter(
        line.gap
        for above, line in pairwise(lines)
        if _is_mid_sentence(above, line) and _reach(above, line) > least
    )
    gap, count = gaps.most_common(1)[0] if gaps else (0, 0)
    if not gap or count < max(2, len(lines) / 5):
        return lines
    return [line._replace(gap=max(0, line.gap - gap)) for line in lines]


def _is_mid_sentence(above: Line, line: Line) -> bool:
    return line.text[0].islower() and not ends_sentence(above.text)


def _reach(above: Line, line: Line) -> int:
    """The length of the line above, had the next word stayed on it."""
    return len(above.text) + 1 + len(line.text.partition(" ")[0])


def _exact_margin(lines: list[Line]) -> int | None:
    """The length that every wrap reaches past, if a program broke the lines at one column."""
    wraps = [pair for pair in pairwise(lines) if not pair[1].gap and _is_mid_sentence(*pair)]
    if not wraps:
        return None
    margin = max(_usual_width(lines), *(len(above.text) for above, _ in wraps)) - _SLACK
    return margin if all(_reach(*pair) + pair[0].indent > margin for pair in wraps) else None


def _full_length(lines: list[Line], margin: int | None) -> float | None:
    """The reach past which a break is a wrap. None if the text does not look wrapped."""
    width = _usual_width(lines)
    if width >= _WRAPS.stop:
        return margin
    broken = [above.text for above, line in pairwise(lines) if not line.gap]
    if not broken or 3 * sum(not ends_sentence(text) for text in broken) < len(broken):
        return None
    return _FULL * width if width in _WRAPS else None


def _is_title(above: Line, line: Line, margin: int | None) -> bool:
    """Whether a paragraph's first line stands alone, although it may be nearly full."""
    if not above.text[-1].isalnum() or _UNFINISHED.search(above.text[-6:]):
        return False
    had_room = margin is not None and _reach(above, line) + above.indent <= margin
    return bool(_OPENING.match(line.text)) or (had_room and line.text[0].isupper())


def _runs_on(above: Line, line: Line, full: float | None) -> bool:
    is_finished = ends_sentence(above.text) and not _BROKEN_WORD.search(above.text[-3:])
    if _UNFINISHED.search(above.text[-6:]) or (line.text[0].islower() and not is_finished):
        return True
    if full is None or (is_finished and (line.indent > above.indent or _ITEM.match(line.text))):
        return False
    return _reach(above, line) > full
