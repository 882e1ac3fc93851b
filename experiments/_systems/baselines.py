"""The systems with nothing to train or tune."""

from collections.abc import Sequence

import numpy as np

from datamodules.corpora.corpus import Split
from evaluation.oracle import oracle
from experiments._config.settings import Settings
from experiments._costs.stage import Stage
from experiments._data import Data
from experiments._systems.base import Extractive, Record
from experiments._systems.candidates import Candidates
from summarizers.baselines import lead, random_scores
from summarizers.selection import Selection

_SENTENCES = 3


class Lead(Extractive):
    is_seeded = False

    def recipe(self, split: Split) -> Record:
        return {"method": "lead"}

    def select(self, split: Split) -> Selection:
        return lead(self.data.documents(split), _SENTENCES)


class Oracle(Extractive):
    is_seeded = False

    def recipe(self, split: Split) -> Record:
        return {"method": "oracle", "version": 1}

    def select(self, split: Split) -> Selection:
        picks = oracle(self.data.documents(split), _SENTENCES)
        padded = np.array([own + [-1] * (_SENTENCES - len(own)) for own in picks])
        return Selection(padded, np.zeros(len(picks), bool))


class _AmongCandidates(Extractive):
    """With STAS's candidates and blocking."""

    def __init__(self, settings: Settings, data: Data, candidates: Candidates) -> None:
        super().__init__(settings, data)
        self._candidates = candidates

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self._candidates.stages(reported)


class Random(_AmongCandidates):
    def recipe(self, split: Split) -> Record:
        return {"method": "random", "seed": self.seed} | self._candidates.identity(split)

    def select(self, split: Split) -> Selection:
        documents, counts = self.data.documents(split), self._candidates.counts(split)
        scores = random_scores(documents, counts, self.settings.seed)
        return self._candidates.selector(split).select(scores)


class BlockedLead(_AmongCandidates):
    is_seeded = False

    def recipe(self, split: Split) -> Record:
        return {"method": "blocked lead"} | self._candidates.identity(split)

    def select(self, split: Split) -> Selection:
        counts = self._candidates.counts(split)
        scores = np.tile(-np.arange(max(counts)), (len(counts), 1))
        return self._candidates.selector(split).select(scores)
