"""A recipe, and the processor that follows it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from itertools import islice
from typing import Any, Literal

from datamodules.text.builtin import split_lines
from datamodules.text.ptb import ptb_tokenise
from datamodules.text.stanza import StanzaSplitter
from stas_core import UserError

_RULES = 1  # raise it with any change to this package that can change a result
_LIBRARIES = {"builtin": "sentencex", "stanza": "stanza"}
_STANZA_MODEL_CHOICE = ("STANZA_RESOURCES_DIR", "STANZA_RESOURCES_VERSION")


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
            return [self.words(split_lines(lines)) for lines in documents]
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
