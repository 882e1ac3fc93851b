"""A recipe, and the processor that follows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from datamodules._text._builtin import split_line
from datamodules._text._ptb import ptb_tokenise

_RULES = 0  # raise it with any change to this package that can change a result


@dataclass(frozen=True)
class TextRecipe:
    splitter: Literal["builtin", "stanza"]
    ptb: bool

    def identity(self) -> dict[str, Any]:
        """All that decides the result, for cache fingerprints."""
        return {
            "rules": _RULES,
            "splitter": self.splitter,
            "ptb": self.ptb,
            "sentencex": version("sentencex"),
        }


class TextProcessor:
    def __init__(self, recipe: TextRecipe) -> None:
        if recipe.splitter != "builtin":
            raise NotImplementedError(recipe.splitter)
        self.recipe = recipe

    def split(self, texts: Sequence[str]) -> list[list[str]]:
        return [
            self.words(
                [s for line in text.splitlines() for s in split_line(" ".join(line.split()))]
            )
            for text in texts
        ]

    def words(self, sentences: Sequence[str]) -> list[str]:
        plain = [" ".join(sentence.split()) for sentence in sentences]
        return [ptb_tokenise(sentence) for sentence in plain] if self.recipe.ptb else plain


@cache
def text_processor(recipe: TextRecipe) -> TextProcessor:
    return TextProcessor(recipe)
