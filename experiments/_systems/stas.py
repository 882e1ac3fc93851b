"""STAS, and the two controls that are made from a tuned STAS."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from datamodules.inputs import shuffled_order
from experiments._config.settings import Settings
from experiments._costs.stage import Stage
from experiments._costs.stas_stages import evidence_stages, model_stages
from experiments._data import Data
from experiments._networks.evidence import SplitEvidence
from experiments._networks.models import Model, UntrainedModel
from experiments._systems.base import Extractive, Record, Scorer
from experiments._systems.candidates import Candidates
from experiments._systems.tuning import Ranker
from summarizers.baselines import position_scores
from summarizers.selection import Selection, Selector
from summarizers.stas import PlusRanking, Ranking, departures, ranking_of
from sweeps.searches import StasSearch, stas_search
from sweeps.space import Params, Search


class Stas(Ranker):
    search: StasSearch

    def __init__(
        self, settings: Settings, data: Data, model: Model, space: dict[str, str] | None = None
    ) -> None:
        super().__init__(settings, data)
        self.model, self.search = model, search_of(settings, space)
        self.candidates = Candidates(settings, data, model.reader)

    def evidence(self, split: Split, *, shuffled: bool = False) -> SplitEvidence:
        return SplitEvidence(self.settings, self.data, self.model, split, shuffled)

    def basis(self, split: Split) -> Record:
        evidence, blocking = self.evidence(split).fingerprints, self.settings.rank.blocking
        return {"method": "stas", "evidence": evidence, "blocking": blocking}

    def knows_basis(self) -> bool:
        return self.model.is_ready()

    def constants_of(self, search: Search, params: Mapping[str, Any]) -> Params:
        assert isinstance(search, StasSearch)
        return asdict(search.ranking(params))

    def scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        stas, windows = self.evidence(split).scorer(), self.candidates.windows(split)

        def score(constants: Mapping[str, Any]) -> np.ndarray:
            return windows.join(stas.scores(ranking_of(constants)))

        return score, windows.candidates

    def selector(self, split: Split, candidates: Sequence[int]) -> Selector:
        return self.candidates.selector(split, rounded=True)

    def trainings(self) -> dict[str, Record]:
        if isinstance(self.model, UntrainedModel):
            return {}
        card = {"kind": "stas", "name": self.model.name, **self.model.card.to_json()}
        return {self.model.identity["weights"]: card}

    def facts(self, split: Split) -> Record:
        return super().facts(split) | {
            "model": self.model.identity["weights"],
            "ranking": self.constants() | {"attention": self.settings.rank.attention},
            "precision": self.evidence(split).precision,
        }

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self.evidence_stages(self.splits_read(reported))

    def evidence_stages(self, splits: Sequence[Split], *, shuffled: bool = False) -> list[Stage]:
        evidence = [self.evidence(split, shuffled=shuffled) for split in splits]
        later = [stage for each in evidence for stage in evidence_stages(self.data, each)]
        return model_stages(self.data, self.model) + later


class _FromStas(Extractive):
    def __init__(self, stas: Stas) -> None:
        super().__init__(stas.settings, stas.data)
        self._stas = stas

    def trainings(self) -> dict[str, Record]:
        return self._stas.trainings()

    def facts(self, split: Split) -> Record:
        return {"model": self._stas.model.identity["weights"]}

    def is_scored(self, split: Split) -> bool:
        return self._stas.is_tuned() and super().is_scored(split)


class PositionOnly(_FromStas):
    """Gives every article the mean score that STAS gives each position on validation."""

    def recipe(self, split: Split) -> Record:
        learned = {"method": "position only", "version": 1, "stas": self._stas.recipe("validation")}
        return learned | self._stas.candidates.identity(split)

    def select(self, split: Split) -> Selection:
        candidates = self._stas.candidates
        scores = position_scores(self._stas.scores("validation"), candidates.counts(split))
        return candidates.selector(split).select(scores)

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self._stas.stages(["validation"]) + self._stas.candidates.stages(reported)


class ShuffledStas(_FromStas):
    """The model reads the same candidates in a random order. The constants stay as tuned."""

    def recipe(self, split: Split) -> Record:
        return {
            "method": "shuffled stas",
            "evidence": self._stas.evidence(split, shuffled=True).fingerprints,
            "constants": self._stas.constants(),
            "blocking": self.settings.rank.blocking,
        }

    def select(self, split: Split) -> Selection:
        stas = self._stas
        evidence = stas.evidence(split, shuffled=True)
        scores = evidence.scorer().scores(ranking_of(stas.constants()))
        for window, n in enumerate(evidence.inputs.open_tokens().sentence_counts):
            order = shuffled_order(self.settings.data.seed, window, n)
            scores[window, order] = scores[window, :n].copy()
        # Unrounded, as a tie would fall to the sentence that came first before the shuffling.
        return stas.candidates.selector(split).select(stas.candidates.windows(split).join(scores))

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self._stas.stages([]) + self._stas.evidence_stages(reported, shuffled=True)


def _fixed_constants(settings: Settings) -> dict[str, Any]:
    values = {field.name: getattr(settings.rank, field.name) for field in fields(PlusRanking)}
    return departures({name: value for name, value in values.items() if value is not None})


def search_of(settings: Settings, custom: dict[str, str] | None = None) -> StasSearch:
    return stas_search(_fixed_constants(settings), settings.sweep.temperatures, custom or {})


def authors_ranking(settings: Settings) -> Ranking:
    """With nothing to tune on, what is not set is what the authors' released scores imply."""
    fixed = {"iterations": 2, "temperature": 1.0} | _fixed_constants(settings)
    if not fixed.keys() & {"gamma1", "gamma2"}:
        fixed["gamma1"] = 0.92
    return stas_search(fixed).ranking({})
