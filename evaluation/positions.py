"""Where in their documents a system's picks lie."""

from collections.abc import Sequence

import numpy as np

POSITIONS = 12


def position_counts(picks: Sequence[Sequence[int]]) -> np.ndarray:
    """[documents, POSITIONS]: 1 where a sentence was picked. Later picks are left out."""
    counts = np.zeros((len(picks), POSITIONS))
    for row, own in enumerate(picks):
        counts[row, [i for i in own if i < POSITIONS]] = 1
    return counts


def shares(counts: np.ndarray) -> np.ndarray:
    """Along the last axis. With no picks at all, every share is 0."""
    totals = counts.sum(-1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def kl_divergence(counts: np.ndarray, oracle_counts: np.ndarray) -> np.ndarray:
    """KL(system ‖ oracle) in nats, from the numbers of picks along the last axis.

    A position that the system never picks adds nothing, as 0 · log 0 = 0. One that the oracle never
    picks counts as half a pick, which keeps the result finite on a few documents.
    """
    p, q = shares(counts), shares(np.maximum(oracle_counts, 0.5))
    return (p * np.log(np.where(p > 0, p, 1) / q)).sum(-1)
