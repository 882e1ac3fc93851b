"""Running a table that has a news half and a fiction half, into one set of results."""

from dataclasses import replace
from typing import Any

from experiments._beyond.column import BeyondColumn
from experiments._beyond.pipelines import BeyondFiction, BeyondNews
from experiments._config.request import Request
from experiments._costs.plan import Plan
from experiments._data import SAMPLE_WARNING
from experiments._fiction import run as fiction
from experiments._fiction.plan import list_stages
from experiments._measuring.provenance import data_record
from experiments._measuring.record import results_of, text_cautions
from experiments._publishing.publish import publish
from experiments._row_source import check_outside_rows, datasets_of
from experiments._systems.base import Record
from experiments._tables import Table
from stas_core import UserError

_BASELINES = {"news": "lead3", "fiction": "paragraph_first"}


def run_beyond(request: Request[Any], table: Table, dry_run: bool) -> list[Record]:
    halves = {name: _half(table, name) for name in datasets_of(table, request)}
    # Both corpora are found before either's long work.
    pipelines = {
        name: (BeyondFiction if name == "fiction" else BeyondNews)(request, half.rows)
        for name, half in halves.items()
        if half.rows
    }
    if not pipelines:
        raise UserError(f"none of those rows is for dataset={next(iter(halves))}. Leave it out.")
    for pipeline in pipelines.values():
        if isinstance(pipeline, BeyondNews):
            Plan.of_rows(pipeline).announce(dry_run)
        elif dry_run:
            list_stages(pipeline)
    if dry_run:
        return []
    data, cautions = {}, []
    for name, pipeline in pipelines.items():
        if isinstance(pipeline, BeyondNews):
            data[name] = data_record(pipeline, pipeline)
            cautions = text_cautions(pipeline)
        else:
            data[name] = fiction.data_record(pipeline)
        check_outside_rows(pipeline)
    columns = [
        BeyondColumn(halves[name], name, split, pipeline)
        for name, pipeline in pipelines.items()
        for split in pipeline.reported
    ]
    warnings = [
        fiction.SAMPLE_WARNING if name == "fiction" else SAMPLE_WARNING
        for name in data
        if data[name]["sample"]
    ]
    results = results_of(columns, data=data, warning=" ".join(warnings) or None, cautions=cautions)
    publish(results, columns)
    return [results]


def _half(table: Table, dataset: str) -> Table:
    genre = "fiction" if dataset == "fiction" else "news"
    rows = [
        row
        for row in table.rows
        if row.genre in (None, genre) and row.options.get("dataset", dataset) == dataset
    ]
    return replace(table.keeping(rows), baseline=_BASELINES[genre])
