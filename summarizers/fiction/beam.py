"""§5.2.2: fill one slot at a time, and keep the best few partial summaries."""

import numpy as np

from summarizers.fiction.csp import Problem


def beam(problem: Problem, width: int) -> np.ndarray:
    """Orderings of one set count once, and a set that cannot be completed is never kept."""
    size, lengths = len(problem.unary), problem.lengths
    taken = np.zeros((1, size), dtype=bool)  # [beam, candidates]
    gains, value = problem.unary[None, :], np.zeros(1)
    for later in reversed(range(problem.slots)):  # the slots still empty after this one
        shortest = np.sort(np.where(taken, np.inf, lengths), axis=1)[:, : later + 1]
        needed = shortest[:, :later].sum(1, keepdims=True) + np.maximum(lengths, shortest[:, -1:])
        used = (taken * lengths).sum(1, keepdims=True)
        parents, picks = np.nonzero(~taken & (used + needed <= problem.room))
        values = value[parents] + gains[parents, picks]

        kept: dict[bytes, int] = {}
        for extension in np.argsort(-values, kind="stable"):
            members = taken[parents[extension]].copy()
            members[picks[extension]] = True
            kept.setdefault(members.tobytes(), extension)
            if len(kept) == width:
                break
        best = list(kept.values())
        parents, picks, value = parents[best], picks[best], values[best]
        taken, gains = taken[parents], gains[parents] + problem.pairs[picks]
        taken[np.arange(len(best)), picks] = True
    return np.flatnonzero(taken[0])
