"""Text to sentences by a recipe: a splitter, and then PTB tokenisation or none."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from itertools import islice
from typing import Any, Literal

from datamodules.text.ptb import ptb_tokenise
from datamodules.text.splitter import split_lines
from datamodules.text.stanza import StanzaSplitter, device
from stas_core import UserError

# Raise these with any change to the splitters or to ptb that can change a result.
_RULES, _CORRECTED_RULES = 1, 2
_LIBRARIES = {"builtin": "sentencex", "stanza": "stanza"}
_STANZA_MODEL_CHOICE = ("STANZA_RESOURCES_DIR", "STANZA_RESOURCES_VERSION")


@dataclass(frozen=True)
class TextRecipe:
    splitter: Literal["builtin", "stanza"]
    ptb: bool
    is_corrected: bool = True  # by `stops.py`. Corpora of fiction have corrections of their own

    def __post_init__(self) -> None:
        if self.splitter not in _LIBRARIES:
            raise UserError(f"text={self.splitter} is unknown. Use text=builtin or text=stanza.")

    def identity(self) -> dict[str, Any]:
        """What decides the result, for cache fingerprints."""
        library = _LIBRARIES[self.splitter]
        variables = _STANZA_MODEL_CHOICE if self.splitter == "stanza" else ()
        is_corrected = self.is_corrected and self.splitter == "builtin"
        return {
            "rules": _CORRECTED_RULES if is_corrected else _RULES,
            "splitter": self.splitter,
            "ptb": self.ptb,
            library: version(library),
            **{name: os.environ[name] for name in variables if os.environ.get(name)},
        }


class TextProcessor:
    def __init__(self, recipe: TextRecipe) -> None:
        self.recipe = recipe
        self._splitters: dict[str | None, StanzaSplitter] = {}  # by device

    def split(self, texts: Sequence[str]) -> list[list[str]]:
        """The sentences of each text. A newline always ends one, and none is empty."""
        documents = [_lines(text) for text in texts]
        if self.recipe.splitter == "builtin":
            return [self.words(split_lines(lines, self.recipe.is_corrected)) for lines in documents]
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

    @property
    def _stanza(self) -> StanzaSplitter:
        if (place := device.get()()) not in self._splitters:
            self._splitters[place] = StanzaSplitter()
        return self._splitters[place]


@cache
def text_processor(recipe: TextRecipe) -> TextProcessor:
    return TextProcessor(recipe)


def _lines(text: str) -> list[str]:
    return [" ".join(words) for line in text.splitlines() if (words := line.split())]
