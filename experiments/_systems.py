"""What stands behind a table's row for one seed: it tunes, selects and is scored, all cached."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from datamodules._corpora import Split
from datamodules._inputs import ModelInputs
from datamodules._subwords import Reader
from evaluation._rouge import rouge, signature
from evaluation._selection_scorer import SelectionScorer
from experiments._data import Data
from experiments._evidence import SplitEvidence
from experiments._models import Model
from experiments._settings import Settings
from stas_core._files import read_json, write_json
from stas_core._store import Entry
from summarizers._baselines import lead, random_scores
from summarizers._selection import Selection, Selector
from summarizers._stas import Ranking, StasScorer
from summarizers._windows import Windows
from sweeps._objective import Objective, selection_objective
from sweeps._space import Search, stas_search
from sweeps._study import run_study

_RANKING_FIELDS = ("gamma1", "gamma2", "iterations", "temperature", "direction", "prior")


@dataclass(frozen=True)
class Scored:
    picks: list[list[int]]  # in output order
    tied: np.ndarray  # [documents]
    rouge: np.ndarray  # [documents, 3]


class System(ABC):
    def __init__(self, settings: Settings, data: Data) -> None:
        self.settings, self.data = settings, data

    @abstractmethod
    def recipe(self, split: Split) -> dict[str, Any]:
        """All that decides the selection, besides the documents."""

    @abstractmethod
    def select(self, split: Split) -> Selection: ...

    def scores_entry(self, split: Split) -> Entry:
        return self.data.store.entry(
            "scores",
            version=1,
            documents=self.data.entry(split).fingerprint,
            system=self.recipe(split),
            rouge=signature(self.settings.rouge),
        )

    def is_scored(self, split: Split) -> bool:
        """Whether `scored` would only read the cache."""
        return self.scores_entry(split).is_ready()

    def scored(self, split: Split) -> Scored:
        stored = self.scores_entry(split).value(lambda: self._score(split))
        return Scored(stored["picks"], np.array(stored["tied"]), np.array(stored["rouge"]))

    def _score(self, split: Split) -> dict[str, Any]:
        selection, documents = self.select(split), list(self.data.documents(split))
        picks = [[i for i in row if i >= 0] for row in selection.picks.tolist()]
        summaries = [[d.sentences[i] for i in row] for d, row in zip(documents, picks, strict=True)]
        scores = rouge(summaries, [d.references for d in documents], self.settings.rouge)
        return {"picks": picks, "tied": selection.tied.tolist(), "rouge": scores.tolist()}

    def _selector(self, split: Split, windows: Windows) -> Selector:
        return Selector(
            list(self.data.documents(split)),
            windows.candidates,
            blocking=self.settings.rank.blocking,
            # The authors round to five decimals, which would tie a long text's small scores.
            decimals=5 if self.settings.long == "truncate" else None,
        )


class Lead(System):
    def recipe(self, split: Split) -> dict[str, Any]:
        return {"method": "lead"}

    def select(self, split: Split) -> Selection:
        return lead(self.data.documents(split))


class Random(System):
    """Chance among STAS's own candidates, with its blocking."""

    def __init__(self, settings: Settings, data: Data, reader: Reader) -> None:
        super().__init__(settings, data)
        self.reader = reader

    def inputs(self, split: Split) -> ModelInputs:
        return self.data.inputs(split, self.reader, whole=self.settings.long == "windows")

    def recipe(self, split: Split) -> dict[str, Any]:
        return {
            "method": "random",
            "candidates": self.inputs(split).tokens.fingerprint,
            "blocking": self.settings.rank.blocking,
            "seed": self.settings.seed,
        }

    def select(self, split: Split) -> Selection:
        windows = _windows(self.inputs(split))
        scores = random_scores(self.data.documents(split), windows.candidates, self.settings.seed)
        return self._selector(split, windows).select(scores)


class Stas(System):
    def __init__(self, settings: Settings, data: Data, model: Model) -> None:
        super().__init__(settings, data)
        self.model, self.search = model, search_of(settings)

    def evidence(self, split: Split) -> SplitEvidence:
        return SplitEvidence(self.settings, self.data, self.model, split)

    def objective_identity(self) -> dict[str, Any]:
        return {
            "evidence": self.evidence("validation").fingerprints,
            "blocking": self.settings.rank.blocking,
            "metric": self.settings.sweep.metric,
            "rouge": signature("exact"),
        }

    def objective(self, search: Search) -> Objective:
        """Validation ROUGE as a function of a trial's params."""
        score, windows = self._scorer("validation")
        return selection_objective(
            lambda params: score(search.ranking(params)),
            self._selector("validation", windows),
            SelectionScorer(self.data.documents("validation"), windows.candidates),
            self.settings.sweep.metric,
        )

    def study_entry(self) -> Entry:
        return self.data.store.entry(
            "study",
            version=1,
            objective=self.objective_identity(),
            search=self.search.identity(),
            trials=self.settings.sweep.trials,
            max_tied=self.settings.sweep.max_tied,
            seed=self.settings.seed,
        )

    def is_scored(self, split: Split) -> bool:
        is_tuned = self.model.is_ready() and (
            not self.search.space or self.study_entry().is_ready()
        )
        return is_tuned and super().is_scored(split)

    def study(self) -> dict[str, Any] | None:
        """The best trial and all the trials, or None if nothing is left to tune."""
        if not self.search.space:
            return None
        return read_json(self.study_entry().ensure(self._tune, resumable=True) / "study.json")

    def ranking(self) -> Ranking:
        study = self.study()
        return self.search.ranking(study["best"]["params"] if study else {})

    def recipe(self, split: Split) -> dict[str, Any]:
        return {
            "method": "stas",
            "evidence": self.evidence(split).fingerprints,
            "ranking": asdict(self.ranking()),
            "blocking": self.settings.rank.blocking,
        }

    def select(self, split: Split) -> Selection:
        score, windows = self._scorer(split)
        return self._selector(split, windows).select(score(self.ranking()))

    def _scorer(self, split: Split) -> tuple[Callable[[Ranking], np.ndarray], Windows]:
        evidence = self.evidence(split)
        scorer, windows = StasScorer(evidence.open()), _windows(evidence.inputs)
        return lambda ranking: windows.join(scorer.scores(ranking)), windows

    def _tune(self, folder: Path) -> None:
        result = run_study(
            self.objective(self.search),
            self.search,
            trials=self.settings.sweep.trials,
            seed=self.settings.seed,
            storage=folder / "journal.log",
            name="stas",
            max_tied=self.settings.sweep.max_tied,
        )
        write_json(folder / "study.json", asdict(result))


def fixed_constants(settings: Settings) -> dict[str, Any]:
    values = {name: getattr(settings.rank, name) for name in _RANKING_FIELDS}
    return {name: value for name, value in values.items() if value is not None}


def search_of(settings: Settings, custom: dict[str, str] | None = None) -> Search:
    return stas_search(fixed_constants(settings), settings.sweep.temperatures, custom or {})


def _windows(inputs: ModelInputs) -> Windows:
    tokens = inputs.open_tokens()
    return Windows(tokens.window_counts, tokens.sentence_counts)
