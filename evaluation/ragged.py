"""Rows of unequal length in one flat array, so that NumPy can work on all of them at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np


@dataclass(frozen=True, slots=True)
class Ragged:
    values: np.ndarray
    starts: np.ndarray  # [rows]
    lengths: np.ndarray  # [rows]

    @classmethod
    def packed(cls, values: np.ndarray, lengths: np.ndarray) -> "Ragged":
        """Rows that follow one another in `values`."""
        return cls(values, starts_of(lengths), lengths)

    def subset(self, rows: np.ndarray) -> "Ragged":
        return Ragged(self.values, self.starts[rows], self.lengths[rows])

    def joined(self, rows: np.ndarray) -> np.ndarray:
        """The values of these rows, end to end."""
        return self.values.take(ranges(self.starts[rows], self.lengths[rows]))


def starts_of(lengths: np.ndarray) -> np.ndarray:
    return np.cumsum(lengths) - lengths


def owners(lengths: np.ndarray) -> np.ndarray:
    """The row of each value of packed rows: [2, 0, 1] gives [0, 0, 2]."""
    return np.repeat(np.arange(len(lengths)), lengths)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each row, end to end."""
    indices = np.repeat(starts - starts_of(lengths), lengths)
    indices += np.arange(len(indices))
    return indices


def places_within(lengths: np.ndarray) -> np.ndarray:
    """The place of each value in its packed row: [2, 3] gives [0, 1, 0, 1, 2]."""
    return ranges(np.zeros_like(lengths), lengths)


def row_sums(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The sum of each packed row of whole numbers. An empty row gives 0."""
    sums = np.zeros(len(lengths), np.int64)
    filled = lengths > 0
    sums[filled] = np.add.reduceat(values, starts_of(lengths)[filled])
    return sums


def find(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The index of each key in `sorted_keys`, or -1."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    indices = np.searchsorted(sorted_keys, keys)
    indices[sorted_keys.take(indices, mode="clip") != keys] = -1
    return indices


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One sortable number for each pair of numbers in [0, 2³¹)."""
    return first.astype(np.int64, copy=False) << 32 | second


def blocks(costs: np.ndarray, budget: int) -> Iterator[slice]:
    """Cut items into runs, each of which costs at most the budget plus its last item."""
    firsts = np.flatnonzero(np.diff(starts_of(costs) // budget, prepend=-1))
    return (slice(*bounds) for bounds in pairwise([*firsts.tolist(), len(costs)]))
