"""How sure a mean or a difference is.

An interval joins two uncertainties: which documents were drawn, and how a training falls out. Each
standard error is widened by its own Student's t before they are added in squares (Banerjee, 1961).
Welch's single t is narrower, but errs far too often with two or three seeds, as
`python -m tests.evaluation.simulation` shows.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

CONFIDENCE = 0.95
FEWEST_DOCUMENTS = 20
RESAMPLES = 1000
SMALLEST_P = 1e-16
MOST_SEEDS = 10**6
_FOUR_IN_FIVE = 0.8416  # the normal quantile of 0.8
Seeds = tuple[int | None, ...]


@dataclass(frozen=True)
class Sample:
    """One system's figure, as each seed and each document gives it."""

    seeds: Seeds
    by_seed: np.ndarray  # [seeds]
    by_document: np.ndarray  # [seeds, documents]: scores, or the jackknife's pseudo-values

    @classmethod
    def of_mean(cls, scores: np.ndarray, seeds: Seeds) -> "Sample":
        return cls(seeds, scores.mean(1), scores)

    @classmethod
    def of_totals(
        cls, figure: Callable[[np.ndarray], np.ndarray], parts: np.ndarray, seeds: Seeds
    ) -> "Sample":
        """For a `figure` of the totals over documents of `parts`, [seeds, documents, k]."""
        totals, n = parts.sum(1), parts.shape[1]
        whole = figure(totals)
        without_each = figure(totals[:, None] - parts) if n > 1 else whole[:, None]
        return cls(seeds, whole, n * whole[:, None] - (n - 1) * without_each)


@dataclass(frozen=True)
class Estimate:
    value: float
    documents: int
    document_error: float  # a standard error, as the others are
    seed_errors: tuple[tuple[float, int], ...] = ()  # each with its number of seeds
    interaction: float = 0.0  # the part of `document_error` that more seeds would average away

    @property
    def seed_error(self) -> float | None:
        return math.hypot(*(error for error, _ in self.seed_errors)) if self.seed_errors else None

    def reach(self, level: float) -> float:
        """Half the width of the interval that misses the truth with a chance of `level`."""
        from scipy.special import stdtrit

        sources = [(self.document_error, self.documents), *self.seed_errors]
        return math.hypot(*(stdtrit(n - 1, level / 2) * error for error, n in sources if error))

    def interval(self, confidence: float = CONFIDENCE) -> list[float]:
        reach = self.reach(1 - confidence)
        return [self.value - reach, self.value + reach]

    def p(self, null: float = 0.0) -> float:
        """Two-sided: the level at which the interval would just reach `null`."""
        from scipy.optimize import brentq

        distance = abs(self.value - null)
        if distance <= self.reach(1.0):  # which is 0, but for rounding
            return 1.0
        if distance >= self.reach(SMALLEST_P):
            return SMALLEST_P
        logarithm = brentq(lambda x: self.reach(math.exp(x)) - distance, math.log(SMALLEST_P), 0)
        return math.exp(logarithm)

    def seeds_needed(self, distance: float, level: float) -> int | None:
        """The fewest with which the interval would fall short of `distance` four times in five.

        The documents stay the same, so only the seeds are drawn anew. None if no number would do.
        """
        now = min(n for _, n in self.seed_errors)
        lasting = max(self.document_error**2 - self.interaction**2, 0)

        def is_enough(seeds: int) -> bool:
            document_error = math.sqrt(lasting + self.interaction**2 * now / seeds)
            errors = tuple((error * math.sqrt(n / seeds), seeds) for error, n in self.seed_errors)
            then = replace(self, document_error=document_error, seed_errors=errors)
            return then.reach(level) + _FOUR_IN_FIVE * (then.seed_error or 0) < distance

        counts = range(now, MOST_SEEDS)
        place = bisect_left(counts, True, key=is_enough)
        return counts[place] if place < len(counts) else None


def estimate(first: Sample, second: Sample | None = None) -> Estimate:
    """Of `first`, less any `second` on the same documents.

    Equal seeds are paired. Two other sets of seeds count as independent, which errs on the wide
    side if they overlap.
    """
    terms = [first]
    if second is not None:
        terms.append(Sample(second.seeds, -second.by_seed, -second.by_document))
        if first.seeds == second.seeds:
            gaps = first.by_seed - second.by_seed, first.by_document - second.by_document
            terms = [Sample(first.seeds, *gaps)]
    seeded = [term for term in terms if len(term.seeds) > 1]
    return Estimate(
        value=float(sum(term.by_seed.mean() for term in terms)),
        documents=first.by_document.shape[1],
        document_error=_error(np.sum([term.by_document.mean(0) for term in terms], axis=0)),
        seed_errors=tuple((_error(term.by_seed), len(term.seeds)) for term in seeded),
        interaction=math.hypot(*(_interaction(term.by_document) for term in seeded)),
    )


def holm(p: Sequence[float], tests: int) -> list[float]:
    """Holm's adjusted p-values among that many `tests`. Those that are not given count as 1."""
    adjusted, highest = [1.0] * len(p), 0.0
    for rank, place in enumerate(sorted(range(len(p)), key=p.__getitem__)):
        highest = max(highest, (tests - rank) * p[place])
        adjusted[place] = min(highest, 1.0)
    return adjusted


def _error(values: np.ndarray) -> float:
    """Of their mean. One value shows no spread."""
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0


def _interaction(values: np.ndarray) -> float:
    """The standard error that comes from what is left after each seed's and document's mean."""
    seeds, documents = values.shape
    left = values - values.mean(0) - values.mean(1, keepdims=True) + values.mean()
    return math.sqrt((left**2).sum() / max((seeds - 1) * (documents - 1), 1) / values.size)


def bootstrap_interval(
    values: np.ndarray, seed: int, resamples: int = RESAMPLES, confidence: float = CONFIDENCE
) -> np.ndarray:
    """The percentile interval of each column's mean, over documents: [documents, k] gives [k, 2].

    The draws depend only on the seed and the number of documents, so all columns share them.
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
