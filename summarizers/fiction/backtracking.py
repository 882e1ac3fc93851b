"""§5.2.2: depth-first search that leaves out whatever cannot beat the best summary so far."""

import numpy as np

from summarizers.fiction.csp import ROUNDING, Problem


def backtracking(problem: Problem, first: np.ndarray, budget: int) -> tuple[np.ndarray, bool]:
    """The best picks found, none worse than `first`, and whether the search was finished.

    The bound charges a price for each word and credits the room that is left, which can only
    favour a summary that fits. It leaves out pairs of later picks, which can only cost.
    """
    price = _word_price(problem)
    priced = problem.unary - price * problem.lengths
    order = np.argsort(-(priced + problem.pairs[first].sum(axis=0)), kind="stable")
    pairs, lengths = problem.pairs[np.ix_(order, order)], problem.lengths[order]
    best, best_value = first, problem.objective(first)

    # A node has decided on the candidates before `start`. `gains` are the priced gains of the rest.
    stack: list[tuple] = [(0, [], 0.0, problem.room, priced[order])]
    for _ in range(budget):
        if not stack:
            break
        start, picks, value, room, gains = stack.pop()
        empty = problem.slots - len(picks)
        if not empty:
            if value > best_value + ROUNDING:
                best, best_value = order[picks], value
            continue
        if value + price * room + np.sort(gains)[-empty:].sum() <= best_value + ROUNDING:
            continue
        length, shortest = lengths[start], np.sort(lengths[start + 1 :])[:empty]
        if len(shortest) == empty and shortest.sum() <= room:
            stack.append((start + 1, picks, value, room, gains[1:]))
        if length + shortest[: empty - 1].sum() <= room:
            gain, after = gains[0] + price * length, gains[1:] + pairs[start, start + 1 :]
            stack.append((start + 1, [*picks, start], value + gain, room - length, after))
    return best, not stack


def _word_price(problem: Problem) -> float:
    """The price, of those on a grid, that makes the first bound tightest. Any would be sound."""
    prices = np.append(0, np.geomspace(1e-4, 1e2, 121))
    priced = np.sort(problem.unary - prices[:, None] * problem.lengths, axis=1)
    return float(prices[np.argmin(prices * problem.room + priced[:, -problem.slots :].sum(axis=1))])
