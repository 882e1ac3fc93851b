"""Measuring a table, and the record of it that results.json holds."""

from dataclasses import asdict
from typing import Any

import numpy as np

from datamodules._corpora import Split
from datamodules._text_form import TextForm
from evaluation._bootstrap import bootstrap_interval
from evaluation._rouge import by_metric, signature
from experiments._data import SAMPLE_WARNING
from experiments._pipeline import Pipeline, Unavailable
from experiments._provenance import changed_settings, provenance
from experiments._systems import Lead, Scored, Stas, System
from experiments._tables import Row, Table

FORMAT = 1
_RESAMPLES, _CONFIDENCE = 1000, 0.95

Record = dict[str, Any]


def measure(pipeline: Pipeline, table: Table) -> tuple[Record, list[Record]]:
    """The results, and each document's selection and scores."""
    systems = {row.id: pipeline.systems(row) for row in table.rows}
    available = {name: each for name, each in systems.items() if not isinstance(each, Unavailable)}
    scored = {
        (name, split): [system.scored(split) for system in each]
        for name, each in available.items()
        for split in pipeline.reported
    }
    rows, selections = [], []
    for split in pipeline.reported:
        ids = [document.id for document in pipeline.data.documents(split)]
        for row in table.rows:
            record, own = _identity(pipeline, table, row, split), systems[row.id]
            if isinstance(own, Unavailable):
                rows.append(record | {"status": "unavailable", "reason": own.reason})
                continue
            runs = scored[row.id, split]
            record |= _figures(own, runs, split)
            if row.id != table.baseline and table.baseline in available:
                differences = _per_document(runs) - _per_document(scored[table.baseline, split])
                summary = _mean_and_interval(differences, pipeline.settings.data.seed)
                record["difference"] = {"from": table.baseline, **summary}
            rows.append(record)
            for system, run in zip(own, runs, strict=True):
                common = {"row": row.id, "split": split, "seed": _seed(system)}
                selections += _selections(common, ids, run, pipeline.data.corpus.is_sample)
    everything = [system for each in available.values() for system in each]
    return _header(pipeline, table) | {"rows": rows} | provenance(pipeline, everything), selections


def trials_of(pipeline: Pipeline, table: Table) -> list[Record]:
    records = []
    for row in table.rows:
        systems = pipeline.systems(row)
        for system in [] if isinstance(systems, Unavailable) else systems:
            if isinstance(system, Stas) and (study := system.study()):
                for trial in study["trials"]:
                    ranking = asdict(system.search.ranking(trial.pop("params")))
                    records.append({"row": row.id, "seed": _seed(system), **trial, **ranking})
    return records


def _header(pipeline: Pipeline, table: Table) -> Record:
    is_sample = pipeline.data.corpus.is_sample
    return {
        "format": FORMAT,
        "experiment": table.name,
        "profile": pipeline.settings.profile,
        "title": table.title,
        "source": table.source,
        "sample": is_sample,
        "warning": SAMPLE_WARNING if is_sample else None,
        "cautions": _cautions(pipeline),
        "changed": changed_settings(pipeline, table),
        "signature": signature(pipeline.settings.rouge),
        "interval": {
            "method": "percentile bootstrap over documents",
            "confidence": _CONFIDENCE,
            "resamples": _RESAMPLES,
            "seed": pipeline.settings.data.seed,
        },
    }


def _cautions(pipeline: Pipeline) -> list[str]:
    if pipeline.given is None:
        return []
    learned = pipeline.given.card.text.form
    given = TextForm.of(pipeline.data.documents(pipeline.reported[0]))
    if given == learned:
        return []
    remedy = " data.ptb=true tokenises them." * (learned.tokenised and not given.tokenised)
    return [
        f"The checkpoint learned from {learned} text, but these articles are {given}, which may "
        f"lower its scores.{remedy}"
    ]


def _identity(pipeline: Pipeline, table: Table, row: Row, split: Split) -> Record:
    published = row.published.get(pipeline.settings.dataset, {}).get(split)
    return {
        "id": row.id,
        "label": row.label,
        "dataset": pipeline.settings.dataset,
        "split": split,
        "published": published and by_metric(published),
        "command": pipeline.request.command("run", table.name, rows=[row.id]),
    }


def _figures(systems: list[System], runs: list[Scored], split: Split) -> Record:
    settings = systems[0].settings
    means = np.array([run.rouge.mean(0) for run in runs])  # [seeds, 3]
    return {
        "status": "measured",
        "documents": len(runs[0].rouge),
        **_mean_and_interval(_per_document(runs), settings.data.seed),
        "signature": signature(settings.rouge),
        "tied": float(np.mean([run.tied for run in runs])),
        "seed_deviation": by_metric(means.std(0, ddof=1)) if len(runs) > 1 else None,
        "seeds": [
            {"seed": _seed(system), **by_metric(mean), "tied": float(run.tied.mean())}
            | _constants(system, split)
            for system, run, mean in zip(systems, runs, means, strict=True)
        ],
    }


def _constants(system: System, split: Split) -> Record:
    if not isinstance(system, Stas):
        return {}
    return {
        "model": system.model.identity["weights"],
        "ranking": asdict(system.ranking()) | {"attention": system.settings.rank.attention},
        "precision": system.evidence(split).precision,
        "tuned": list(system.search.space),
    }


def _per_document(runs: list[Scored]) -> np.ndarray:
    return np.mean([run.rouge for run in runs], axis=0)  # [documents, 3], averaged over seeds


def _mean_and_interval(values: np.ndarray, seed: int) -> Record:
    interval = bootstrap_interval(values, seed, _RESAMPLES, _CONFIDENCE)
    return by_metric(values.mean(0)) | {"interval": by_metric(interval)}


def _selections(common: Record, ids: list[str], run: Scored, is_sample: bool) -> list[Record]:
    flag = {"sample": True} if is_sample else {}
    return [
        common | flag | {"id": name, "selected": picks, "tied": bool(tied)} | by_metric(scores)
        for name, picks, tied, scores in zip(ids, run.picks, run.tied, run.rouge, strict=True)
    ]


def _seed(system: System) -> int | None:
    return None if isinstance(system, Lead) else system.settings.seed
