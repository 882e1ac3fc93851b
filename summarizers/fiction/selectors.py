"""From scores to a summary of fewer words than the limit (§5), and the two baselines (§6.2)."""

from dataclasses import dataclass

import numpy as np

from stas_core import UserError
from stas_core.document import Story
from summarizers.fiction.backtracking import backtracking
from summarizers.fiction.beam import beam
from summarizers.fiction.constants import Constants
from summarizers.fiction.csp import pose
from summarizers.fiction.eligible import eligible, lengths
from summarizers.fiction.greedy import greedy
from summarizers.fiction.words import lots

SELECTORS = ("greedy", "backtracking", "beam")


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
    # Best first, and equals by lot, so that a tie never favours the opening.
    order = np.lexsort((lots(story, constants.seed, "ties"), -scores))
    order = eligible(story, order, constants)
    picks, tied = greedy(scores, story, order, constants)
    is_exact = None
    if name != "greedy":
        others = order[~np.isin(order, picks)]
        count = max(constants.candidates - len(picks), constants.spare_candidates)
        candidates = np.concatenate([picks, others[:count]])
        problem = pose(scores, story, candidates, len(picks), constants)
        if name == "beam":
            found = beam(problem, constants.beam_width)
        else:
            found, is_exact = backtracking(problem, np.arange(len(picks)), constants.node_budget)
        picks, tied = candidates[found], problem.tied(found)
    picks = np.sort(picks)
    objective = pose(scores, story, picks, len(picks), constants).objective(np.arange(len(picks)))
    return Chosen(picks.tolist(), objective, is_exact, tied)


def paragraph_first(story: Story, constants: Constants) -> list[int]:
    starts = np.array(story.paragraph_starts, dtype=int)
    return _fill(story, eligible(story, starts, constants), constants)


def random_sentences(story: Story, seed: int, constants: Constants) -> list[int]:
    order = np.argsort(lots(story, seed, "random"))
    return _fill(story, eligible(story, order, constants), constants)


def _fill(story: Story, order: np.ndarray, constants: Constants) -> list[int]:
    """Like the selectors, pass over a sentence that does not fit."""
    picks, room = [], constants.word_limit - 1
    for index, length in zip(order.tolist(), lengths(story)[order].tolist(), strict=True):
        if length <= room:
            picks.append(index)
            room -= length
    return sorted(picks)
