"""The built-in sentence splitter, which needs nothing downloaded.

A free-standing stop ends a sentence in any text: tokenised text has no other kind, and the Hub's
CNN/DailyMail marks the end of a source line with one. In prose, sentencex judges the other stops,
and `stops.py` corrects it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import sentencex

from datamodules.text.stops import NOTE_MARKS, capitalises, glued_ends, goes_on, is_in_ellipsis

_CONTEXT = 40  # characters on each side of a stop that sentencex sees

_FREE_STOP = re.compile(r" [.!?](?!\S)")
_FREE_COMMA = re.compile(r" ,(?!\S)")
_ATTACHED_STOP = re.compile(r"[.!?](?<=\w\w.)(?!\w)")
_ATTACHED_COMMA = re.compile(r",(?<=\w,) ")

_STOP_OR_QUOTE = re.compile(r""" (?:([.!?]++(?<!\.\.)(?: [.!?]++(?!\S))*+)|["'])(?!\S)""")
_CLOSER = re.compile(r""" (["'’”»)\]}]|''|-R[RSC]B-|-r[rsc]b-)(?!\S)""")
_PROSE_STOP = re.compile(r"""([.!?…](?<![ .!?…].)[.!?…]*+|\.(?<= \.)\.\.++)(["'’”»)\]}]*+) """)
_MARKED_STOP = re.compile(rf"{_PROSE_STOP.pattern[:-2]}(?:{NOTE_MARKS})?) ")
_UNPAIRED = str.maketrans(dict.fromkeys('"“”‘«»`()[]{}', " ") | {"’": "'"})
_SINGLE_QUOTE = re.compile(r"(?<!\w)'|'(?!\w)")
_ENUMERATOR = re.compile(r"\d{1,2}\.")
# What sentencex gets wrong most often in news and fiction.
_TITLES = {"Ms.", "Spc."}
_NOT_ABBREVIATIONS = {"me.", "no.", "art.", "ill.", "fed.", "miss.", "May.", "OK."}


def split_lines(lines: Sequence[str], is_corrected: bool) -> list[str]:
    """The sentences of one text, given its non-empty lines with single spaces."""
    text = "\n".join(lines)
    if _is_tokenised(text.replace("\n", " ")):
        return [piece for line in lines for piece in _cut(line, _free_ends(line))]
    if not is_corrected:
        pieces = [piece for line in lines for piece in _cut(line, _free_ends(line))]
        return [each for piece in pieces for each in _cut(piece, _prose_ends(piece, None))]
    lines = "\n".join(_cut(text, glued_ends(text, _is_boundary))).split("\n")
    has_capitals = capitalises(text)
    pieces = [
        piece
        for line in lines
        for piece in _cut(line, (at for at in _free_ends(line) if not is_in_ellipsis(line, at)))
    ]
    return [each for piece in pieces for each in _cut(piece, _prose_ends(piece, has_capitals))]


def _is_tokenised(text: str) -> bool:
    free_stops, free_commas, stops, commas = (
        len(pattern.findall(text))
        for pattern in (_FREE_STOP, _FREE_COMMA, _ATTACHED_STOP, _ATTACHED_COMMA)
    )
    if text.islower():
        return free_stops + free_commas > stops + commas
    # Stops alone would mislead: a Daily Mail byline has more free ones than a short article.
    return free_commas > commas and free_stops > stops


def _cut(line: str, ends: Iterable[int]) -> list[str]:
    pieces = (line[start:end].strip() for start, end in pairwise([0, *ends, len(line)]))
    return [piece for piece in pieces if piece]


def _free_ends(line: str) -> Iterator[int]:
    """Where each free-standing stop ends, with the quotes and brackets that close after it."""
    is_open = {'"': False, "'": False}  # a free-standing straight quote does not show its side
    at = 0
    while match := _STOP_OR_QUOTE.search(line, at):
        if at == 0 and line[:2] in ('" ', "' "):
            is_open[line[0]] = True
        at = match.end()
        if not match[1]:
            quote, before = line[at - 1], line[match.start() - 1]
            cannot_open = quote == "'" and before in "sS,"  # a possessive, or the end of speech
            is_open[quote] = before == ":" or not (is_open[quote] or cannot_open)
            continue
        while closer := _CLOSER.match(line, at):
            if closer[1] in is_open:
                if not is_open[closer[1]] and closer.end() < len(line):
                    break
                is_open[closer[1]] = False
            at = closer.end()
        yield at


def _prose_ends(line: str, has_capitals: bool | None) -> Iterator[int]:
    """Without the corrections if `has_capitals` is None."""
    start = 0
    for match in (_PROSE_STOP if has_capitals is None else _MARKED_STOP).finditer(line):
        stop, end = match.end(1), match.end()
        before, after = line[max(start, stop - _CONTEXT) : stop], line[end : end + _CONTEXT]
        runs_on = after[0] in ".,;:!?" or (after[0].islower() and (match[2] or match[1] != "."))
        if has_capitals is not None:
            runs_on = runs_on or goes_on(before, match[2], after, has_capitals)
        if not runs_on and not _ENUMERATOR.fullmatch(before) and _is_boundary(before, after):
            yield end
            start = end


def _is_boundary(before: str, after: str) -> bool:
    """Ask sentencex about one stop, hiding quotes and brackets.

    It never splits between a pair of them, so on a whole text one stray quote fuses dozens of
    sentences, and pairing them takes quadratic time. CoreNLP splits inside quotations too.
    """
    before, after = _without_pairs(before), _without_pairs(after)
    word = before.rpartition(" ")[2]
    if word in _TITLES:
        return False
    if word in _NOT_ABBREVIATIONS and after[:1].isupper():
        return True
    length = 0
    for sentence in sentencex.segment("en", f"{before} {after}"):
        length += len(sentence)
        if length >= len(before):
            break
    return length <= len(before) + 1


def _without_pairs(text: str) -> str:
    text = _SINGLE_QUOTE.sub(" ", text.translate(_UNPAIRED))
    return " ".join(text.split()).encode(errors="replace").decode()  # Rust takes no surrogates
