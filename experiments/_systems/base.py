"""What every system offers, and what those with constants to tune have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from datamodules._corpora import Split
from evaluation._rouge import rouge, signature
from evaluation._selection_scorer import SelectionScorer
from experiments._data import Data
from experiments._settings import Settings
from experiments._stage import Stage
from stas_core._files import read_json, write_json
from stas_core._store import Entry
from summarizers._selection import Selection, Selector
from sweeps._objective import Objective, selection_objective
from sweeps._space import Params, Search
from sweeps._study import run_study

Record = dict[str, Any]
Scorer = Callable[[Mapping[str, Any]], np.ndarray]  # constants to [documents, max n]


@dataclass(frozen=True)
class Scored:
    picks: Sequence[list[int] | None]  # in output order; None for a text that is no extract
    tied: np.ndarray  # [documents]
    rouge: np.ndarray  # [documents, 3]


class System(ABC):
    is_seeded = True

    def __init__(self, settings: Settings, data: Data) -> None:
        self.settings, self.data = settings, data

    @abstractmethod
    def recipe(self, split: Split) -> Record:
        """All that decides the summaries, besides the documents."""

    @abstractmethod
    def _summarize(self, split: Split) -> tuple[Sequence[Sequence[str]], Record]:
        """Each document's summary, and the `picks` and `tied` of a `Scored`."""

    @property
    def seed(self) -> int | None:
        return self.settings.seed if self.is_seeded else None

    @property
    def encoder(self) -> str | None:
        """What a row's label must add, so that no stand-in passes for the published system."""
        return None

    def trainings(self) -> dict[str, Record]:
        """Each trained network that the summaries rest on, by its weights' digest."""
        return {}

    def facts(self, split: Split) -> Record:
        """What results.json says of this seed, besides its scores."""
        return {}

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        """The work that comes before tuning and scoring."""
        return []

    def lack(self, split: Split) -> str | None:
        """Why there can be no figure for this split."""
        return None

    def summaries(self, split: Split, rows: Sequence[int]) -> list[Sequence[str]]:
        documents, picks = self.data.documents(split), self.scored(split).picks
        return [[documents[row].sentences[i] for i in picks[row] or []] for row in rows]

    def is_scored(self, split: Split) -> bool:
        """Whether `scored` would only read the cache."""
        return self._scores_entry(split).is_ready()

    def scored(self, split: Split) -> Scored:
        stored = self._scores_entry(split).value(lambda: self._score(split))
        return Scored(stored["picks"], np.array(stored["tied"]), np.array(stored["rouge"]))

    def _scores_entry(self, split: Split) -> Entry:
        return self.data.store.entry(
            "scores",
            version=1,
            documents=self.data.entry(split).fingerprint,
            system=self.recipe(split),
            rouge=signature(self.settings.rouge),
        )

    def _score(self, split: Split) -> Record:
        summaries, choices = self._summarize(split)
        references = [document.references for document in self.data.documents(split)]
        return choices | {"rouge": rouge(summaries, references, self.settings.rouge).tolist()}


class Extractive(System):
    @abstractmethod
    def select(self, split: Split) -> Selection: ...

    def _summarize(self, split: Split) -> tuple[Sequence[Sequence[str]], Record]:
        selection, documents = self.select(split), self.data.documents(split)
        picks = [[i for i in row if i >= 0] for row in selection.picks.tolist()]
        summaries = [[d.sentences[i] for i in row] for d, row in zip(documents, picks, strict=True)]
        return summaries, {"picks": picks, "tied": selection.tied.tolist()}


class Tuned(Extractive):
    """Scores sentences from cached evidence, with constants that are chosen on validation."""

    search: Search

    @abstractmethod
    def basis(self, split: Split) -> Record:
        """All that decides the selection, besides the constants. Asking may train a network."""

    @abstractmethod
    def knows_basis(self) -> bool:
        """Whether `basis` can be told without training or tuning anything."""

    @abstractmethod
    def scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        """The scorer, and each document's number of candidates."""

    @abstractmethod
    def selector(self, split: Split, candidates: Sequence[int]) -> Selector: ...

    def constants_of(self, search: Search, params: Mapping[str, Any]) -> Params:
        return {**search.fixed, **params}

    def constants(self) -> Params:
        study = self.study()
        return self.constants_of(self.search, study["best"]["params"] if study else {})

    def scores(self, split: Split) -> np.ndarray:
        return self.scorer(split)[0](self.constants())

    def recipe(self, split: Split) -> Record:
        return self.basis(split) | {"constants": self.constants()}

    def facts(self, split: Split) -> Record:
        return {"ranking": self.constants(), "tuned": list(self.search.space)}

    def select(self, split: Split) -> Selection:
        score, candidates = self.scorer(split)
        return self.selector(split, candidates).select(score(self.constants()))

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

    def objective(self, search: Search) -> Objective:
        """Validation ROUGE as a function of a trial's params."""
        score, candidates = self.scorer("validation")
        return selection_objective(
            lambda params: score(self.constants_of(search, params)),
            self.selector("validation", candidates),
            SelectionScorer(self.data.documents("validation"), candidates),
            self.settings.sweep.metric,
        )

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
