"""The controls: the first sentences, and sentences drawn at random."""

from collections.abc import Sequence

import numpy as np

from stas_core import Document
from stas_core.files import fingerprint
from summarizers.selection import Selection


def lead(documents: Sequence[Document], count: int = 3) -> Selection:
    """The first `count` sentences of each document, with no blocking."""
    lengths = np.array([len(document.sentences) for document in documents], dtype=np.int64)
    places = np.arange(count)
    picks = np.where(places < lengths[:, None], places, -1)
    return Selection(picks, np.zeros(len(lengths), dtype=bool))


def random_scores(
    documents: Sequence[Document], candidates: Sequence[int], seed: int
) -> np.ndarray:
    """[documents, max n]: a random order of each document's candidates, then NaN.

    A row depends only on the seed and the document's id. The scores are the ranks 1 to n, so
    rounding ties none.
    """
    scores = np.full((len(documents), max(candidates, default=0)), np.nan)
    for row, (document, n) in enumerate(zip(documents, candidates, strict=True)):
        generator = np.random.default_rng(int(fingerprint([seed, document.id]), 16))
        scores[row, :n] = generator.permutation(n) + 1
    return scores


def position_scores(learned_from: np.ndarray, candidates: Sequence[int]) -> np.ndarray:
    """[documents, max n]: for every document, the mean of `learned_from` at each position.

    `learned_from` holds other documents' scores, padded with NaN. A position that none has gets 0.
    """
    width = max(candidates, default=0)
    means = np.zeros(max(width, learned_from.shape[1]))
    means[: learned_from.shape[1]] = np.nanmean(learned_from, axis=0)
    return np.where(np.arange(width) < np.array(candidates)[:, None], means[:width], np.nan)


def with_ties_drawn(scores: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Each sentence's place from the bottom, where random `draws` decide between equal scores.

    Both are [documents, max n], padded with NaN.
    """
    places = np.lexsort((draws, scores), axis=1).argsort(axis=1)
    return np.where(np.isfinite(scores), places, scores)
