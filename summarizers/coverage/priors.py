"""How often each term reached a summary in the training articles. Terms are kept as hashes."""

from dataclasses import dataclass

import numpy as np
import xxhash

from evaluation.ragged import find
from summarizers.coverage.terms import Terms

# Each is summed over the articles that have the term.
COLUMNS = ("articles", "reached", "weight", "in summaries", "early mentions", "copied")
_FEWEST_ARTICLES = 2  # that must have a term for it to be known
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Priors:
    keys: np.ndarray  # [known terms], sorted
    sums: np.ndarray  # [known terms, COLUMNS]

    @classmethod
    def summed(cls, keys: np.ndarray, values: np.ndarray) -> "Priors":
        known, place = np.unique(keys, return_inverse=True)
        sums = np.column_stack([np.bincount(place, each, len(known)) for each in values.T])
        return cls(known, sums.astype(np.float32))

    def __add__(self, other: "Priors") -> "Priors":
        return self.summed(
            np.concatenate([self.keys, other.keys]), np.vstack([self.sums, other.sums])
        )

    def pruned(self) -> "Priors":
        is_known = self.sums[:, 0] >= _FEWEST_ARTICLES
        return Priors(self.keys[is_known], self.sums[is_known])

    def of(self, keys: np.ndarray, without: "Priors | None" = None) -> np.ndarray:
        """[keys, COLUMNS], as if the articles of `without` had not been counted."""
        known, place = np.unique(keys, return_inverse=True)
        sums = (
            self._of(known) if without is None else (self._of(known) - without._of(known)).clip(0)
        )
        return (sums * (sums[:, :1] >= _FEWEST_ARTICLES))[place]

    def _of(self, keys: np.ndarray) -> np.ndarray:
        place, sums = find(self.keys, keys), np.zeros((len(keys), len(COLUMNS)), np.float32)
        sums[place >= 0] = self.sums[place[place >= 0]]
        return sums


def keys_of(terms: Terms) -> np.ndarray:
    """[terms]"""
    of_stem = np.array([xxhash.xxh64_intdigest(each.encode()) for each in terms.stems], np.uint64)
    stems = of_stem[terms.stem]
    return np.concatenate([stems, stems[terms.left] * _MIX + stems[terms.right]])
