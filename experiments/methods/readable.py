"""The default of `summarize`, which is also a row of a table."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from datamodules.text.genre import guess_text_genre, word_counts
from experiments.methods.base import SENTENCES, Method, Record, Setup, Summaries, System, extracts
from experiments.methods.text import Choice, Length, Passage, TextMethod
from stas_core.console import progress
from summarizers.coverage import shipped
from summarizers.coverage.selector import Texts
from summarizers.readable.context import context_of
from summarizers.readable.prose import summarize_prose
from summarizers.readable.stories import summarize_story

if TYPE_CHECKING:
    from datamodules.corpora.corpus import Split

_VERSION = 1  # raise it with any change to summarizers.readable that could change a pick
_LONGEST = 10**9  # a length that NumPy can hold, and no text has


class Readable(Method):
    @property
    def supervised(self) -> bool:
        return self.genre == "fiction"

    def declared(self) -> dict[str, Any]:
        return {} if self.genre == "news" else {"plot": bool}

    def reads(self) -> tuple[str, ...]:
        return ("fiction.word_limit",) if self.genre == "fiction" else ()

    def description(self) -> Record:
        return super().description() | {
            "version": [_VERSION, shipped.VERSION],
            "shipped": shipped.digests(),
        }

    def system(self, setup: Setup) -> System:
        return _OfCorpus(setup.data, self)

    def for_text(self, name: str) -> TextMethod:
        return TextMethod(self.choose, supervised=("fiction",), for_readers=True)

    def choose(self, passage: Passage, length: Length) -> Choice:
        texts, is_story = Texts([passage.sentences]), passage.genre == "fiction"
        context, notes = context_of(texts, shipped.statistics(), is_story=is_story), {}
        count, words = (n and min(n, _LONGEST) for n in (length.sentences, length.words))
        if is_story:
            picks, scores = summarize_story(
                texts, context, count, words, plot=self.options.get("plot")
            )
            return Choice(picks, scores)
        picks, scores = summarize_prose(texts, context, count, words, is_news=not passage.is_report)
        if barred := np.delete(context.is_barred, picks).sum():
            notes["barred"] = f"Captions, credits, links and repeats were passed over: {barred:,}."
        if "plot" in self.options:
            notes["plot"] = (
                "options.plot is for stories, and this text was not treated as one. If it is a "
                "story, set genre=fiction."
            )
        return Choice(picks, scores, notes=notes)


class _OfCorpus(System):
    """Outside a table of stories, each text's genre is guessed as `summarize` guesses it."""

    is_seeded = False

    def __init__(self, data: Any, method: Readable) -> None:
        super().__init__(data)
        self._method = method

    def recipe(self, split: Split) -> Record:
        return self._method.description()

    def _summarize(self, split: Split) -> Summaries:
        documents = progress(self.data.documents(split), "Summarizing", unit="doc", leave=False)
        return extracts(self.data, split, [self._picks(list(d.sentences)) for d in documents])

    def _picks(self, sentences: list[str]) -> list[int]:
        passage = Passage(sentences, [0], "fiction", is_ready_split=True)
        if self._method.genre == "fiction":
            length = Length(words=self.settings.fiction.word_limit - 1)
        else:
            text, length = "\n".join(sentences), Length(SENTENCES)
            if (genre := guess_text_genre(text, word_counts(text))) != "fiction":
                passage = replace(passage, genre="news", is_report=genre == "report")
        return self._method.choose(passage, length).picks
