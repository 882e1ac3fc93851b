"""§5.2: fill m slots with distinct sentences, for the best product of potentials, in logs."""

from dataclasses import dataclass

import numpy as np

from stas_core.document import Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.eligible import lengths
from summarizers.fiction.tfidf import RIGHT_ANGLE, angles, directions

ROUNDING = 1e-9  # objectives this close are equal


@dataclass(frozen=True)
class Problem:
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
        return float((fits & (np.abs(change) <= ROUNDING)).any(axis=1).mean())


def pose(
    scores: np.ndarray, story: Story, candidates: np.ndarray, slots: int, constants: Constants
) -> Problem:
    units = directions(story, constants.terms)[candidates]
    between = np.maximum(angles((units @ units.T).toarray()), constants.csp_min_angle)
    pairs = np.log(between / RIGHT_ANGLE)
    np.fill_diagonal(pairs, 0)
    unary = np.log(scores[candidates] + constants.csp_epsilon)
    return Problem(unary, pairs, lengths(story)[candidates], slots, constants.word_limit - 1)
