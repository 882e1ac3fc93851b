"""From rows' scores on each document to a verdict on each claim, and to each row's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.oracle import kl_divergence, position_counts, shares
from evaluation.scoring import METRICS, by_metric
from evaluation.significance import (
    ERROR_RATE,
    FEWEST_DOCUMENTS,
    Statistic,
    bootstrap_interval,
    estimate,
    mean_of,
    verdict,
)
from experiments.config.table import MARGIN, Claim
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


_RESAMPLES, _CONFIDENCE = 1000, 0.95


def interval_method(seed: int) -> Record:
    return {
        "method": "percentile bootstrap over documents",
        "confidence": _CONFIDENCE,
        "resamples": _RESAMPLES,
        "seed": seed,
    }


def rouge_figures(runs: Sequence[Scored], facts: Sequence[Record], seed: int) -> Record:
    """`facts` are what else is known of each run."""
    means = np.array([run.rouge.mean(0) for run in runs])  # [seeds, 3]
    return {
        "status": "measured",
        "documents": len(runs[0].rouge),
        **_mean_and_interval(_per_document(runs), seed),
        "tied": float(np.mean([run.tied for run in runs])),
        "seed_deviation": by_metric(means.std(0, ddof=1)) if len(runs) > 1 else None,
        "seeds": [
            own | by_metric(mean) | {"tied": float(run.tied.mean())}
            for own, run, mean in zip(facts, runs, means, strict=True)
        ],
    }


def paired_difference(runs: Sequence[Scored], baseline: Sequence[Scored], seed: int) -> Record:
    return _mean_and_interval(_per_document(runs) - _per_document(baseline), seed)


def position_figures(row: Measured, oracle: Measured | None, seed: int) -> Record:
    counts = row.positions().sum(1)  # [seeds, positions]
    picks = sum(len(own or []) for run in row.runs for own in run.picks)
    figures = {
        "positions": shares(counts).mean(0).tolist(),
        "later": 1 - counts.sum() / max(picks, 1),
    }
    if oracle is None:
        return figures
    statistic, n = kl_statistic(row, oracle), len(row.runs[0].picks)
    generator, tail = np.random.default_rng(seed), (1 - _CONFIDENCE) / 2
    weights = (generator.multinomial(n, np.full(n, 1 / n), 1) for _ in range(_RESAMPLES))
    interval = np.quantile([statistic(each).mean() for each in weights], [tail, 1 - tail])
    by_seed = statistic(np.ones((1, n)))[0]
    return figures | {
        "kl": float(by_seed.mean()),
        "kl_interval": interval.tolist(),
        "kl_by_seed": by_seed.tolist(),
    }


def selection_lines(common: Record, ids: Sequence[str], run: Scored) -> list[Record]:
    return [
        common | {"id": name, "selected": picks, "tied": bool(tied)} | by_metric(scores)
        for name, picks, tied, scores in zip(ids, run.picks, run.tied, run.rouge, strict=True)
    ]


def _per_document(runs: Sequence[Scored]) -> np.ndarray:
    return np.mean([run.rouge for run in runs], axis=0)  # [documents, 3], averaged over seeds


def _mean_and_interval(values: np.ndarray, seed: int) -> Record:
    interval = bootstrap_interval(values, seed, _RESAMPLES, _CONFIDENCE)
    return by_metric(values.mean(0)) | {"interval": by_metric(interval)}
