"""sumy's methods on our sentences, with its English stemmer and stop words."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

from datamodules.corpora.corpus import Split
from experiments.methods.base import SENTENCES, Method, Record, Setup, Summaries, System, extracts
from experiments.methods.text import Choice, Length, Passage, TextMethod, best
from stas_core import UserError
from stas_core.console import progress

_CLASSES = {"lex_rank": "LexRankSummarizer", "text_rank": "TextRankSummarizer"}


class Sumy(Method):
    @property
    def name(self) -> str:
        return self.options.get("name", "lex_rank")

    def declared(self) -> dict[str, Any]:
        return {"name": Literal["lex_rank", "text_rank"]}

    def reads(self) -> tuple[str, ...]:
        return ("fiction.word_limit",) if self.genre == "fiction" else ()

    def obstacle(self, checkpoint: Any) -> str | None:
        is_absent = find_spec("sumy") is None
        return "It needs sumy, which is optional. Run `pip install sumy`." if is_absent else None

    def system(self, setup: Setup) -> System:
        words = self.settings.fiction.word_limit - 1 if self.genre == "fiction" else None
        return _Sumy(setup.data, self.name, words)

    def for_text(self, name: str) -> TextMethod:
        if reason := self.obstacle(None):
            raise UserError(f"method={name} is unavailable. {reason}")
        summarizer = _summarizer(self.name)

        def choose(passage: Passage, length: Length) -> Choice:
            scores = 1 / (1 + np.argsort(_ranking(summarizer, passage.sentences)))  # by rank
            return Choice(best(passage, scores, length), scores)

        return TextMethod(choose)


def _summarizer(name: str) -> Any:
    from sumy.nlp.stemmers import Stemmer
    from sumy.utils import get_stop_words

    module = import_module(f"sumy.summarizers.{name}")
    summarizer = getattr(module, _CLASSES[name])(cache(Stemmer("english")))
    summarizer.stop_words = get_stop_words("english")
    return summarizer


class _Sumy(System):
    """Its best three sentences, or in its order all those that still fit in `words`."""

    is_seeded = False

    def __init__(self, data: Any, name: str, words: int | None) -> None:
        super().__init__(data)
        self._name, self._words = name, words

    def recipe(self, split: Split) -> Record:
        peer = {"sumy": version("sumy"), "method": self._name}
        return peer | {"version": 1, "words": self._words}

    def lack(self, split: Split) -> str | None:
        if split == "validation" and "test" in self.settings.splits:
            return "On validation it is left out, as it is slow and untuned. Set splits=validation."
        return None

    def is_scored(self, split: Split) -> bool:
        return self.lack(split) is not None or super().is_scored(split)

    def _summarize(self, split: Split) -> Summaries:
        summarizer = _summarizer(self._name)
        documents = progress(self.data.documents(split), f"sumy {self._name}", leave=False)
        return extracts(self.data, split, [self._pick(summarizer, d.sentences) for d in documents])

    def _pick(self, summarizer: Any, sentences: Sequence[str]) -> list[int]:
        order = _ranking(summarizer, sentences)
        if self._words is None:
            return sorted(order[:SENTENCES])
        picks, room = [], self._words
        for index in order:
            if (words := len(sentences[index].split())) <= room:
                picks.append(index)
                room -= words
        return sorted(picks)


class _Words:
    """In place of sumy's own tokenizer, which needs a download."""

    @staticmethod
    def to_words(sentence: str) -> list[str]:
        return re.findall(r"[^\W\d_]+", sentence)


def sumy_document(sentences: Sequence[str]) -> Any:
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence

    return ObjectDocumentModel([Paragraph([Sentence(text, _Words) for text in sentences])])


def _ranking(summarizer: Any, sentences: Sequence[str]) -> list[int]:
    order: list[int] = []

    def keep(best_first: Sequence[Any]) -> Sequence[Any]:
        order.extend(each.order for each in best_first)
        return best_first

    summarizer(sumy_document(sentences), keep)
    return order
