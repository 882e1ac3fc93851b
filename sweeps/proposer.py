"""Which params to try next (the grid, then Optuna's TPE), and which trials to stop early."""

import math
from collections.abc import Sequence

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState, create_trial

from stas_core.files import fingerprint
from sweeps.objective import Outcome
from sweeps.space import Choices, Dimension, IntRange, Params, Search
from sweeps.storage import Claim

_PRUNER = optuna.pruners.MedianPruner(n_startup_trials=2)


class Proposer:
    """Each answer depends only on the seed and the trials so far, so a resumed study repeats it."""

    def __init__(self, search: Search, trials: int, seed: int, max_tied: float) -> None:
        self.distributions = {name: _distribution(d) for name, d in search.space.items()}
        points = math.prod(map(_points, search.space.values()))
        self.total = min(max(trials, len(search.grid), 1), points)
        self._grid = [search.encode(params) for params in search.grid]
        self._seed = seed
        self._lane = 0  # a lone worker never leaves it
        self._max_tied = max_tied
        self._history = optuna.create_study(direction="maximize")  # in memory, for Optuna to read
        self._learned: set[int] = set()

    def propose(self, claims: Sequence[Claim]) -> Params | None:
        """Params that no trial has, or None when there are enough trials."""
        tried = {self._key(claim.params) for claim in claims}
        if untried := [params for params in self._grid if self._key(params) not in tried]:
            return untried[self._lane % len(untried)]
        if len(tried) >= self.total:
            return None
        self._learn(claims)
        seed = int(fingerprint([self._seed, self._lane, len(claims)]), 16) % 2**32
        self._history.sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=False)
        params = self._sample()
        self._history.sampler = optuna.samplers.RandomSampler(seed=seed)
        while self._key(params) in tried:  # among few choices, TPE keeps to its favourite
            params = self._sample()
        return params

    def should_prune(self, claims: Sequence[Claim], early: Sequence[Outcome]) -> bool:
        """Whether a trial's best so far is below the median of the finished trials at this rung."""
        self._learn(claims)
        values = self._untied(early) | {len(early) - 1: early[-1].value}
        trial = create_trial(state=TrialState.RUNNING, intermediate_values=values)
        return _PRUNER.prune(self._history, trial)

    def diverge(self, lane: int) -> None:
        """Stop proposing what other workers propose. No other worker may have this `lane`."""
        self._lane = lane

    def _key(self, params: Params) -> tuple[object, ...]:
        return tuple(params[name] for name in self.distributions)

    def _learn(self, claims: Sequence[Claim]) -> None:
        for claim in claims:
            if claim.outcome and claim.number not in self._learned:
                self._learned.add(claim.number)
                # TPE ranks pruned trials by how far they got, and those with no intermediate
                # value last. That steers it away from ties and failures. Neither sets a median.
                is_tied = claim.outcome.tied > self._max_tied
                trial = create_trial(
                    state=TrialState.PRUNED if is_tied or claim.pruned else TrialState.COMPLETE,
                    value=claim.outcome.value,
                    intermediate_values={} if is_tied else self._untied(claim.early),
                    params=claim.params,
                    distributions=self.distributions,
                )
                self._history.add_trial(trial)

    def _untied(self, early: Sequence[Outcome]) -> dict[int, float]:
        """Ties fall to the first sentences, so a tied rung's value is LEAD-3's and not its own."""
        return {rung: o.value for rung, o in enumerate(early) if o.tied <= self._max_tied}

    def _sample(self) -> Params:
        trial = self._history.ask(self.distributions)
        self._history.tell(trial, state=TrialState.FAIL)  # which TPE ignores
        return trial.params


def _distribution(dimension: Dimension) -> BaseDistribution:
    if isinstance(dimension, Choices):
        return CategoricalDistribution(dimension.labels())
    if isinstance(dimension, IntRange):
        return IntDistribution(dimension.low, dimension.high, log=dimension.is_log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.is_log)


def _points(dimension: Dimension) -> int:
    """How many values a dimension surely has. Even a range of floats can run out."""
    if isinstance(dimension, Choices):
        return len(dimension.values)
    largest = max(abs(dimension.low), abs(dimension.high))  # where floats are furthest apart
    step = 1 if isinstance(dimension, IntRange) else math.ulp(largest)
    return int((dimension.high - dimension.low) // step) + 1
