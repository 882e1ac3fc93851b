"""Choosing on validation: a system's own constants, or any setting that a row asks to tune."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evaluation.scoring import METRICS, SelectionScorer, signature
from experiments.methods.base import (
    SWEEP,
    Extractive,
    Method,
    Record,
    Scored,
    Setup,
    Summaries,
    System,
    at_row,
    is_among,
)
from experiments.methods.text import TextMethod
from stas_core.errors import Diverged
from stas_core.files import read_json, write_json
from stas_core.store import Entry
from summarizers.selection import Selection, Selector
from sweeps.objective import Objective, Outcome, TrialFailed, selection_objective
from sweeps.space import Choices, Params, Search, search_around
from sweeps.study import run_study

if TYPE_CHECKING:
    from datamodules.corpora.corpus import Split
    from experiments.training.costs import Probe, Stage
    from experiments.training.launch import Size

Scorer = Callable[[Mapping[str, Any]], np.ndarray]  # constants to [documents, max n]
_OF_A_TRIAL = ("Train ", "Masked ", "Unmasked ", "Compare ", "Summarize ")  # how such stages begin


class Tuning(System):
    """Its constants are chosen on validation, and then kept for every split."""

    search: Search

    @abstractmethod
    def cache_key(self, split: Split) -> Record:
        """All that decides the selection, besides the constants. Asking may train a network."""

    @abstractmethod
    def needs_training(self) -> bool:
        """Whether `cache_key` must first train a network, or tune a part."""

    @abstractmethod
    def objective(self, search: Search) -> Objective:
        """Validation ROUGE as a function of a trial's params."""

    def constants_of(self, search: Search, params: Mapping[str, Any]) -> Params:
        return {**search.fixed, **params}

    def constants(self) -> Params:
        study = self.study()
        return self.constants_of(self.search, study["best"]["params"] if study else {})

    def recipe(self, split: Split) -> Record:
        return self.cache_key(split) | {"constants": self.constants()}

    def facts(self, split: Split) -> Record:
        return {"ranking": self.constants(), "tuned": list(self.search.space)}

    def is_tuned(self) -> bool:
        if self.needs_training():
            return False
        return not self.search.space or self._study_entry().is_ready()

    def is_scored(self, split: Split) -> bool:
        return self.is_tuned() and super().is_scored(split)

    def splits_read(self, reported: Sequence[Split]) -> list[Split]:
        tuning: list[Split] = ["validation"] if self.search.space else []
        return list(dict.fromkeys([*tuning, *reported]))

    def objective_identity(self) -> Record:
        measure = {"metric": self.settings.sweep.metric, "rouge": signature("exact")}
        return self.cache_key("validation") | measure

    def study(self) -> Record | None:
        """The best trial and all the trials, or None if nothing is left to tune."""
        if not self.search.space:
            return None
        return read_json(self._study_entry().ensure(self._tune, resumable=True) / "study.json")

    def _study_entry(self) -> Entry:
        return self.data.store.entry(
            "study",
            version=1,
            objective=self.objective_identity(),
            search=self.search.identity(),
            trials=self.settings.sweep.trials,
            max_tied=self.settings.sweep.max_tied,
            seed=self.settings.seed,
        )

    def _tune(self, folder: Path) -> None:
        result = run_study(
            self.objective(self.search),
            self.search,
            trials=self.settings.sweep.trials,
            seed=self.settings.seed,
            storage=folder / "journal.log",
            name="constants",
            max_tied=self.settings.sweep.max_tied,
        )
        write_json(folder / "study.json", asdict(result))


class Ranker(Tuning, Extractive):
    """Scores an article's sentences from cached evidence, and takes the best three."""

    @abstractmethod
    def scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        """The scorer, and each document's number of candidates."""

    @abstractmethod
    def selector(self, split: Split, candidates: Sequence[int]) -> Selector: ...

    def scores(self, split: Split) -> np.ndarray:
        return self.scorer(split)[0](self.constants())

    def select(self, split: Split) -> Selection:
        score, candidates = self.scorer(split)
        return self.selector(split, candidates).select(score(self.constants()))

    def objective(self, search: Search) -> Objective:
        score, candidates = self.scorer("validation")
        return selection_objective(
            lambda params: score(self.constants_of(search, params)),
            self.selector("validation", candidates),
            SelectionScorer(self.data.documents("validation"), candidates),
            self.settings.sweep.metric,
        )


class TunedMethod(Method):
    """A row with `tune`. It reads, trains and is supervised by whatever any of its trials is."""

    def __init__(self, method: Method) -> None:
        """Each choice, and each end of a range, is checked now and not hours later."""
        vars(self).update(vars(method))
        self.untuned, self.uses_stas = method, method.uses_stas  # type: ignore[misc]
        ends = {key: _ends(each) for key, each in method.space.items()}
        self.first = {key: values[0] for key, values in ends.items()}
        trials = (self.first | {key: value} for key, values in ends.items() for value in values)
        self._trials = list(map(method.with_values, trials))

    @property
    def supervised(self) -> bool:
        return any(each.supervised for each in self._trials)

    def declared(self) -> dict[str, Any]:
        return self.untuned.declared()

    def reads(self) -> tuple[str, ...]:
        return (*SWEEP, *(key for each in self._trials for key in each.reads()))

    def trained_by(self) -> tuple[str, ...]:
        return tuple(key for each in self._trials for key in each.trained_by())

    @property
    def seeds(self) -> int:
        return max(each.seeds for each in self._trials)

    def splits(self) -> list[Split]:
        own = (split for each in self._trials for split in each.splits())
        return list(dict.fromkeys(["validation", *own]))

    def obstacle(self, checkpoint: Any) -> str | None:
        return self.untuned.obstacle(checkpoint)

    def description(self) -> Record:
        return self.untuned.identity() | {"trials": [each.description() for each in self._trials]}

    def label(self) -> str:
        return self.untuned.label()

    def system(self, setup: Setup) -> System:
        return Swept(self, setup)

    def for_text(self, name: str) -> TextMethod:
        return self.untuned.for_text(name)


