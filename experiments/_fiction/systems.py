"""The systems behind the fiction table's rows."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from evaluation.oracle import oracle
from evaluation.scoring import SelectionScorer, rouge
from experiments._config.settings import Settings
from experiments._costs.stage import Stage
from experiments._fiction.scorers import StoryScorer
from experiments._fiction.shelf import Shelf
from experiments._systems.base import Record, Summaries, System, extracts
from experiments._systems.tuning import Tuning
from summarizers.fiction.constants import USES
from summarizers.fiction.selectors import Chosen, paragraph_first, random_sentences, select
from sweeps.objective import Objective, picks_objective
from sweeps.searches import dimensions
from sweeps.space import Search, search_around


class Baseline(System[Shelf]):
    """`paragraph_first`, `random` or `oracle`."""

    def __init__(self, settings: Settings, shelf: Shelf, name: str) -> None:
        super().__init__(settings, shelf)
        self._name, self.is_seeded = name, name == "random"

    def recipe(self, split: Split) -> Record:
        limits = {key: getattr(self.settings.fiction, key) for key in USES["random"]}
        return {"method": self._name, "version": 1, "seed": self.seed, **limits}

    def _summarize(self, split: Split) -> Summaries:
        constants, stories = self.settings.fiction, self.data.stories(split)
        if self._name == "oracle":
            picks = oracle(self.data.documents(split), words_below=constants.word_limit)
        elif self._name == "random":
            picks = [random_sentences(story, self.settings.seed, constants) for story in stories]
        else:
            picks = [paragraph_first(story, constants) for story in stories]
        return extracts(self.data, split, picks)


class Human(System[Shelf]):
    """Each of a story's summaries against its others. The story gets the mean."""

    is_seeded = False

    def recipe(self, split: Split) -> Record:
        return {"method": "human"}

    def lack(self, split: Split) -> str | None:
        documents = self.data.documents(split)
        if few := sum(len(document.references) < 2 for document in documents):
            return (
                f"It needs two summaries of every story, and {few} of the {len(documents)} "
                f"{split} stories have only one."
            )
        return None

    def _summarize(self, split: Split) -> Summaries:
        return [text for each in self.data.documents(split) for text in each.references], {}

    def _score(self, split: Split) -> Record:
        own = [document.references for document in self.data.documents(split)]
        texts = self._summarize(split)[0]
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


class ScoreAndSelect(Tuning[Shelf]):
    """Any scorer with any selector. With `typed`, the constants that it lacks are tuned."""

    def __init__(
        self,
        settings: Settings,
        shelf: Shelf,
        scorer: StoryScorer,
        selector: str,
        typed: set[str] | None = None,
    ) -> None:
        super().__init__(settings, shelf)
        self.scorer, self._selector = scorer, selector
        defaults = {key: getattr(settings.fiction, key) for key in USES[selector]} | scorer.defaults
        space = scorer.space | dimensions(selector, settings.fiction)
        free = {} if typed is None else {k: each for k, each in space.items() if k not in typed}
        self.search, self._defaults = search_around(defaults, free), defaults

    def basis(self, split: Split) -> Record:
        stories = self.data.entry(split).fingerprint
        return self.scorer.basis(split) | {"selector": self._selector, "stories": stories}

    def knows_basis(self) -> bool:
        return self.scorer.knows_basis()

    def facts(self, split: Split) -> Record:
        defaults = {key: self._defaults[key] for key in self.search.space}
        return super().facts(split) | {"defaults": defaults}

    def trainings(self) -> dict[str, Record]:
        return self.scorer.trainings()

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self.scorer.stages(self.splits_read(reported))

    def objective(self, search: Search) -> Objective:
        def pick(params: Mapping[str, Any]) -> list[list[int]]:
            chosen, _ = self._choose("validation", self.constants_of(search, params), keep=False)
            return [each.picks for each in chosen]

        scorer = SelectionScorer(self.data.documents("validation"))
        return picks_objective(pick, scorer, self.settings.sweep.metric)

    def _summarize(self, split: Split) -> Summaries:
        chosen, seconds = self._choose(split, self.constants(), keep=True)
        more: Record = {
            "objective": [each.objective for each in chosen],
            "drawn": [each.tied for each in chosen],
            "seconds": [seconds / len(chosen)] * len(chosen),
        }
        if self._selector == "backtracking":
            more["exact"] = [each.is_exact for each in chosen]
        return extracts(self.data, split, [each.picks for each in chosen], **more)

    def _choose(
        self, split: Split, values: Mapping[str, Any], *, keep: bool
    ) -> tuple[list[Chosen], float]:
        """Also the processor's seconds in the selector."""
        scores = self.scorer.scores(split, values, keep=keep)
        own = {key: values[key] for key in USES[self._selector]}
        constants, start = replace(self.settings.fiction, **own), time.process_time()
        pairs = zip(scores, self.data.stories(split), strict=True)
        chosen = [select(self._selector, each, story, constants) for each, story in pairs]
        return chosen, time.process_time() - start
