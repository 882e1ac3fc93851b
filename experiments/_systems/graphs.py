"""TextRank and PacSum over any sentence similarity, and PacSum mixed with STAS."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from experiments._config.settings import Settings
from experiments._costs.stage import Stage
from experiments._data import Data
from experiments._networks.similarity import Similarity
from experiments._systems.base import Record, Scorer
from experiments._systems.candidates import Candidates
from experiments._systems.stas import Stas
from experiments._systems.tuning import Ranker
from summarizers.baselines import random_scores, with_ties_drawn
from summarizers.graphs import Graphs, combined, pacsum, textrank, tfidf_similarity
from summarizers.selection import Selector
from sweeps.searches import combination_search, pacsum_search, textrank_search

_CENTRALITIES: dict[str, Callable[..., np.ndarray]] = {"pacsum": pacsum, "textrank": textrank}
_SEARCHES = {"pacsum": pacsum_search, "textrank": textrank_search}


class GraphSystem(Ranker):
    """The best three of the first `at_most` sentences, with no blocking and ties drawn by lot.

    With no `similarity` it uses tf-idf. With `like_stas` it has STAS's candidates and blocking.
    """

    def __init__(
        self,
        settings: Settings,
        data: Data,
        method: str,
        similarity: Similarity | None,
        at_most: int | None = None,
        like_stas: Candidates | None = None,
    ) -> None:
        super().__init__(settings, data)
        self._method, self._similarity = method, similarity
        self._like_stas = like_stas
        self._at_most = None if like_stas else at_most
        self.search = _SEARCHES[method]()

    @property
    def encoder(self) -> str | None:
        return self._similarity.encoder if self._similarity else None

    def basis(self, split: Split) -> Record:
        similarity = self._similarity.identity(split) if self._similarity else {"tf-idf": 1}
        return {
            "method": self._method,
            "version": 1,
            "documents": self.data.entry(split).fingerprint,
            "similarity": similarity,
            "at_most": self._at_most,
            "like_stas": self._like_stas and self._like_stas.identity(split),
            "seed": self.seed,
        }

    def knows_basis(self) -> bool:
        return self._similarity is None or self._similarity.is_ready("validation")

    def scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        graphs = self._graphs(split)
        lots = random_scores(self.data.documents(split), graphs.candidates, self.settings.seed)
        return lambda values: with_ties_drawn(self._apply(graphs, values), lots), graphs.candidates

    def scores(self, split: Split) -> np.ndarray:
        """The centralities themselves, where `scorer` gives only their order."""
        return self._apply(self._graphs(split), self.constants())

    def selector(self, split: Split, candidates: Sequence[int]) -> Selector:
        if self._like_stas:
            return self._like_stas.selector(split)
        documents = list(self.data.documents(split))
        return Selector(documents, candidates, blocking=False, by_score=True)

    def trainings(self) -> dict[str, Record]:
        if self._similarity is None:
            return {}
        facts = self._similarity.describe()
        return {facts["weights"]: {"kind": "similarity", "name": self.encoder, **facts}}

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        splits = self.splits_read(reported)
        own = self._similarity.stages(splits) if self._similarity else []
        return own + (self._like_stas.stages(splits) if self._like_stas else [])

    def _apply(self, graphs: Graphs, constants: Mapping[str, Any]) -> np.ndarray:
        return graphs.scores(partial(_CENTRALITIES[self._method], **constants))

    def _graphs(self, split: Split) -> Graphs:
        matrices: Iterable[np.ndarray]
        if self._similarity is None:
            matrices = (tfidf_similarity(d.sentences) for d in self.data.documents(split))
        else:
            matrices = self._similarity.matrices(split)
        if self._like_stas:
            counts = self._like_stas.counts(split)
            matrices = (m[:n, :n] for m, n in zip(matrices, counts, strict=True))
        return Graphs(matrices, self._at_most)


class Combination(Ranker):
    """Each part keeps the constants tuned for it alone. Only the weight between them is tuned."""

    def __init__(self, stas: Stas, pacsum: GraphSystem) -> None:
        super().__init__(stas.settings, stas.data)
        self._stas, self._pacsum, self.search = stas, pacsum, combination_search()

    @property
    def seed(self) -> int | None:
        return self._pacsum.seed

    @property
    def encoder(self) -> str | None:
        return self._pacsum.encoder

    def basis(self, split: Split) -> Record:
        parts = [self._stas.recipe(split), self._pacsum.recipe(split)]
        return {"method": "combination", "version": 1, "parts": parts}

    def knows_basis(self) -> bool:
        return self._stas.is_tuned() and self._pacsum.is_tuned()

    def scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        parts = self._stas.scores(split), self._pacsum.scores(split)
        return lambda constants: combined(*parts, **constants), self._stas.candidates.counts(split)

    def selector(self, split: Split, candidates: Sequence[int]) -> Selector:
        return self._stas.candidates.selector(split, by_score=True)

    def trainings(self) -> dict[str, Record]:
        return self._stas.trainings() | self._pacsum.trainings()

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        splits = self.splits_read(reported)
        return self._stas.stages(splits) + self._pacsum.stages(splits)
