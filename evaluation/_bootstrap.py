"""Confidence intervals for means over documents."""

import numpy as np

_DRAWS_AT_ONCE = 1 << 20


def bootstrap_interval(
    values: np.ndarray, seed: int, resamples: int = 1000, confidence: float = 0.95
) -> np.ndarray:
    """The percentile interval of each column's mean: [documents, k] gives [k, 2].

    To compare two systems, pass the differences between their scores on the same documents.
    """
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")
    tail = (1 - confidence) / 2
    return np.quantile(bootstrap_means(values, seed, resamples), [tail, 1 - tail], axis=0).T


def bootstrap_means(values: np.ndarray, seed: int, resamples: int = 1000) -> np.ndarray:
    """Column means of documents drawn with replacement: [documents, k] gives [resamples, k].

    The draws depend only on the seed and the number of documents, so all columns share them.
    """
    values = np.asarray(values, np.float64)
    if values.ndim != 2 or not len(values):
        raise ValueError(f"values must be [documents, k] with a document, not {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError("values must be finite")
    if resamples < 1:
        raise ValueError(f"resamples must be at least 1, not {resamples}")
    documents = len(values)
    generator = np.random.default_rng(seed)
    columns = np.ascontiguousarray(values.T)
    means = np.empty((resamples, len(columns)))
    step = max(1, _DRAWS_AT_ONCE // documents)
    for first in range(0, resamples, step):
        block = means[first : first + step]
        draws = generator.integers(documents, size=(len(block), documents))
        for index, column in enumerate(columns):  # no BLAS, whose sums vary with its threads
            block[:, index] = column.take(draws).mean(axis=1)
    return means
