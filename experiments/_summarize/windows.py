"""Fitting a long text to a model: sentences cut at a cap, and windows that overlap by half."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from datamodules.subwords import Limits, Tokenizer, sentence_ids
from experiments._summarize.choice import Attention
from experiments._summarize.texts import Notes


def capped_ids(
    sentences: Sequence[str], tokenizer: Tokenizer, cap: int
) -> tuple[list[np.ndarray], Notes]:
    """`sentence_ids`, and a note if that cut any."""
    longer = sentence_ids(sentences, tokenizer, cap + 1)
    cut = sum(len(ids) > cap + 2 for ids in longer)
    note = (
        f"The model read only the first {cap} subwords of {cut:,} of the sentences. A summary "
        "shows them whole."
    )
    capped = [np.array([*ids[:-1][: cap + 1], ids[-1]]) for ids in longer]
    return capped, {"cap": note} if cut else {}


def overlapping_windows(sizes: Sequence[int], limits: Limits) -> list[range]:
    """The first is the tables' first. Each other starts in the middle of the one before it."""
    windows: list[range] = []
    start = 0
    while not windows or windows[-1].stop < len(sizes):
        totals = accumulate(sizes[start : start + limits.sentences])
        window = range(start, start + sum(total <= limits.document_tokens for total in totals))
        if not windows or window.stop > windows[-1].stop:  # else it would read nothing new
            windows.append(window)
        start += max(1, len(window) // 2)
    return windows


class Overlaps:
    """A mean over the windows that hold a sentence, weighted by its distance from their ends.

    The model takes every window for an article and favours its opening. So the first sentence of
    a window has little say beside the same sentence in the middle of the window before.
    """

    def __init__(self, sentences: int) -> None:
        self._weights, self._scores = np.zeros(sentences), np.zeros(sentences)
        self._attention: Attention = [defaultdict(float) for _ in range(sentences)]

    def add(self, window: range, scores: np.ndarray, attention: np.ndarray) -> None:
        n = len(window)
        weights = np.minimum(np.arange(1, n + 1), np.arange(n, 0, -1))
        self._weights[window] += weights
        self._scores[window] += weights * scores * n  # 1 is average in a window of any size
        for i, row in zip(window, (attention * weights[:, None]).tolist(), strict=True):
            for j, value in zip(window, row, strict=True):
                self._attention[i][j] += value

    def scores(self) -> np.ndarray:
        means = self._scores / self._weights
        return means / means.sum()

    def attention(self) -> Attention:
        pairs = zip(self._attention, self._weights.tolist(), strict=True)
        return [{j: value / weight for j, value in row.items() if value} for row, weight in pairs]
