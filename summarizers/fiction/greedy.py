"""§5.1: take the sentence with the best score / redundancy / length, until no more fit."""

import numpy as np

from stas_core.document import Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.eligible import lengths
from summarizers.fiction.tfidf import RIGHT_ANGLE, angles, directions

_ROUNDING = 1e-12  # log gains this close are equal


def greedy(
    scores: np.ndarray, story: Story, order: np.ndarray, constants: Constants
) -> tuple[np.ndarray, float]:
    """The picks, and the share of them whose gain equalled that of a sentence left out.

    Ties go to the earliest in `order`. Sentences that score 0 all have a gain of 0. They fill
    what room is left, by the other two factors, as they would if their score were tiny.
    """
    units, size = directions(story, constants.terms)[order], lengths(story)[order]
    is_scored = scores[order] > 0
    merit = np.log(np.where(is_scored, scores[order], 1)) - constants.length_exponent * np.log(size)
    redundancy = np.full(len(order), float(constants.redundancy_smoothing))
    is_left, room = np.ones(len(order), dtype=bool), constants.word_limit - 1
    rivals = []
    while (fits := is_left & (size <= room)).any():
        scored = fits & is_scored
        (field,) = (scored if scored.any() else fits).nonzero()
        gain = merit[field] - constants.redundancy_exponent * np.log(redundancy[field])
        best = field[gain >= gain.max() - _ROUNDING]
        pick = best[0]
        rivals.append(best if is_scored[pick] else field)
        is_left[pick], room = False, room - size[pick]

        row, direction = slice(*units.indptr[pick : pick + 2]), np.zeros(units.shape[1])
        direction[units.indices[row]] = units.data[row]
        cosines = units @ direction
        is_angular = constants.similarity == "angular"
        redundancy += 1 - angles(cosines) / RIGHT_ANGLE if is_angular else cosines
    return order[~is_left], float(np.mean([is_left[each].any() for each in rivals]))
