"""What gives a story's sentences their scores: one of the paper's scorers, or STAS."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from experiments._costs.stage import Stage
from experiments._fiction.shelf import Shelf
from experiments._systems.base import Record, Scorer
from experiments._systems.stas import Stas, authors_ranking
from summarizers.fiction.constants import USES, Constants, Fitted
from summarizers.fiction.scorers import SCORERS, fit, score
from sweeps.searches import dimensions
from sweeps.space import Dimension, Params


class StoryScorer(ABC):
    """`values` always hold every one of `defaults`, and perhaps a selector's constants too."""

    defaults: Params
    space: dict[str, Dimension]  # what may be tuned

    @abstractmethod
    def basis(self, split: Split) -> Record:
        """All that decides the scores, besides the stories and the values."""

    @abstractmethod
    def scores(self, split: Split, values: Mapping[str, Any], *, keep: bool) -> list[np.ndarray]:
        """With `keep`, a model that has to be fitted is saved."""

    def knows_basis(self) -> bool:
        return True

    def trainings(self) -> dict[str, Record]:
        return {}

    def stages(self, splits: Sequence[Split]) -> list[Stage]:
        return []


class PapersScorer(StoryScorer):
    def __init__(self, name: str, shelf: Shelf, constants: Constants) -> None:
        self._name, self._shelf, self._constants = name, shelf, constants
        self.defaults = {key: getattr(constants, key) for key in USES[name]}
        self.space = dimensions(name, constants)

    def basis(self, split: Split) -> Record:
        learns = SCORERS[self._name].fit is not None
        return {
            "scorer": self._name,
            "version": 1,
            "english": self._shelf.english_entry.fingerprint,
            "learned from": self._shelf.entry("train").fingerprint if learns else None,
        }

    def fitted(self, values: Mapping[str, Any], *, keep: bool = True) -> Fitted:
        if SCORERS[self._name].fit is None:
            return None
        shelf, own = self._shelf, {key: values[key] for key in self.defaults}

        def learn() -> Fitted:
            constants = replace(self._constants, **own)
            return fit(self._name, shelf.stories("train"), shelf.english, constants)

        entry = shelf.store.entry("fitted", constants=own, **self.basis("train"))
        return entry.value(learn) if keep else learn()

    def scores(self, split: Split, values: Mapping[str, Any], *, keep: bool) -> list[np.ndarray]:
        fitted, constants = self.fitted(values, keep=keep), replace(self._constants, **values)
        shelf = self._shelf
        return [
            score(self._name, fitted, s, shelf.english, constants) for s in shelf.stories(split)
        ]


class StasOverWindows(StoryScorer):
    def __init__(self, stas: Stas) -> None:
        self._stas = stas
        self._scorers: dict[Split, tuple[Scorer, list[int]]] = {}
        self.defaults = asdict(authors_ranking(stas.settings))
        self.space = stas.search.space
        if "gamma1" in self.space:
            del self.defaults["gamma2"]  # which is 1 − gamma1

    def basis(self, split: Split) -> Record:
        return {"scorer": "stas", "evidence": self._stas.evidence(split).fingerprints}

    def scores(self, split: Split, values: Mapping[str, Any], *, keep: bool) -> list[np.ndarray]:
        if split not in self._scorers:
            self._scorers[split] = self._stas.scorer(split)
        scorer, lengths = self._scorers[split]
        own = {key: values[key] for key in self.defaults}
        padded = scorer(self._stas.constants_of(self._stas.search, own))
        return [row[:n] for row, n in zip(padded, lengths, strict=True)]

    def knows_basis(self) -> bool:
        return self._stas.knows_basis()

    def trainings(self) -> dict[str, Record]:
        return self._stas.trainings()

    def stages(self, splits: Sequence[Split]) -> list[Stage]:
        return self._stas.evidence_stages(splits)
