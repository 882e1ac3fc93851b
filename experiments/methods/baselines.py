"""The methods with nothing to train or tune."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from evaluation.oracle import oracle
from evaluation.scoring import rouge
from experiments.methods.base import (
    CANDIDATES,
    SENTENCES,
    Extractive,
    Method,
    Record,
    Setup,
    Summaries,
    System,
    extracts,
)
from experiments.methods.text import Choice, Length, Passage, TextMethod, best
from stas_core import UserError
from summarizers.baselines import lead, random_scores
from summarizers.fiction.constants import USES
from summarizers.selection import Selection

if TYPE_CHECKING:
    from datamodules.corpora.corpus import Split
    from experiments.training.costs import Stage

_LIMITS = tuple(f"fiction.{key}" for key in USES["random"])


def lead3(setup: Setup) -> System:
    return _Fixed(setup, {"method": "lead"}, lambda each: lead(each, SENTENCES))


class Lead(Method):
    """The first three sentences, or as much of a story's opening as fits."""

    def reads(self) -> tuple[str, ...]:
        return ("fiction.word_limit",) if self.genre == "fiction" else ()

    def label(self) -> str:
        is_misnamed = self.genre == "fiction" and self.row.label == "LEAD-3"
        return "Opening, to the word limit" if is_misnamed else self.row.label

    def system(self, setup: Setup) -> System:
        if self.genre == "news":
            return lead3(setup)
        length = Length(words=self.settings.fiction.word_limit - 1)
        return _OfStories(setup, "lead", lambda s: _opening(s.document.sentences, length))

    def for_text(self, name: str) -> TextMethod:
        def choose(passage: Passage, length: Length) -> Choice:
            return Choice(_opening(passage.sentences, length), _falling(passage))

        return TextMethod(choose, length=Length(SENTENCES) if name == "lead3" else None)


class BlockedLead(Method):
    """LEAD-3 among STAS's candidates, with its trigram blocking."""

    genres = ("news",)

    def reads(self) -> tuple[str, ...]:
        return CANDIDATES

    def system(self, setup: Setup) -> System:
        return _AmongCandidates(setup, is_random=False)

    def for_text(self, name: str) -> TextMethod:
        def choose(passage: Passage, length: Length) -> Choice:
            scores, blocks = _falling(passage), self.settings.rank.blocking
            return Choice(
                best(passage, scores, length, passage.sentences if blocks else None), scores
            )

        return TextMethod(choose)


class Random(Method):
    def reads(self) -> tuple[str, ...]:
        return ("seed", *(_LIMITS if self.genre == "fiction" else CANDIDATES))

    def system(self, setup: Setup) -> System:
        if self.genre == "news":
            return _AmongCandidates(setup, is_random=True)
        from summarizers.fiction.selectors import random_sentences

        seed, constants = self.settings.seed, self.settings.fiction
        return _OfStories(setup, "random", lambda story: random_sentences(story, seed, constants))

    def for_text(self, name: str) -> TextMethod:
        def choose(passage: Passage, length: Length) -> Choice:
            [scores] = random_scores(
                [passage.document], [len(passage.sentences)], self.settings.seed
            )
            return Choice(best(passage, scores, length, passage.sentences), scores)

        return TextMethod(choose)


class ParagraphFirst(Method):
    genres = ("fiction",)  # the news corpora keep no paragraphs

    def reads(self) -> tuple[str, ...]:
        return _LIMITS

    def system(self, setup: Setup) -> System:
        from summarizers.fiction.selectors import paragraph_first

        constants = self.settings.fiction
        return _OfStories(setup, "paragraph_first", lambda story: paragraph_first(story, constants))

    def for_text(self, name: str) -> TextMethod:
        def choose(passage: Passage, length: Length) -> Choice:
            """Later sentences only fill up a count."""
            scores = np.zeros(len(passage.sentences))
            scores[passage.paragraph_starts] = 1
            picks = best(passage, scores, length)
            return Choice([pick for pick in picks if length.sentences or scores[pick]], scores)

        return TextMethod(choose)


class _ReadsTheSummary(Method):
    def for_text(self, name: str) -> TextMethod:
        raise UserError(
            f"method={name} needs a text's reference summaries, so it can only be used as a row of "
            "a table. Choose another method, such as coverage."
        )


