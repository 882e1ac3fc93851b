"""A verdict on each claim, from the per-document results of the two rows that it compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evaluation._positions import kl_divergence, position_counts
from evaluation._rouge import METRICS
from evaluation._significance import (
    ERROR_RATE,
    FEWEST_DOCUMENTS,
    Statistic,
    estimate,
    mean_of,
    verdict,
)
from experiments._systems.base import Scored
from experiments._tables import Claim

MARGIN = 0.3  # ROUGE points that still count as the same
METHOD = {
    "method": "paired bootstrap over documents, and Student's t over seeds",
    "correction": "Bonferroni",
    "error_rate": ERROR_RATE,
    "margin": MARGIN,
}
Record = dict[str, Any]


@dataclass(frozen=True)
class Measured:
    """One row on one split."""

    runs: Sequence[Scored]  # one for each seed
    trainings: frozenset[str] = frozenset()  # of networks, whose seeds matter

    def metric(self, name: str) -> np.ndarray:
        return np.stack([run.rouge[:, METRICS.index(name)] for run in self.runs])

    def positions(self) -> np.ndarray:
        """[seeds, documents, positions]"""
        return np.stack([position_counts([own or [] for own in run.picks]) for run in self.runs])


def judge(
    claim: Claim, rows: Mapping[str, Measured | str], *, family: int, seed: int, is_sample: bool
) -> Record:
    """A row that is a string was not measured, for that reason."""
    record = {key: getattr(claim, key) for key in ("id", "text", "first", "second", "expect")}
    record |= {"measure": claim.measure, "by": claim.by, "family": family}
    needed = [claim.first, claim.second, *["oracle"] * (claim.measure == "kl")]
    measured = [row for name in needed if isinstance(row := rows.get(name), Measured)]
    if len(measured) < len(needed):
        return record | {"verdict": "inconclusive", "reason": "not measured"}
    first, second, *oracle = measured
    documents = len(first.runs[0].rouge)
    if documents < 2:
        return record | {"verdict": "inconclusive", "reason": "one document"}
    if oracle:
        kl_first, kl_second = (kl_statistic(row, oracle[0]) for row in (first, second))
        statistic: Statistic = lambda weights: kl_first(weights) - kl_second(weights)  # noqa: E731
    else:
        statistic = mean_of(first.metric(claim.measure) - second.metric(claim.measure))
    difference = estimate(statistic, documents, claims=family, seed=seed)
    seeds = min((len(row.runs) for row in (first, second) if row.trainings), default=None)
    are_two_trainings = first.trainings - second.trainings and second.trainings - first.trainings
    obstacles = {
        "the bundled sample": is_sample,
        f"under {FEWEST_DOCUMENTS} documents": documents < FEWEST_DOCUMENTS,
        "one seed cannot compare two trainings": seeds == 1 and are_two_trainings,
    }
    obstacle = next((text for text, applies in obstacles.items() if applies), None)
    return record | {
        "verdict": "inconclusive" if obstacle else verdict(difference, claim.expect, MARGIN),
        "reason": obstacle or ("for this one training" if seeds == 1 else None),
        "difference": difference.value,
        "interval": [difference.low, difference.high],
        "document_error": difference.document_error,
        "seed_error": difference.seed_error,
        "documents": documents,
        "seeds": seeds,
    }


def kl_statistic(row: Measured, oracle: Measured) -> Statistic:
    own, best = row.positions(), oracle.positions()
    return lambda weights: kl_divergence(weights @ own, weights @ best).T
