"""From a request and the fiction table's rows to the systems that serve them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from datamodules.corpora.corpus import CorpusUnavailable, Split
from datamodules.fiction.layouts import origin_of
from datamodules.fiction.stories import StoriesAsArticles
from evaluation.scoring import check_backend
from experiments._config.request import Request, implied_by_fiction
from experiments._config.settings import Settings
from experiments._data import Data, announce_origin, find_stories
from experiments._fiction.scorers import PapersScorer, StasOverWindows, StoryScorer
from experiments._fiction.shelf import Shelf
from experiments._fiction.systems import Baseline, Human, ScoreAndSelect
from experiments._networks.models import GivenModel, TrainedModel, training_splits
from experiments._row_source import Unavailable, reported_splits
from experiments._systems.base import System
from experiments._systems.outside import Outside
from experiments._systems.stas import Stas
from experiments._tables import Row
from stas_core import UserError
from stas_core.console import notice
from stas_core.store import Store
from summarizers.fiction.scorers import SCORERS

_FOR_NEWS = ("long", "data.train", "data.validation", "data.test")


class FictionPipeline:
    def __init__(self, request: Request[Any], rows: Sequence[Row]) -> None:
        if ignored := [key for key in _FOR_NEWS if key in request.typed]:
            notice(f"Every story is read whole, whatever {', '.join(ignored)} may say.")
        typed = {k: v for k, v in request.typed.items() if k not in ("dataset", *_FOR_NEWS)}
        implied = implied_by_fiction(request.settings().seed)
        request = replace(request, typed=typed).implying(implied)
        settings = request.settings()
        check_backend(settings.rouge)
        self.store = Store(settings.cache_folder)
        try:
            corpus = find_stories(settings)
        except CorpusUnavailable as error:
            if settings.profile != "quick":
                raise
            notice(f"{error}\nGoing on with the bundled stories: the pipeline, not the paper.")
            request = request.implying({"data.bundled": True})
            corpus = find_stories(request.settings())
        self.request, self.settings = request, request.settings()
        self.data = Shelf(self.settings, corpus, self.store)
        self.reported = reported_splits(settings)
        self.rows = [row for row in rows if self._is_wanted(row)]
        needed = [split for row in self.rows for split in self._splits_for(row)]
        self.splits: list[Split] = list(dict.fromkeys([*self.reported, *needed]))
        if "validation" in self.splits and corpus.has("test") and not corpus.has("validation"):
            raise UserError(
                f"{corpus.folder} has no validation stories. Add some, or set splits=test and "
                "sweep.trials=0."
            )
        for split in self.splits:
            corpus.fingerprint(split)  # a missing split is reported before any long work
        self.origin = origin_of(corpus, self.store)
        announce_origin(corpus.name, self.origin)
        articles = StoriesAsArticles(self.store, corpus, settings.text)
        self.stas_data = Data(self.settings, articles, self.store)
        has_stas = any(self._scorer_name(row) == "stas" for row in self.rows)
        self.given = GivenModel(request, self.store) if settings.checkpoint and has_stas else None

    def systems(self, row: Row) -> list[System] | Unavailable:
        settings, shelf = self.settings, self.data
        if row.method == "human":
            return [Human(settings, shelf)]
        if row.method == "outside":
            return [Outside(settings, shelf, row.options["outputs"])]
        if row.method != "scorer":
            return [Baseline(settings, shelf, row.method)]
        selector = row.options.get("selector", settings.fiction.selector)
        typed = {key.removeprefix("fiction.") for key in self.request.typed}
        fixed = typed if row.options.get("tuned") else None
        return [
            ScoreAndSelect(own, shelf, scorer, selector, fixed)
            for own, scorer in self._scorers(self._scorer_name(row))
        ]

    def _scorers(self, name: str | None) -> list[tuple[Settings, StoryScorer]]:
        if name == "stas":
            return self._stas
        return [(self.settings, PapersScorer(str(name), self.data, self.settings.fiction))]

    @cached_property
    def _stas(self) -> list[tuple[Settings, StoryScorer]]:
        first, data = self.settings.seed, self.stas_data
        seeds = range(first, first + (1 if self.given else self.settings.seeds))
        each = [self.request.settings({"seed": seed}) for seed in seeds]
        return [
            (own, StasOverWindows(Stas(own, data, self.given or TrainedModel(own, data))))
            for own in each
        ]

    def _scorer_name(self, row: Row) -> str | None:
        if row.method != "scorer":
            return None
        return row.options.get("scorer", self.settings.fiction.scorer)

    def _is_wanted(self, row: Row) -> bool:
        is_off = self._scorer_name(row) == "stas" and not self.settings.fiction.stas
        return not is_off and not (row.options.get("tuned") and self.settings.sweep.trials == 0)

    def _splits_for(self, row: Row) -> list[Split]:
        name, splits = self._scorer_name(row), []
        if name == "stas" and not self.settings.checkpoint:
            splits += training_splits(self.settings)
        if name in SCORERS and SCORERS[name].fit:
            splits.append("train")
        if row.options.get("tuned"):
            splits.append("validation")
        return splits
