"""What a result rests on: settings, data, models, code and machine."""

import os
import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from datamodules.corpora.corpus import Split
from datamodules.own.corpus import OwnSplits
from experiments._config.settings import LOCATIONS
from experiments._config.spelling import as_typed, without_passwords
from experiments._measuring.commit import commit
from experiments._measuring.grading import why_ungraded
from experiments._networks.models import FIXED_BY_CHECKPOINT
from experiments._pipeline import WITH_STAS, Pipeline
from experiments._row_source import RowSource
from experiments._tables import Table

_PACKAGES = ("stas-suite", "torch", "pytorch-lightning", "transformers", "optuna", "numpy")
_NO_SAY = (*LOCATIONS, "profile", "dataset")


def provenance(pipelines: Sequence[RowSource]) -> dict[str, Any]:
    first = pipelines[0]
    seconds: Counter[str] = Counter()
    for pipeline in pipelines:
        seconds.update(pipeline.store.seconds_by_kind())
    typed = without_passwords(first.request.typed)
    return {
        "typed": {key: as_typed(value) for key, value in typed.items()},
        "config": without_passwords(asdict(first.settings)),
        **environment(),
        "timings": dict(seconds),
    }


def data_record(pipeline: Pipeline, first: Pipeline) -> dict[str, Any]:
    """`config` holds the settings that differ for this corpus."""
    own, common = pipeline.settings.flat(), first.settings.flat()
    corpus = pipeline.data.corpus
    differing = {key: value for key, value in own.items() if value != common[key]}
    return {
        **({"name": corpus.name, **corpus.record()} if isinstance(corpus, OwnSplits) else {}),
        "layout": corpus.layout,
        "sample": corpus.is_sample,
        "splits": {split: _split(pipeline, split) for split in pipeline.splits},
        "config": without_passwords(differing),
        "ungraded": why_ungraded(pipeline),
    }


def changed_settings(pipeline: RowSource, table: Table) -> list[str]:
    """The typed settings that had a say in this table's figures."""
    ranked = [row for row in table.rows if row.method in WITH_STAS]
    trains = not pipeline.given or any("similarity" in row.options for row in table.rows)
    ignored = _NO_SAY + (FIXED_BY_CHECKPOINT if pipeline.given else ())
    return [
        f"{key}={as_typed(value)}"
        for key, value in without_passwords(pipeline.request.typed).items()
        if (key == "model.heads" or (trains and key == "data.train") or not key.startswith(ignored))
        and not (ranked and all(key in row.settings for row in ranked))
    ]


def environment() -> dict[str, Any]:
    packages = {name: _version(name) for name in _PACKAGES}
    return {
        "commit": commit(),
        "versions": {"python": platform.python_version(), **packages},
        "machine": {"platform": platform.platform(), "cores": os.cpu_count()},
    }


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _split(pipeline: Pipeline, split: Split) -> dict[str, Any]:
    documents = pipeline.data.documents(split)
    return {
        "documents": len(documents),
        "available": documents.available,
        "skipped": documents.skipped,
        "fingerprint": pipeline.data.entry(split).fingerprint,
    }
