"""Text to sentences by a recipe, and the built-in splitter, which needs nothing downloaded.

A free-standing stop ends a sentence in any text: tokenised text has no other kind, and the Hub's
CNN/DailyMail marks the end of a source line with one. In prose, sentencex judges the other stops.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from itertools import islice, pairwise
from typing import Any, Literal

import sentencex

from datamodules.text.ptb import ptb_tokenise
from datamodules.text.stanza import StanzaSplitter
from stas_core import UserError

_RULES = 1  # raise it with any change to this module, ptb or stanza that can change a result
_LIBRARIES = {"builtin": "sentencex", "stanza": "stanza"}
_STANZA_MODEL_CHOICE = ("STANZA_RESOURCES_DIR", "STANZA_RESOURCES_VERSION")

_CONTEXT = 40  # characters on each side of a stop that sentencex sees

_FREE_STOP = re.compile(r" [.!?](?!\S)")
_FREE_COMMA = re.compile(r" ,(?!\S)")
_ATTACHED_STOP = re.compile(r"[.!?](?<=\w\w.)(?!\w)")
_ATTACHED_COMMA = re.compile(r",(?<=\w,) ")

_STOP_OR_QUOTE = re.compile(r""" (?:([.!?]++(?<!\.\.)(?: [.!?]++(?!\S))*+)|["'])(?!\S)""")
_CLOSER = re.compile(r""" (["'’”»)\]}]|''|-R[RSC]B-|-r[rsc]b-)(?!\S)""")
_PROSE_STOP = re.compile(r"""([.!?…](?<![ .!?…].)[.!?…]*+|\.(?<= \.)\.\.++)(["'’”»)\]}]*+) """)
_UNPAIRED = str.maketrans(dict.fromkeys('"“”‘«»`()[]{}', " ") | {"’": "'"})
_SINGLE_QUOTE = re.compile(r"(?<!\w)'|'(?!\w)")
_ENUMERATOR = re.compile(r"\d{1,2}\.")
# What sentencex gets wrong most often in news and fiction.
_TITLES = {"Ms.", "Spc."}
_NOT_ABBREVIATIONS = {"me.", "no.", "art.", "ill.", "fed.", "miss.", "May.", "OK."}


@dataclass(frozen=True)
class TextRecipe:
    splitter: Literal["builtin", "stanza"]
    ptb: bool

    def __post_init__(self) -> None:
        if self.splitter not in _LIBRARIES:
            raise UserError(f"text={self.splitter} is unknown. Use text=builtin or text=stanza.")

    def identity(self) -> dict[str, Any]:
        """What decides the result, for cache fingerprints."""
        library = _LIBRARIES[self.splitter]
        variables = _STANZA_MODEL_CHOICE if self.splitter == "stanza" else ()
        return {
            "rules": _RULES,
            "splitter": self.splitter,
            "ptb": self.ptb,
            library: version(library),
            **{name: os.environ[name] for name in variables if os.environ.get(name)},
        }


class TextProcessor:
    def __init__(self, recipe: TextRecipe) -> None:
        self.recipe = recipe

    def split(self, texts: Sequence[str]) -> list[list[str]]:
        """The sentences of each text. A newline always ends one, and none is empty."""
        documents = [_lines(text) for text in texts]
        if self.recipe.splitter == "builtin":
            return [self.words(_split_lines(lines)) for lines in documents]
        every_line = [line for lines in documents for line in lines]
        by_line = iter(self._stanza.split(every_line) if every_line else [])
        return [
            self.words([sentence for line in islice(by_line, len(lines)) for sentence in line])
            for lines in documents
        ]

    def words(self, sentences: Sequence[str]) -> list[str]:
        """Each sentence with single spaces, and tokenised if the recipe says so. Needs no model."""
        plain = [" ".join(sentence.split()) for sentence in sentences]
        return [ptb_tokenise(sentence) for sentence in plain] if self.recipe.ptb else plain

    @cached_property
    def _stanza(self) -> StanzaSplitter:
        return StanzaSplitter()


@cache
def text_processor(recipe: TextRecipe) -> TextProcessor:
    return TextProcessor(recipe)


def _lines(text: str) -> list[str]:
    return [" ".join(words) for line in text.splitlines() if (words := line.split())]


def _split_lines(lines: Sequence[str]) -> list[str]:
    """The sentences of one text, given its non-empty lines with single spaces."""
    prose = not _is_tokenised(" ".join(lines))
    sentences = []
    for line in lines:
        for piece in _cut(line, _free_ends(line)):
            sentences += _cut(piece, _prose_ends(piece)) if prose else [piece]
    return sentences


def _is_tokenised(text: str) -> bool:
    free_stops, free_commas, stops, commas = (
        len(pattern.findall(text))
        for pattern in (_FREE_STOP, _FREE_COMMA, _ATTACHED_STOP, _ATTACHED_COMMA)
    )
    if text.islower():
        return free_stops + free_commas > stops + commas
    # Stops alone would mislead: a Daily Mail byline has more free ones than a short article.
    return free_commas > commas and free_stops > stops


def _cut(line: str, ends: Iterator[int]) -> list[str]:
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


def _prose_ends(line: str) -> Iterator[int]:
    start = 0
    for match in _PROSE_STOP.finditer(line):
        stop, end = match.end(1), match.end()
        before, after = line[max(start, stop - _CONTEXT) : stop], line[end : end + _CONTEXT]
        runs_on = after[0] in ".,;:!?" or (after[0].islower() and (match[2] or match[1] != "."))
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
