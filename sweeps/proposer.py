"""Which params to try next: the grid, then Optuna's TPE."""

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
from sweeps.space import Choices, Dimension, IntRange, Params, Search
from sweeps.storage import Claim


class Proposer:
    """A proposal depends only on the seed and the trials so far, so a resumed study repeats it."""

    def __init__(self, search: Search, trials: int, seed: int, max_tied: float) -> None:
        self.distributions = {name: _distribution(d) for name, d in search.space.items()}
        points = math.prod(map(_points, search.space.values()))
        self.total = min(max(trials, len(search.grid), 1), points)
        self._grid = search.grid
        self._seed = seed
        self._lane = 0  # a lone worker never leaves it
        self._max_tied = max_tied
        self._history = optuna.create_study(direction="maximize")  # in memory, for TPE to read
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

    def diverge(self, lane: int) -> None:
        """Stop proposing what other workers propose. No other worker may have this `lane`."""
        self._lane = lane

    def _key(self, params: Params) -> tuple[object, ...]:
        return tuple(params[name] for name in self.distributions)

    def _learn(self, claims: Sequence[Claim]) -> None:
        for claim in claims:
            if claim.outcome and claim.number not in self._learned:
                self._learned.add(claim.number)
                # TPE ranks pruned trials last, which steers it away from ties.
                is_tied = claim.outcome.tied > self._max_tied
                trial = create_trial(
                    state=TrialState.PRUNED if is_tied else TrialState.COMPLETE,
                    value=claim.outcome.value,
                    params=claim.params,
                    distributions=self.distributions,
                )
                self._history.add_trial(trial)

    def _sample(self) -> Params:
        trial = self._history.ask(self.distributions)
        self._history.tell(trial, state=TrialState.FAIL)  # which TPE ignores
        return trial.params


def _distribution(dimension: Dimension) -> BaseDistribution:
    if isinstance(dimension, Choices):
        return CategoricalDistribution(dimension.values)
    if isinstance(dimension, IntRange):
        return IntDistribution(dimension.low, dimension.high, log=dimension.is_log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.is_log)


def _points(dimension: Dimension) -> int:
    """How many values a dimension surely has. Even a range of floats can run out."""
    if isinstance(dimension, Choices):
        return len(dimension.values)
    step = 1 if isinstance(dimension, IntRange) else math.ulp(dimension.high)
    return int((dimension.high - dimension.low) // step) + 1
