"""How sure a mean or a difference is, and whether it settles a claim.

A verdict's interval joins two uncertainties: which documents were drawn, by a paired bootstrap, and
how a training falls out, by the spread over seeds. Each is widened by its own Student's t before
they are added in squares (Banerjee, 1961), which keeps the stated error rate even with two or three
seeds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

ERROR_RATE = 0.05  # the chance of any wrong verdict among a family of claims
FEWEST_DOCUMENTS = 20
_AT_ONCE = 100
Expectation = Literal["higher", "far_higher", "lower", "same", "not_higher"]
Verdict = Literal["supported", "contradicted", "inconclusive"]
Statistic = Callable[[np.ndarray], np.ndarray]  # documents' weights [R, documents] to [R, seeds]


def bootstrap_interval(
    values: np.ndarray, seed: int, resamples: int = 1000, confidence: float = 0.95
) -> np.ndarray:
    """The percentile interval of each column's mean: [documents, k] gives [k, 2].

    The draws depend only on the seed and the number of documents, so all columns share them.
    To compare two systems, pass the differences between their scores on the same documents.
    """
    if resamples < 1 or not 0 < confidence < 1:
        raise ValueError(f"cannot take a {confidence} interval of {resamples} resamples")
    return percentile_interval(resampled_means(values, seed, resamples), confidence)


def resampled_means(values: np.ndarray, seed: int, resamples: int) -> np.ndarray:
    """[documents, k] gives [resamples, k]."""
    values = np.asarray(values, np.float64)
    if values.ndim != 2 or not len(values) or not np.isfinite(values).all():
        raise ValueError(f"expected finite values of 1 or more documents, not {values.shape}")
    generator = np.random.default_rng(seed)
    columns = np.ascontiguousarray(values.T)
    draws = (generator.integers(len(values), size=len(values)) for _ in range(resamples))
    return np.array([columns.take(draw, axis=1).mean(axis=1) for draw in draws])


def percentile_interval(means: np.ndarray, confidence: float) -> np.ndarray:
    tail = (1 - confidence) / 2
    return np.quantile(means, [tail, 1 - tail], axis=0).T


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    document_error: float  # standard errors
    seed_error: float | None


def mean_of(values: np.ndarray) -> Statistic:
    """The statistic for differences between two systems' scores, [seeds, documents]."""
    return lambda weights: weights @ values.T / values.shape[1]


def estimate(
    statistic: Statistic, documents: int, *, claims: int, seed: int, resamples: int = 2000
) -> Difference:
    """`claims` is the size of the family, among which the error rate is divided (Bonferroni)."""
    from scipy.special import stdtrit

    if documents < 2:
        raise ValueError(f"cannot resample {documents} documents")
    by_seed = statistic(np.ones((1, documents)))[0]
    generator, even = np.random.default_rng(seed), np.full(documents, 1 / documents)
    draws = [
        statistic(generator.multinomial(documents, even, _AT_ONCE).astype(float)).mean(1)
        for _ in range(math.ceil(resamples / _AT_ONCE))
    ]
    quantile = 1 - ERROR_RATE / claims / 2
    document_error = float(np.std(draws, ddof=1)) * math.sqrt(documents / (documents - 1))
    reach, seed_error = stdtrit(documents - 1, quantile) * document_error, None
    if len(by_seed) > 1:
        seed_error = float(by_seed.std(ddof=1)) / math.sqrt(len(by_seed))
        reach = math.hypot(reach, stdtrit(len(by_seed) - 1, quantile) * seed_error)
    value = float(by_seed.mean())
    return Difference(value, value - float(reach), value + float(reach), document_error, seed_error)


def verdict(difference: Difference, expected: Expectation, margin: float) -> Verdict:
    """Supported if the whole interval lies where the claim says, and contradicted if none does.

    `same` and `not_higher` allow a difference of up to `margin`, and `far_higher` needs more.
    """
    least, most = {
        "higher": (0.0, math.inf),
        "far_higher": (margin, math.inf),
        "lower": (-math.inf, 0.0),
        "same": (-margin, margin),
        "not_higher": (-math.inf, margin),
    }[expected]
    if least < difference.low and difference.high < most:
        return "supported"
    return "contradicted" if difference.high < least or difference.low > most else "inconclusive"
