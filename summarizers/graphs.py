"""Many documents' sentence similarities, scored a batch at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from stas_core import RunError


class Graphs:
    """Keeps each document's first `at_most` sentences, which are then its candidates."""

    def __init__(self, similarities: Iterable[np.ndarray], at_most: int | None = None) -> None:
        self.candidates: list[int] = []
        by_size = defaultdict(list)
        for row, matrix in enumerate(similarities):
            kept = np.array(matrix[:at_most, :at_most], np.float64)
            if not np.isfinite(kept).all():
                raise RunError(f"The similarities of document {row + 1} are not all finite.")
            self.candidates.append(len(kept))
            by_size[len(kept)].append((row, kept))
        self._groups = [
            (np.array([row for row, _ in members]), np.stack([kept for _, kept in members]))
            for size, members in by_size.items()
            if size
        ]

    def scores(self, method: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """[documents, max n], padded with NaN. `method` takes [B, n, n] to [B, n]."""
        scores = np.full((len(self.candidates), max(self.candidates, default=0)), np.nan)
        for rows, matrices in self._groups:
            scores[rows, : matrices.shape[-1]] = method(matrices)
        return scores
