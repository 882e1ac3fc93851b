"""What a study maximises: the mean ROUGE of the summaries that some constants select."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evaluation.scoring import METRICS, SelectionScorer
from stas_core import RunError, UserError
from summarizers.selection import Selector


@dataclass(frozen=True)
class Outcome:
    value: float
    tied: float  # the share of selections that a tie decided
    is_final: bool = True  # False at a rung part-way through a training


class TrialFailed(RunError):
    """These params give no score, as when a training diverges. The study goes on without them."""


# A training yields an outcome at each rung. The study closes the generator once it has the final
# one, or prunes the trial, so only a `finally` or a `with` runs after the last yield that it reads.
Objective = Callable[[Mapping[str, Any]], Outcome | Generator[Outcome, None, None]]
PlainObjective = Callable[[Mapping[str, Any]], Outcome]


def selection_objective(
    score: Callable[[Mapping[str, Any]], np.ndarray],
    selector: Selector,
    scorer: SelectionScorer,
    metric: str,
) -> PlainObjective:
    """`score` turns params into sentence scores. The metric `mean` averages the other three."""
    metrics = _metrics(metric)

    def objective(params: Mapping[str, Any]) -> Outcome:
        selection = selector.select(score(params))
        if not len(selection.picks):
            raise UserError("There are no validation documents to tune on. Give at least one.")
        value = scorer.score(selection.picks, metrics).mean()
        return Outcome(float(value), float(selection.tied.mean()))

    return objective


def picks_objective(
    pick: Callable[[Mapping[str, Any]], list[list[int]]], scorer: SelectionScorer, metric: str
) -> PlainObjective:
    """For a method that selects by itself, and whose ties do not fall to the first sentences."""
    metrics = _metrics(metric)

    def objective(params: Mapping[str, Any]) -> Outcome:
        picks = pick(params)
        width = max(1, *map(len, picks))
        padded = np.array([own + [-1] * (width - len(own)) for own in picks])
        return Outcome(float(scorer.score(padded, metrics).mean()), 0.0)

    return objective


def _metrics(metric: str) -> Sequence[str]:
    if metric not in (*METRICS, "mean"):
        raise UserError(f"A sweep cannot maximise {metric}. Give {', '.join(METRICS)} or mean.")
    return METRICS if metric == "mean" else (metric,)
