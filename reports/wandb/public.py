"""What may leave without `wandb.text=true`: only what is listed here, so no text and no ids."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from reports.experiment import Record

_FIGURES = ("positions", "differences-*", "sweep-*", "loss-*", "validation-*")
_WHOLE = """format experiment kind profile title source notes sample warning changed signature
    interval verdicts tolerance claims models seeds typed config commit versions machine
    timings cautions""".split()  # noqa: SIM905
# Not `reason`, which may quote a document's id.
_OF_A_ROW = """id label dataset split group status documents rouge1 rouge2 rougeL interval tied
    seed_deviation seeds signature command difference ablation grade published published_kl
    published_score positions later kl kl_interval kl_by_seed words sentences objective drawn
    seconds exact faults""".split()  # noqa: SIM905
_OF_DATA = ("name", "layout", "sample", "config", "ungraded", "word_limit", "english", "tagger")
_OF_A_SPLIT = ("documents", "available", "skipped", "fingerprint")


def public_results(results: Record) -> dict[str, Any]:
    data = {
        name: _only(each, _OF_DATA)
        | {"splits": {split: _only(own, _OF_A_SPLIT) for split, own in each["splits"].items()}}
        | {"overlaps": [own | {"examples": []} for own in each.get("overlaps", [])]}
        for name, each in results["data"].items()
    }
    rows = [_only(row, _OF_A_ROW) for row in results["rows"]]
    return _only(results, _WHOLE) | {"rows": rows, "data": data}


def is_public_figure(path: Path) -> bool:
    return any(path.match(f"{pattern}.png") for pattern in _FIGURES)


def _only(record: Record, keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key in keys}
