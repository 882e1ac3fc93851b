"""PageRank, for graphs of sentences and of words."""

from typing import Any

import numpy as np

_CONVERGED_BELOW = 1e-12  # L1 change in one step


def pagerank(weights: Any, damping: float = 0.85) -> np.ndarray:
    """`weights[i, j]` is the edge from i to j, in a sparse matrix or in an array [..., n, n].

    The ranks sum to 1. A node with no edge out shares its rank among all.
    """
    if not 0 <= damping < 1:
        raise ValueError(f"damping must be 0 or more and below 1, not {damping}")
    n = weights.shape[-1]
    if n == 0:
        return np.zeros(weights.shape[:-1])
    if isinstance(weights, np.ndarray):
        return _solved(weights, damping, n)
    return _iterated(weights, damping, n)


def _solved(weights: np.ndarray, damping: float, n: int) -> np.ndarray:
    totals = weights.sum(axis=-1, keepdims=True)
    moves = np.divide(weights, totals, out=np.full(weights.shape, 1 / n), where=totals > 0)
    moves *= -damping
    moves[..., range(n), range(n)] += 1
    jumps = np.full((*weights.shape[:-1], 1), (1 - damping) / n)
    return np.linalg.solve(moves.swapaxes(-1, -2), jumps)[..., 0]


def _iterated(weights: Any, damping: float, n: int) -> np.ndarray:
    totals = np.asarray(weights.sum(axis=1), np.float64).ravel()
    shares = np.divide(damping, totals, out=np.zeros(n), where=totals > 0)
    incoming, ranks, change = weights.T.tocsr(), np.full(n, 1 / n), 1.0
    while change >= _CONVERGED_BELOW:
        passed = incoming @ (ranks * shares)
        passed += (1 - passed.sum()) / n
        ranks, change = passed, np.abs(passed - ranks).sum()
    return ranks
