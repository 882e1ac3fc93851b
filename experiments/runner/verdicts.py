"""A verdict on each claim, from the per-document results of the rows that it compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.oracle import kl_divergence, position_counts
from evaluation.scoring import METRICS
from evaluation.significance import (
    ERROR_RATE,
    FEWEST_DOCUMENTS,
    Statistic,
    estimate,
    mean_of,
    verdict,
)
from experiments.config.tables import MARGIN, Claim
from experiments.methods.base import Record, Scored

METHOD = {
    "method": "paired bootstrap over documents, and Student's t over seeds",
    "correction": "Bonferroni",
    "error_rate": ERROR_RATE,
    "margin": MARGIN,
}
_WORST_FIRST = ("contradicted", "inconclusive", "supported")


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


@dataclass(frozen=True)
class Comparison:
    rival: str | None
    statistic: Statistic
    documents: int
    seeds: int | None = None  # the fewest that a trained side has
    is_of_two_trainings: bool = False


Comparisons = list[Comparison] | None  # None if a row that the claim needs was not measured


def comparisons(claim: Claim, rows: Mapping[str, Measured]) -> Comparisons:
    needed = {claim.first, *claim.second, *(["oracle"] if claim.measure == "kl" else [])}
    return [_compared(claim, rival, rows) for rival in claim.second] if needed <= {*rows} else None


def judge(
    claim: Claim, compared: Comparisons, *, family: int, seed: int, is_sample: bool
) -> Record:
    """A claim with several rivals fares as its worst comparison, and they share its error rate."""
    record = {
        key: getattr(claim, key) for key in ("id", "text", "first", "expect", "measure", "by")
    }
    record |= {"rivals": claim.second, "margin": claim.margin, "family": family}
    if not compared or compared[0].documents < 2:
        reason = "one document" if compared else "not measured"
        return record | {"verdict": "inconclusive", "reason": reason}
    outcomes = [_outcome(claim, each, family * len(compared), seed, is_sample) for each in compared]
    return record | min(outcomes, key=lambda o: (_WORST_FIRST.index(o["verdict"]), o["difference"]))


def kl_statistic(row: Measured, oracle: Measured) -> Statistic:
    own, best = row.positions(), oracle.positions()
    return lambda weights: kl_divergence(weights @ own, weights @ best).T


def _compared(claim: Claim, rival: str, rows: Mapping[str, Measured]) -> Comparison:
    first, second = rows[claim.first], rows[rival]
    if claim.measure == "kl":
        own, theirs = (kl_statistic(row, rows["oracle"]) for row in (first, second))
        statistic: Statistic = lambda weights: own(weights) - theirs(weights)  # noqa: E731
    else:
        statistic = mean_of(first.metric(claim.measure) - second.metric(claim.measure))
    seeds = min((len(row.runs) for row in (first, second) if row.trainings), default=None)
    are_two = bool(first.trainings - second.trainings and second.trainings - first.trainings)
    return Comparison(rival, statistic, len(first.runs[0].rouge), seeds, are_two)


def _outcome(claim: Claim, compared: Comparison, tests: int, seed: int, is_sample: bool) -> Record:
    difference = estimate(compared.statistic, compared.documents, claims=tests, seed=seed)
    is_one_seed = compared.seeds == 1
    obstacles = {
        "the bundled sample": is_sample,
        f"under {FEWEST_DOCUMENTS} documents": compared.documents < FEWEST_DOCUMENTS,
        "one seed cannot compare two trainings": is_one_seed and compared.is_of_two_trainings,
    }
    obstacle = next((text for text, applies in obstacles.items() if applies), None)
    return {
        "verdict": "inconclusive" if obstacle else verdict(difference, claim.expect, claim.margin),
        "reason": obstacle or ("for this one training" if is_one_seed else None),
        "second": compared.rival,
        "difference": difference.value,
        "interval": [difference.low, difference.high],
        "document_error": difference.document_error,
        "seed_error": difference.seed_error,
        "documents": compared.documents,
        "seeds": compared.seeds,
    }
