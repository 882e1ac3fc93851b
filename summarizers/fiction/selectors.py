"""From scores to a summary of fewer words than the limit (§5), and the two baselines (§6.2)."""

from dataclasses import dataclass

import numpy as np

from stas_core import UserError
from stas_core.document import Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.words import (
    RIGHT_ANGLE,
    angles,
    directions,
    has_words,
    is_word,
    per_story,
    random_draws,
)

SELECTORS = ("greedy", "backtracking", "beam")
_GAIN_ROUNDING = 1e-12  # log gains this close are equal
_ROUNDING = 1e-9  # objectives this close are equal


@dataclass(frozen=True)
class Chosen:
    picks: list[int]  # in story order
    objective: float  # the log of §5.2's product; comparable between selectors, not between scorers
    is_exact: bool | None  # whether backtracking proved its picks the best among the candidates
    tied: float  # the share of picks that a sentence left out would have matched


def select(name: str, scores: np.ndarray, story: Story, constants: Constants) -> Chosen:
    if name not in SELECTORS:
        raise UserError(f"unknown selector '{name}'. Give one of {', '.join(SELECTORS)}.")
    scores = np.asarray(scores, dtype=float)
    if scores.shape != (len(story.tagged),) or not np.all(np.isfinite(scores) & (scores >= 0)):
        raise UserError(
            f"the scores do not suit story '{story.document.id}'. Give a finite score of 0 or "
            f"more for each of its {len(story.tagged)} sentences."
        )
    # Best first, and equals at random, so that a tie never favours the opening.
    order = np.lexsort((random_draws(story, constants.seed, "ties"), -scores))
    order = _eligible(story, order, constants)
    picks, tied = _greedy(scores, story, order, constants)
    is_exact = None
    if name != "greedy":
        others = order[~np.isin(order, picks)]
        count = max(constants.candidates - len(picks), constants.spare_candidates)
        candidates = np.concatenate([picks, others[:count]])
        problem = _pose(scores, story, candidates, len(picks), constants)
        if name == "beam":
            found = _beam(problem, constants.beam_width)
        else:
            found, is_exact = _backtracking(problem, np.arange(len(picks)), constants.node_budget)
        picks, tied = candidates[found], problem.tied(found)
    picks = np.sort(picks)
    objective = _pose(scores, story, picks, len(picks), constants).objective(np.arange(len(picks)))
    return Chosen(picks.tolist(), objective, is_exact, tied)


def paragraph_first(story: Story, constants: Constants) -> list[int]:
    starts = np.array(story.paragraph_starts, dtype=int)
    return _fill(story, _eligible(story, starts, constants), constants)


def random_sentences(story: Story, seed: int, constants: Constants) -> list[int]:
    order = np.argsort(random_draws(story, seed, "random"))
    return _fill(story, _eligible(story, order, constants), constants)


def _fill(story: Story, order: np.ndarray, constants: Constants) -> list[int]:
    """Like the selectors, pass over a sentence that does not fit."""
    picks, room = [], constants.word_limit - 1
    for index, length in zip(order.tolist(), _lengths(story)[order].tolist(), strict=True):
        if length <= room:
            picks.append(index)
            room -= length
    return sorted(picks)


@per_story
def _lengths(story: Story) -> np.ndarray:
    """In whitespace words, as the limit counts them."""
    return np.array([len(sentence.split()) for sentence in story.document.sentences], dtype=int)


def _eligible(story: Story, order: np.ndarray, constants: Constants) -> np.ndarray:
    """Those of `order` that have a word and fit on their own, and the first copy of each."""
    worded, size = has_words(story), _lengths(story)
    if not worded.any():
        raise UserError(f"story '{story.document.id}' has no sentence with a word. Check its text.")
    if size[worded].min() >= constants.word_limit:
        raise UserError(
            f"story '{story.document.id}' has no sentence under the limit of "
            f"{constants.word_limit} words: the shortest has {size[worded].min()}. Raise "
            "fiction.word_limit."
        )
    order = order[(worded & (size < constants.word_limit))[order]]
    if constants.repeats:
        return order
    return order[np.sort(np.unique(_wordings(story)[order], return_index=True)[1])]


@per_story
def _wordings(story: Story) -> np.ndarray:
    """One number for sentences that differ in nothing but case and punctuation."""
    numbers: dict[tuple[str, ...], int] = {}
    wordings = (tuple(t.text.lower() for t in each if is_word(t.text)) for each in story.tagged)
    return np.array([numbers.setdefault(wording, len(numbers)) for wording in wordings])


