"""The figures of one measured row, as results.json holds them."""

from collections.abc import Sequence

import numpy as np

from evaluation.oracle import shares
from evaluation.scoring import by_metric
from evaluation.significance import bootstrap_interval
from experiments.methods.base import Record, Scored
from experiments.runner.verdicts import Measured, kl_statistic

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
