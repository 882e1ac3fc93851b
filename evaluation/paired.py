"""Two systems on the same documents: scores that know their documents, and their difference."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evaluation.significance import (
    CONFIDENCE,
    FEWEST_DOCUMENTS,
    RESAMPLES,
    Sample,
    Seeds,
    estimate,
    percentile_interval,
    resampled_means,
)
from stas_core import UserError

_BY_POSITION = "To pair them by position all the same, pass numpy.asarray of each."


@dataclass(frozen=True)
class Scored:
    """What an array of scores is of."""

    metric: str
    signature: str
    split: str
    fingerprint: str  # of the split's documents
    ids: tuple[str, ...]
    contents: tuple[str, ...] = ()  # a hash of each document's words, if the run recorded them
    seed: int = 0  # of a bootstrap
    is_bootstrapped: bool = True  # whether its table's intervals are, as in results of format 1
    seeds: Seeds = (None,)
    by_seed: np.ndarray | None = field(default=None, compare=False)  # [seeds, documents]


class Scores(np.ndarray):
    """A read-only array with one score for each document, which knows what it is `of`.

    A slice or a mask keeps that knowledge. Anything else that is computed from it has none.
    """

    of: Scored | None = None

    def __new__(cls, values: ArrayLike, of: Scored | None) -> "Scores":
        scores = np.array(values, np.float64).view(cls)
        scores.of, scores.flags.writeable = of, False
        return scores

    @property
    def ids(self) -> tuple[str, ...] | None:
        return self.of.ids if self.of else None

    def __getitem__(self, index: Any) -> Any:
        values = np.asarray(self)[index]
        if self.of is None or np.ndim(values) != 1:
            return values
        kept = np.arange(len(self))[index]
        ids = tuple(self.of.ids[i] for i in kept)
        contents = tuple(self.of.contents[i] for i in kept) if self.of.contents else ()
        by_seed = None if self.of.by_seed is None else self.of.by_seed[:, kept]
        return Scores(values, replace(self.of, ids=ids, contents=contents, by_seed=by_seed))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """`a - b` pairs documents too, so it is checked."""
        known = [each.of for each in inputs if isinstance(each, Scores) and each.of]
        if method == "__call__" and len(known) == 2:
            first, second = _names(*known)
            if first != second:
                raise UserError(
                    f"these scores are not of the same documents in the same order. {_BY_POSITION}"
                )
        for key in {"out", "where"} & options.keys():
            value = options[key]
            options[key] = tuple(map(_plain, value)) if key == "out" else _plain(value)
        return getattr(ufunc, method)(*map(_plain, inputs), **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scores, (np.asarray(self), self.of)

    def __deepcopy__(self, memo: Any) -> "Scores":
        return Scores(self, self.of)

    def __repr__(self) -> str:
        values = np.array2string(np.asarray(self), precision=2, threshold=8, separator=", ")
        about = f", {self.of.metric} of {len(self):,} {self.of.split} documents" if self.of else ""
        return f"Scores({values}{about})"


@dataclass(frozen=True)
class Comparison:
    """The mean of a − b, the ends of its interval, and the two-sided p of no difference."""

    difference: float
    low: float
    high: float
    p: float
    documents: int

    def __repr__(self) -> str:
        return (
            f"Comparison(difference={self.difference:.4g}, low={self.low:.4g}, "
            f"high={self.high:.4g}, p={self.p:.3g}, documents={self.documents})"
        )


def compare(
    a: ArrayLike,
    b: ArrayLike,
    *,
    seed: int | None = None,
    resamples: int | None = None,
    confidence: float = CONFIDENCE,
) -> Comparison:
    """Test the mean of a − b, and return its `difference`, `low`, `high` and two-sided `p`.

    Arrays from `Results.scores`, or slices of them, are paired by document, even across runs. They
    get the tables' own interval, over documents and seeds. They are refused if their documents,
    splits, metrics or ROUGE signatures differ.

    Any other numbers are paired by position, and get a percentile bootstrap over documents alone.
    So do results of format 1, and any call that gives `seed` or `resamples` (by default 1,000).

    This is not a verdict: it is not corrected for the number of comparisons that you make, and it
    does not ask whether a model has learned.
    """
    first, second = _numbers(a, "a"), _numbers(b, "b")
    of_a, of_b = (each.of if isinstance(each, Scores) else None for each in (a, b))
    order = _pairing(of_a, of_b) if of_a and of_b else list(range(len(second)))
    if len(first) != len(second) or len(first) < 2:
        raise UserError(
            f"compare() got {len(first):,} and {len(second):,} scores. Give each system one score "
            "for each of the same two or more documents."
        )
    if (resamples is not None and resamples < 1) or not 0 < confidence < 1:
        raise UserError("compare() needs 1 or more resamples, and a confidence between 0 and 1.")
    if len(first) < FEWEST_DOCUMENTS:
        warnings.warn(
            f"With only {len(first)} documents, the interval may be too narrow and p too small.",
            stacklevel=2,
        )
    known = [of for of in (of_a, of_b) if of]
    if seed is None and resamples is None and not all(of.is_bootstrapped for of in known):
        found = estimate(_sample(first, of_a, slice(None)), _sample(second, of_b, order))
        low, high = found.interval(confidence)
        return Comparison(found.value, low, high, found.p(), len(first))
    if any(len(of.seeds) > 1 and not of.is_bootstrapped for of in known):
        warnings.warn(
            "A bootstrap leaves out how seeds differ. For the tables' own interval, leave out "
            "seed and resamples.",
            stacklevel=2,
        )
    if seed is None:
        seed = known[0].seed if known else 0
    return _bootstrapped(first - second[order], seed, resamples or RESAMPLES, confidence)


def _sample(means: np.ndarray, of: Scored | None, order: slice | list[int]) -> Sample:
    if of is None or of.by_seed is None:
        return Sample.of_mean(means[None, order], (None,))
    return Sample.of_mean(of.by_seed[:, order], of.seeds)


def _bootstrapped(gaps: np.ndarray, seed: int, resamples: int, confidence: float) -> Comparison:
    means = resampled_means(gaps[:, None], seed, resamples)
    [(low, high)] = percentile_interval(means, confidence).tolist()
    # The level at which the interval would just reach 0. Adding 1 keeps p above 0.
    beyond = min(np.count_nonzero(means <= 0), np.count_nonzero(means >= 0))
    p = min(1.0, 2 * (int(beyond) + 1) / (resamples + 1))
    return Comparison(float(gaps.mean()), low, high, p, len(gaps))


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise UserError(f"compare()'s {name} is not a sequence of numbers.") from None
    if numbers.ndim != 1:
        raise UserError(
            f"compare()'s {name} has shape {numbers.shape}. Give one score for each document, "
            "such as one column of rouge()."
        )
    if not np.isfinite(numbers).all():
        raise UserError(f"compare()'s {name} holds a score that is missing or infinite.")
    return numbers


def _pairing(a: Scored, b: Scored) -> list[int]:
    """The place in b of each of a's documents."""
    for key in ("metric", "signature", "split"):
        if getattr(a, key) != getattr(b, key):
            raise UserError(
                f"these scores differ in {key}: {getattr(a, key)} and {getattr(b, key)}. "
                + _BY_POSITION
            )
    first, second = _names(a, b)
    if sorted(first) != sorted(second):
        raise UserError(
            f"these scores are of different documents: {len({*first} & {*second}):,} are common, "
            f"of {len(first):,} and {len(second):,}. Run both systems on the same data, or use "
            "`python -m experiments.report A B`, which compares runs on their common documents."
        )
    places = {name: place for place, name in enumerate(second)}
    return [places[name] for name in first]


def _names(a: Scored, b: Scored) -> list[tuple[str, ...]]:
    """An id may be a line number, so it names a document only within one split."""
    if a.contents and b.contents:
        return [a.contents, b.contents]
    return [tuple(f"{of.fingerprint} {name}" for name in of.ids) for of in (a, b)]


def _plain(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, Scores) else value