def _greedy(
    scores: np.ndarray, story: Story, order: np.ndarray, constants: Constants
) -> tuple[np.ndarray, float]:
    """§5.1: take the sentence with the best score / redundancy / length, until no more fit.

    Returns the picks, and the share of them whose gain equalled that of a sentence left out.
    Ties go to the earliest in `order`. Sentences that score 0 all have a gain of 0. They fill
    what room is left, by the other two factors, as they would if their score were tiny.
    """
    units, size = directions(story, constants.terms)[order], _lengths(story)[order]
    is_scored = scores[order] > 0
    merit = np.log(np.where(is_scored, scores[order], 1)) - constants.length_exponent * np.log(size)
    redundancy = np.full(len(order), float(constants.redundancy_smoothing))
    is_left, room = np.ones(len(order), dtype=bool), constants.word_limit - 1
    rivals = []
    while (fits := is_left & (size <= room)).any():
        scored = fits & is_scored
        (field,) = (scored if scored.any() else fits).nonzero()
        gain = merit[field] - constants.redundancy_exponent * np.log(redundancy[field])
        best = field[gain >= gain.max() - _GAIN_ROUNDING]
        pick = best[0]
        rivals.append(best if is_scored[pick] else field)
        is_left[pick], room = False, room - size[pick]

        row, direction = slice(*units.indptr[pick : pick + 2]), np.zeros(units.shape[1])
        direction[units.indices[row]] = units.data[row]
        cosines = units @ direction
        is_angular = constants.similarity == "angular"
        redundancy += 1 - angles(cosines) / RIGHT_ANGLE if is_angular else cosines
    return order[~is_left], float(np.mean([is_left[each].any() for each in rivals]))


@dataclass(frozen=True)
class _Problem:
    """§5.2: fill m slots with distinct sentences, for the best product of potentials, in logs."""

    unary: np.ndarray  # [candidates] log(score + ε)
    pairs: np.ndarray  # [candidates, candidates] log(angle / 90°), at most 0; 0 on the diagonal
    lengths: np.ndarray
    slots: int
    room: int  # the most words allowed

    def objective(self, picks: np.ndarray) -> float:
        return float(self.unary[picks].sum() + self.pairs[np.ix_(picks, picks)].sum() / 2)

    def tied(self, picks: np.ndarray) -> float:
        """The share of picks that another candidate could replace for the same objective."""
        others = np.setdiff1d(np.arange(len(self.unary)), picks)
        worth = self.unary + self.pairs[picks].sum(axis=0)
        change = worth[others] - self.pairs[np.ix_(picks, others)] - worth[picks, None]
        slack = self.room - self.lengths[picks].sum()
        fits = self.lengths[others] - self.lengths[picks, None] <= slack
        return float((fits & (np.abs(change) <= _ROUNDING)).any(axis=1).mean())


def _pose(
    scores: np.ndarray, story: Story, candidates: np.ndarray, slots: int, constants: Constants
) -> _Problem:
    units = directions(story, constants.terms)[candidates]
    between = np.maximum(angles((units @ units.T).toarray()), constants.csp_min_angle)
    pairs = np.log(between / RIGHT_ANGLE)
    np.fill_diagonal(pairs, 0)
    unary = np.log(scores[candidates] + constants.csp_epsilon)
    return _Problem(unary, pairs, _lengths(story)[candidates], slots, constants.word_limit - 1)


def _backtracking(problem: _Problem, first: np.ndarray, budget: int) -> tuple[np.ndarray, bool]:
    """§5.2.2: depth-first search that leaves out whatever cannot beat the best summary so far.

    Returns the best picks found, none worse than `first`, and whether the search was finished.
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
            if value > best_value + _ROUNDING:
                best, best_value = order[picks], value
            continue
        if value + price * room + np.sort(gains)[-empty:].sum() <= best_value + _ROUNDING:
            continue
        length, shortest = lengths[start], np.sort(lengths[start + 1 :])[:empty]
        if len(shortest) == empty and shortest.sum() <= room:
            stack.append((start + 1, picks, value, room, gains[1:]))
        if length + shortest[: empty - 1].sum() <= room:
            gain, after = gains[0] + price * length, gains[1:] + pairs[start, start + 1 :]
            stack.append((start + 1, [*picks, start], value + gain, room - length, after))
    return best, not stack


def _word_price(problem: _Problem) -> float:
    """The price, of those on a grid, that makes the first bound tightest. Any would be sound."""
    prices = np.append(0, np.geomspace(1e-4, 1e2, 121))
    priced = np.sort(problem.unary - prices[:, None] * problem.lengths, axis=1)
    return float(prices[np.argmin(prices * problem.room + priced[:, -problem.slots :].sum(axis=1))])


def _beam(problem: _Problem, width: int) -> np.ndarray:
    """§5.2.2: fill one slot at a time, and keep the best few partial summaries.

    Orderings of one set count once, and a set that cannot be completed is never kept.
    """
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
