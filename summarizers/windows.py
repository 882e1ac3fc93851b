"""Scores of a long document that was read in consecutive windows."""

import numpy as np

from evaluation.ragged import owners


class Windows:
    """`counts[d]` is document d's number of windows, and `sizes[w]` window w's of sentences."""

    def __init__(self, counts: np.ndarray, sizes: np.ndarray) -> None:
        self._sizes = sizes
        self._owner = owners(counts)  # [windows]
        self.candidates: list[int] = np.bincount(self._owner, sizes).astype(int).tolist()

    def join(self, scores: np.ndarray) -> np.ndarray:
        """[windows, max n] to [documents, max candidates], padded with NaN.

        Each window's scores sum to 1, so they are weighted by its share of the sentences.
        """
        if len(self._sizes) == len(self.candidates):
            return scores
        totals = np.array(self.candidates)
        weighted = scores * (self._sizes / totals[self._owner])[:, None]
        joined = np.full((len(totals), totals.max()), np.nan)
        joined[_leading(totals, joined)] = weighted[_leading(self._sizes, weighted)]
        return joined


def _leading(lengths: np.ndarray, padded: np.ndarray) -> np.ndarray:
    return np.arange(padded.shape[1]) < lengths[:, None]