class Oracle(_ReadsTheSummary):
    def reads(self) -> tuple[str, ...]:
        return ("fiction.word_limit",) if self.genre == "fiction" else ()

    def system(self, setup: Setup) -> System:
        if self.genre == "fiction":
            return _OfStories(setup, "oracle", None)

        def select(documents: Any) -> Selection:
            picks = [own + [-1] * (SENTENCES - len(own)) for own in oracle(documents, SENTENCES)]
            return Selection(np.array(picks), np.zeros(len(picks), bool))

        return _Fixed(setup, {"method": "oracle", "version": 1}, select)


class Human(_ReadsTheSummary):
    def system(self, setup: Setup) -> System:
        return _Human(setup.data)


def _opening(sentences: Sequence[str], length: Length) -> list[int]:
    ends = accumulate(len(sentence.split()) for sentence in sentences)
    count = length.sentences or sum(end <= (length.words or 0) for end in ends)
    return list(range(min(count, len(sentences))))


def _falling(passage: Passage) -> np.ndarray:
    return 1 / np.arange(1, len(passage.sentences) + 1)


class _Fixed(Extractive):
    is_seeded = False

    def __init__(self, setup: Setup, recipe: Record, select: Callable[[Any], Selection]) -> None:
        super().__init__(setup.data)
        self._recipe, self._select = recipe, select

    def recipe(self, split: Split) -> Record:
        return self._recipe

    def select(self, split: Split) -> Selection:
        return self._select(self.data.documents(split))


class _AmongCandidates(Extractive):
    """By lot or from the top, with STAS's candidates and blocking."""

    def __init__(self, setup: Setup, *, is_random: bool) -> None:
        from experiments.methods.candidates import Candidates

        super().__init__(setup.data)
        self._candidates, self.is_seeded = Candidates(setup), is_random

    def recipe(self, split: Split) -> Record:
        own = (
            {"method": "random", "seed": self.seed}
            if self.is_seeded
            else {"method": "blocked lead"}
        )
        return own | self._candidates.identity(split)

    def select(self, split: Split) -> Selection:
        counts = self._candidates.counts(split)
        if self.is_seeded:
            scores = random_scores(self.data.documents(split), counts, self.settings.seed)
        else:
            scores = np.tile(-np.arange(max(counts)), (len(counts), 1))
        return self._candidates.selector(split).select(scores)

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self._candidates.stages(reported)


class _OfStories(System):
    """With no `pick`, the oracle."""

    def __init__(self, setup: Setup, name: str, pick: Callable[[Any], list[int]] | None) -> None:
        super().__init__(setup.data)
        self._name, self._pick, self.is_seeded = name, pick, name == "random"

    def recipe(self, split: Split) -> Record:
        limits = {key: getattr(self.settings.fiction, key) for key in USES["random"]}
        return {"method": self._name, "version": 1, "seed": self.seed, **limits}

    def _summarize(self, split: Split) -> Summaries:
        if self._pick is None:
            picks = oracle(self.data.documents(split), words_below=self.settings.fiction.word_limit)
        else:
            picks = list(map(self._pick, self.data.stories(split)))
        return extracts(self.data, split, picks)


class _Human(System):
    """Each of a document's summaries against its others. The document gets the mean."""

    is_seeded = False

    def recipe(self, split: Split) -> Record:
        return {"method": "human"}

    def lack(self, split: Split) -> str | None:
        documents = self.data.documents(split)
        if few := sum(len(document.references) < 2 for document in documents):
            one, many = (
                ("story", "stories")
                if self.settings.corpus_genre == "fiction"
                else ("text", "texts")
            )
            return (
                f"It needs two summaries of every {one}, and {few} of the {len(documents)} "
                f"{split} {many} have only one."
            )
        return None

    def _summarize(self, split: Split) -> Summaries:
        return [each.references[0] for each in self.data.documents(split)], {}

    def _score(self, split: Split) -> Record:
        own = [document.references for document in self.data.documents(split)]
        texts = [text for each in own for text in each]
        others = [[*each[:i], *each[i + 1 :]] for each in own for i in range(len(each))]
        words = [sum(len(sentence.split()) for sentence in text) for text in texts]
        values = np.column_stack(
            [rouge(texts, others, self.settings.rouge), words, list(map(len, texts))]
        )
        ends = np.cumsum([len(each) for each in own])
        means = np.array([part.mean(0) for part in np.split(values, ends[:-1])])
        return {
            "picks": [None] * len(own),
            "tied": [False] * len(own),
            "rouge": means[:, :3].tolist(),
            "words": means[:, 3].tolist(),
            "sentences": means[:, 4].tolist(),
        }
