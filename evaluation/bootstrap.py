"""Confidence intervals for means over documents."""

import numpy as np


def bootstrap_interval(
    values: np.ndarray, seed: int, resamples: int = 1000, confidence: float = 0.95
) -> np.ndarray:
    """The percentile interval of each column's mean: [documents, k] gives [k, 2].

    The draws depend only on the seed and the number of documents, so all columns share them.
    To compare two systems, pass the differences between their scores on the same documents.
    """
    values = np.asarray(values, np.float64)
    if values.ndim != 2 or not len(values) or not np.isfinite(values).all():
        raise ValueError(f"expected finite values of 1 or more documents, not {values.shape}")
    if resamples < 1 or not 0 < confidence < 1:
        raise ValueError(f"cannot take a {confidence} interval of {resamples} resamples")
    generator = np.random.default_rng(seed)
    columns = np.ascontiguousarray(values.T)
    draws = (generator.integers(len(values), size=len(values)) for _ in range(resamples))
    means = [columns.take(draw, axis=1).mean(axis=1) for draw in draws]
    tail = (1 - confidence) / 2
    return np.quantile(means, [tail, 1 - tail], axis=0).T
