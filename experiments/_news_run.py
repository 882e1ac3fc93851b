"""Running the STAS paper's tables, from the plan to the published results."""

from collections.abc import Sequence
from typing import Any

from experiments._config.request import Request
from experiments._costs.plan import Plan
from experiments._data import SAMPLE_WARNING
from experiments._measuring.column import Column
from experiments._measuring.examples import examples_of
from experiments._measuring.figures import Record
from experiments._measuring.provenance import data_record
from experiments._measuring.record import results_of, text_cautions
from experiments._pipeline import (
    Pipeline,
    Pipelines,
    check_outside_rows,
    datasets_of,
    open_pipelines,
)
from experiments._publishing.publish import publish
from experiments._tables import Table


def run_news(request: Request[Any], tables: Sequence[Table], dry_run: bool) -> list[Record]:
    pipelines = open_pipelines(request, tables)
    runnable = [each for each in pipelines.values() if isinstance(each, Pipeline)]
    for pipeline in runnable:
        Plan.of_rows(pipeline).announce(dry_run)
    if dry_run:
        return []
    check_outside_rows(runnable[0])
    return [_run_table(table, runnable[0], pipelines) for table in tables]


def _run_table(table: Table, first: Pipeline, pipelines: Pipelines) -> Record:
    own = {name: pipelines[name] for name in datasets_of(table, first.request)}
    splits = first.reported if table.kind == "scores" else first.reported[-1:]
    columns = [Column(table, name, split, own[name]) for name in own for split in splits]
    results = results_of(
        columns,
        data={name: data_record(p, first) for name, p in own.items() if isinstance(p, Pipeline)},
        warning=SAMPLE_WARNING if first.data.corpus.is_sample else None,
        cautions=text_cautions(first.given, first.data.documents(first.reported[0])),
    )
    examples = []
    if table.kind == "examples":
        examples = examples_of(columns[0], {row["id"]: row["label"] for row in results["rows"]})
        results["examples"] = [example["id"] for example in examples]
    publish(results, columns, examples)
    return results
