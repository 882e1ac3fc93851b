"""What each kind of run holds. A key means the same in every run, so that runs overlay."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evaluation.scoring import METRICS
from reports.experiment import Record
from reports.wandb.runs import STEP, TRIAL, Content

_MOST_REPLAYED_STEPS = 500
_OF_A_ROW = ("id", "label", "dataset", "split", "status", "documents")
_IF_PRESENT = ("tied", "kl", "published_kl", "published_score", "words", "grade")
_OF_A_CLAIM = ("id", "text", "by", "dataset", "split", "measure", "verdict", "reason", "difference")


def replayed(steps: Sequence[Record]) -> list[Record]:
    """Evenly spaced steps of a long history, with its first, its last and each validation."""
    every = math.ceil(len(steps) / _MOST_REPLAYED_STEPS)
    return [
        {STEP: step, **values}
        for step, values in enumerate(steps, 1)
        if step % every == 0 or step in (1, len(steps)) or "validation/rouge1" in values
    ]


def study_content(trials: Sequence[Record], metric: str, summary: Record) -> Content:
    """Each trial has `number`, `value` and `tied`, and then its constants."""
    rows = [
        {metric if key == "value" else key: value for key, value in comparable(trial).items()}
        for trial in trials
    ]
    history = [
        {TRIAL: row["number"]}
        | {f"trial/{key}": value for key, value in row.items() if type(value) in (int, float)}
        for row in rows
    ]
    return Content(history, summary, {"trials": rows})


def comparable(constants: Record) -> dict[str, Any]:
    """`iterations` is a number or "converged", and a column has one type."""
    return {key: str(value) if key == "iterations" else value for key, value in constants.items()}


def row_summary(rows: Sequence[Record], place: int) -> dict[str, Any]:
    """`rows` are one row's on each split, and `place` is that of one of its seeds."""
    summary: dict[str, Any] = {}
    for row in rows:
        own, split = row["seeds"][place], row["split"]
        measured = {key: own[key] for key in (*METRICS, "tied")} | {"documents": row["documents"]}
        if "kl_by_seed" in row:
            measured["kl"] = row["kl_by_seed"][place]
        published = {key: row.get(f"published_{key}") for key in ("kl", "score")}
        for source, values in [("measured", measured), ("published", published | _published(row))]:
            summary |= {f"{source}/{split}/{k}": v for k, v in values.items() if v is not None}
    return summary


def table_content(results: Record, figures: Sequence[Path]) -> Content:
    summary = {
        f"{row['dataset']}/{row['split']}/{row['id']}/{metric}": row[metric]
        for row in results["rows"]
        if row["status"] == "measured"
        for metric in METRICS
    }
    tables = {
        "results": list(map(_result, results["rows"])),
        "verdicts": list(map(_verdict, results["claims"])),
    }
    return Content(summary=summary, tables=tables, images=figures)


def example_rows(examples: Sequence[Record]) -> list[Record]:
    return [
        {"document": example["id"], "gold": " ".join(example["gold"]), "system": system["label"]}
        | {"summary": " ".join(system["sentences"])}
        | {metric: system[metric] for metric in METRICS}
        for example in examples
        for system in example["systems"]
    ]


def _published(row: Record) -> dict[str, float | None]:
    return {metric: (row["published"] or {}).get(metric) for metric in METRICS}


def _result(row: Record) -> Record:
    flat = {key: row.get(key) for key in _OF_A_ROW} | {"seeds": len(row.get("seeds", []))}
    for metric, published in _published(row).items():
        low, high = row["interval"][metric] if "interval" in row else (None, None)
        flat |= {metric: row.get(metric), f"{metric}_low": low, f"{metric}_high": high}
        flat[f"{metric}_published"] = published
    return flat | {key: row[key] for key in _IF_PRESENT if row.get(key) is not None}


def _verdict(claim: Record) -> Record:
    low, high = claim.get("interval") or (None, None)
    interval = {"difference_low": low, "difference_high": high}
    own = {key: claim.get(key) for key in _OF_A_CLAIM}
    return own | interval | {"difference_published": claim["published"]}
