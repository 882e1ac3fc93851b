"""sumy's methods on our sentences, with its English stemmer and stop words."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from datamodules.corpora.corpus import Split
from experiments._config.settings import Settings
from experiments._row_source import Unavailable
from experiments._systems.base import Documents, Record, Summaries, System, extracts
from stas_core.console import progress
from summarizers.coverage.news import SENTENCES

_CLASSES = {
    "lex_rank": "LexRankSummarizer",
    "text_rank": "TextRankSummarizer",
}


def sumy_systems(
    settings: Settings, data: Documents, name: str, words: int | None = None
) -> list[System] | Unavailable:
    if find_spec("sumy") is None:
        return Unavailable("It needs sumy, which is optional. Run `pip install sumy`.")
    return [_Sumy(settings, data, name, words)]


class _Sumy(System[Documents]):
    """Its best three sentences, or in its order all those that still fit in `words`."""

    is_seeded = False

    def __init__(self, settings: Settings, data: Documents, name: str, words: int | None) -> None:
        super().__init__(settings, data)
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
        from sumy.nlp.stemmers import Stemmer
        from sumy.utils import get_stop_words

        module = import_module(f"sumy.summarizers.{self._name}")
        summarizer = getattr(module, _CLASSES[self._name])(cache(Stemmer("english")))
        summarizer.stop_words = get_stop_words("english")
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
