"""Expected coverage with the constants and term statistics that come with the package."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from summarizers._coverage.terms import Terms


def choose(
    sentences: Sequence[str],
    genre: Literal["news", "fiction"],
    *,
    count: int | None = None,
    words: int | None = None,
) -> tuple[list[int], np.ndarray]:
    """Exactly min(`count`, n) sentences, or at most `words` whitespace words, in document order.

    Also a score for every sentence, from 0 to 1: the share of its terms that a summary is expected
    to hold too. The picks are the best set, so they need not have the highest scores.
    """
    if (count is None) == (words is None):
        raise ValueError("give either count or words")
    terms, n = Terms([sentences]), len(sentences)
    weights = (terms.position + 1.0) ** (-0.5 if genre == "news" else 0)
    mass = terms.total(weights[terms.sentence])
    rates = mass * (words or 20 * (count or 0)) / max(mass[: terms.singles].sum(), 1)
    worth, picks, room = 1 - np.exp(-rates), [], np.inf if words is None else words
    scores = np.bincount(terms.sentence, worth[terms.term], n) / np.maximum(2 * terms.lengths, 1)
    free = np.ones(n, bool)
    while (
        len(picks) < (n if count is None else count)
        and (free := free & (terms.words <= room)).any()
    ):
        gains = np.bincount(terms.sentence, worth[terms.term], n) / (terms.lengths + 10)
        picks.append(best := int(np.where(free, gains, -1).argmax()))
        free[best], room = False, room - terms.words[best]
        worth[terms.term[terms.sentence == best]] *= 0.3
    return sorted(picks), scores
