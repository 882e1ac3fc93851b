"""What the systems with constants to tune have in common."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from evaluation.scoring import SelectionScorer, signature
from experiments._data import Data
from experiments._systems.base import D, Extractive, Record, Scorer, System
from stas_core.files import read_json, write_json
from stas_core.store import Entry
from summarizers.selection import Selection, Selector
from sweeps.objective import Objective, selection_objective
from sweeps.space import Params, Search
from sweeps.study import run_study


class Tuning(System[D]):
    """Its constants are chosen on validation, and then kept for every split."""

    search: Search

    @abstractmethod
    def basis(self, split: Split) -> Record:
        """All that decides the selection, besides the constants. Asking may train a network."""

    @abstractmethod
    def knows_basis(self) -> bool:
        """Whether `basis` can be told without training or tuning anything."""

    @abstractmethod
    def objective(self, search: Search) -> Objective:
        """Validation ROUGE as a function of a trial's params."""

    def constants_of(self, search: Search, params: Mapping[str, Any]) -> Params:
        return {**search.fixed, **params}

    def constants(self) -> Params:
        study = self.study()
        return self.constants_of(self.search, study["best"]["params"] if study else {})

    def recipe(self, split: Split) -> Record:
        return self.basis(split) | {"constants": self.constants()}

    def facts(self, split: Split) -> Record:
        return {"ranking": self.constants(), "tuned": list(self.search.space)}

    def is_tuned(self) -> bool:
        return self.knows_basis() and (not self.search.space or self._study_entry().is_ready())

    def is_scored(self, split: Split) -> bool:
        return self.is_tuned() and super().is_scored(split)

    def splits_read(self, reported: Sequence[Split]) -> list[Split]:
        tuning: list[Split] = ["validation"] if self.search.space else []
        return list(dict.fromkeys([*tuning, *reported]))

    def objective_identity(self) -> Record:
        measure = {"metric": self.settings.sweep.metric, "rouge": signature("exact")}
        return self.basis("validation") | measure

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


class Ranker(Tuning[Data], Extractive):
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
