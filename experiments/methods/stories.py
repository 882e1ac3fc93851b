"""Any method's sentence scores to a story's summary, by the fiction paper's selectors."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from evaluation.scoring import SelectionScorer
from experiments.config.settings import SelectorName
from experiments.methods.base import SWEEP, Method, Record, Setup, Summaries, extracts
from experiments.methods.tuning import Tuning
from experiments.training.costs import Stage
from summarizers.fiction.constants import USES
from summarizers.fiction.selectors import Chosen, select
from sweeps.objective import Objective, picks_objective
from sweeps.searches import dimensions
from sweeps.space import Dimension, Params, Search, search_around

# `tuned` tunes the method's constants and the selector's, within the usual ranges.
STORY_OPTIONS = {"selector": SelectorName, "tuned": bool}


def selector_of(method: Method) -> str:
    return method.options.get("selector", method.settings.fiction.selector)


def story_settings(method: Method) -> tuple[str, ...]:
    """Those that the selection reads."""
    own = [f"fiction.{key}" for key in USES[selector_of(method)]]
    chosen = () if "selector" in method.options else ("fiction.selector",)
    return (*own, *chosen, "seed", *(SWEEP if method.options.get("tuned") else ()))


class StoryScorer(ABC):
    """`values` always hold every one of `defaults`, and perhaps a selector's constants too."""

    defaults: Params
    space: dict[str, Dimension]  # what may be tuned
    encoder: str | None = None  # for a row's label

    @abstractmethod
    def cache_key(self, split: Split) -> Record:
        """All that decides the scores, besides the stories and the values."""

    @abstractmethod
    def scores(self, split: Split, values: Mapping[str, Any], *, keep: bool) -> list[np.ndarray]:
        """With `keep`, a model that has to be fitted is saved."""

    def needs_training(self) -> bool:
        return False

    def networks(self) -> list[Any]:
        return []

    def stages(self, splits: Sequence[Split]) -> list[Stage]:
        return []


class FromArticles(StoryScorer):
    """A system for news that gives every sentence a score, reading each story as an article."""

    def __init__(self, ranker: Any, defaults: Params) -> None:
        self.ranker, self.defaults, self.space = ranker, defaults, ranker.search.space
        self._scorers: dict[Split, Any] = {}
        self.encoder = ranker.encoder

    def cache_key(self, split: Split) -> Record:
        return self.ranker.story_cache_key(split)

    def scores(self, split: Split, values: Mapping[str, Any], *, keep: bool) -> list[np.ndarray]:
        if split not in self._scorers:
            self._scorers[split] = self.ranker.story_scorer(split)
        scorer, lengths = self._scorers[split]
        own = {key: values[key] for key in self.defaults}
        padded = scorer(self.ranker.constants_of(self.ranker.search, own))
        return [from_zero(row[:n]) for row, n in zip(padded, lengths, strict=True)]

    def needs_training(self) -> bool:
        return self.ranker.needs_training()

    def networks(self) -> list[Any]:
        return self.ranker.networks()

    def stages(self, splits: Sequence[Split]) -> list[Stage]:
        return self.ranker.stages_on(splits)


def from_zero(scores: np.ndarray) -> np.ndarray:
    """The selectors multiply scores, so a story's are raised until none is negative."""
    return scores - min(scores.min(), 0)


class ScoreAndSelect(Tuning):
    """Any scorer with any selector. With the option `tuned`, what was not given is tuned."""

    def __init__(self, method: Method, setup: Setup, scorer: StoryScorer) -> None:
        super().__init__(setup.data)
        settings, selector = self.settings, selector_of(method)
        self.scorer, self._selector = scorer, selector
        defaults = {key: getattr(settings.fiction, key) for key in USES[selector]} | scorer.defaults
        space = scorer.space | dimensions(selector, settings.fiction)
        given = {key for key in space if method.is_read(f"fiction.{key}")}
        given = {key for key in given if method.request.is_given(f"fiction.{key}")}
        is_tuned = method.options.get("tuned")
        free = {key: each for key, each in space.items() if is_tuned and key not in given}
        self.search, self._defaults = search_around(defaults, free), defaults

    @property
    def encoder(self) -> str | None:
        return self.scorer.encoder

    def cache_key(self, split: Split) -> Record:
        stories = self.data.entry(split).fingerprint
        return self.scorer.cache_key(split) | {"selector": self._selector, "stories": stories}

    def needs_training(self) -> bool:
        return self.scorer.needs_training()

    def facts(self, split: Split) -> Record:
        defaults = {key: self._defaults[key] for key in self.search.space}
        return super().facts(split) | {"defaults": defaults}

    def networks(self) -> list[Any]:
        return self.scorer.networks()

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