class Swept(Tuning):
    """Each trial is a whole system, trained and tuned as any row's would be.

    Where the search reaches a training, a trial is scored early too, and a poor one is pruned.
    """

    def __init__(self, method: TunedMethod, setup: Setup) -> None:
        super().__init__(setup.data)
        self._method, self._setup = method, setup
        defaults = {key: method.untuned.default(key) for key in method.space}
        unset = [k for k, v in defaults.items() if not _may_be_tried(v, method.space[k])]
        self.search = (
            Search({}, method.space, []) if unset else search_around(defaults, method.space)
        )
        self._first = method.first
        self._retrains = any(is_among(key, method.trained_by()) for key in method.space)

    @cached_property
    def best(self) -> System:
        return self._system(self.constants())

    def settle(self, params: Mapping[str, Any]) -> None:
        """Take the best trial of a study that was run elsewhere."""
        self.best = self._system(params)

    @property
    def encoder(self) -> str | None:
        return self.best.encoder

    def cache_key(self, split: Split) -> Record:
        method, checkpoint = self._method, self._setup.checkpoint
        documents = [self.data.entry(each).fingerprint for each in method.splits()]
        if method.supervised:
            documents.append(self.data.articles.sample.supervised_entry().fingerprint)
        own = {"swept": 1, "documents": documents, "checkpoint": checkpoint and checkpoint.identity}
        return method.description() | own

    def needs_training(self) -> bool:
        return False

    def objective(self, search: Search) -> Objective:
        return self._rungs

    def recipe(self, split: Split) -> Record:
        return self.best.recipe(split)

    def networks(self) -> list[Any]:
        return self.best.networks()

    def facts(self, split: Split) -> Record:
        inner = self.best.facts(split)
        return inner | {
            "ranking": inner.get("ranking", {}) | self.constants(),
            "tuned": [*self.search.space, *inner.get("tuned", [])],
        }

    def lack(self, split: Split) -> str | None:
        return self._system(self._first).lack(split)

    def is_scored(self, split: Split) -> bool:
        return self.is_tuned() and self.best.is_scored(split)

    def scored(self, split: Split) -> Scored:
        return self.best.scored(split)

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        from experiments.training.costs import Cost, Stage

        if self.is_tuned():
            return self.best.stages(reported)
        stages = self._system(self._first).stages(self.splits_read(reported))
        trials = max(self.settings.sweep.trials, 1)
        if not self._retrains or trials == 1:
            return stages
        repeated = [each for each in stages if each.label.startswith(_OF_A_TRIAL)]

        def cost(probe: Probe) -> Cost:
            costs = [each.cost(probe) for each in repeated]
            seconds, size = sum(each.seconds for each in costs), sum(each.size for each in costs)
            return Cost((trials - 1) * seconds, (trials - 1) * size)

        label = (
            f"Sweep {self._method.row.id}, seed {self.seed}: at most {trials - 1:,} more trainings"
        )
        size: Size = "large" if any(each.network == "large" for each in repeated) else "small"
        return [*stages, Stage(label, label, False, cost, not self.data.corpus.is_sample, size)]

    def _summarize(self, split: Split) -> Summaries:
        return self.best._summarize(split)

    def _system(self, params: Mapping[str, Any], share: float | None = None) -> System:
        with at_row(self._method.row):
            method = self._method.untuned.with_values(params)
        settings = replace(method.settings, seed=self.settings.seed)
        data = self.data.for_row(settings, supervised=method.supervised)
        return method.system(replace(self._setup, data=data, share=share))

    def _rungs(self, params: Mapping[str, Any]) -> Generator[Outcome, None, None]:
        from experiments.training.base import RUNGS, Training

        metric, early = self.settings.sweep.metric, []
        try:
            for share in [*(RUNGS if self._retrains else ()), None]:
                system = self._system(params, share)
                scores, tied = system.on_validation()
                early += [each for each in system.networks() if isinstance(each, Training)]
                value = scores.mean() if metric == "mean" else scores[METRICS.index(metric)]
                yield Outcome(float(value), tied, is_final=share is None)
        except Diverged as error:
            raise TrialFailed(str(error)) from None
        finally:
            for training in early:
                training.abandon()


def _may_be_tried(default: Any, dimension: Any) -> bool:
    is_number = isinstance(default, int | float) and not isinstance(default, bool)
    return is_number or isinstance(dimension, Choices)


def _ends(dimension: Any) -> tuple[Any, ...]:
    return dimension.values if isinstance(dimension, Choices) else (dimension.low, dimension.high)
