"""Lines to paragraphs, whether they are hard-wrapped or not."""

import re
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_WIDEST_WRAP = 100  # characters
_SENTENCE_END = re.compile(r"""[.!?…:—–-]["'’”)\]_*]*$|["”]$""")
_CONTINUES = re.compile(r"[a-z]|[,;:!?)]|\.(?! ?\.)|['’]s\b")
_SPACE_BEFORE_MARK = re.compile(r"(?<=\w) (?=[,;:!?](?!\w)|\.(?! ?\.|\w)|['’]s\b)")
_WRAPPED_AT_HYPHEN = re.compile(r"(?<=[^\W\d]-)\n(?=[a-z])")
_STRAIGHT_QUOTE = re.compile(r'( ?)"( ?)')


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


def usual_width(lines: list[Line]) -> int:
    return sorted(len(line.text) for line in lines)[len(lines) * 9 // 10] if lines else 0


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-8:]) is not None


def continues(text: str) -> bool:
    return _CONTINUES.match(text) is not None


def mark_paragraphs(lines: list[Line]) -> list[Line]:
    """Give a text that does not part its paragraphs with blank lines those blank lines."""
    if len(lines) < 2 or _uses_blank_lines(lines):
        return lines
    width = usual_width(lines)
    unfinished = sum(not ends_sentence(line.text) for line in lines)
    wrapped = width <= _WIDEST_WRAP and 3 * unfinished >= len(lines)
    margin = median(line.indent for line in lines)
    marked = lines[:1]
    for above, line in pairwise(lines):
        had_room = len(above.text) + len(line.text.partition(" ")[0]) < 0.85 * width
        starts = not wrapped or line.indent > margin or (had_room and not continues(line.text))
        marked.append(line._replace(gap=line.gap + starts))
    return marked


def _uses_blank_lines(lines: list[Line]) -> bool:
    """As against a few, under a title or between scenes."""
    ends = [line.gap > 0 for above, line in pairwise(lines) if ends_sentence(above.text)]
    return 4 * sum(ends) >= max(1, len(ends))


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
