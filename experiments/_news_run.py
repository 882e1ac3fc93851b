"""Running the STAS paper's tables, from the plan to the published results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from datamodules.corpora.corpus import CorpusUnavailable
from experiments._config.request import Request
from experiments._costs.plan import Plan
from experiments._data import SAMPLE_WARNING, find_corpus
from experiments._measuring.column import Column
from experiments._measuring.examples import examples_of
from experiments._measuring.provenance import data_record
from experiments._measuring.record import results_of, text_cautions
from experiments._pipeline import Pipeline
from experiments._publishing.publish import publish
from experiments._row_source import Unavailable, check_outside_rows, datasets_of
from experiments._systems.base import Record
from experiments._tables import Row, Table
from stas_core import UserError

Pipelines = dict[str, Pipeline | Unavailable]  # by dataset; the first is always a Pipeline


def run_news(request: Request[Any], tables: Sequence[Table], dry_run: bool) -> list[Record]:
    pipelines = _open_pipelines(request, tables)
    runnable = [each for each in pipelines.values() if isinstance(each, Pipeline)]
    for pipeline in runnable:
        Plan.of_rows(pipeline).announce(dry_run)
    if dry_run:
        return []
    check_outside_rows(runnable[0])
    return [_run_table(table, runnable[0], pipelines) for table in tables]


def _open_pipelines(request: Request[Any], tables: Sequence[Table]) -> Pipelines:
    rows: dict[str, list[Row]] = {}
    for table in tables:
        for dataset in datasets_of(table, request):
            rows.setdefault(dataset, []).extend(table.rows)
    first = request.settings().dataset
    for table in tables:
        if first == "own" and all(row.method == "quoted" for row in table.rows):
            raise UserError(
                f"{table.rows[0].id} is only quoted, and has no figure for your corpus. Choose "
                "other rows."
            )
    pipelines: Pipelines = {first: Pipeline(request, rows.pop(first))}
    for dataset, own_rows in rows.items():
        pipelines[dataset] = _second_pipeline(request, dataset, own_rows)
    return pipelines


def _second_pipeline(
    request: Request[Any], dataset: str, rows: list[Row]
) -> Pipeline | Unavailable:
    typed = {key: value for key, value in request.typed.items() if key != "data.bundled"}
    request = replace(request, typed=typed | {"dataset": dataset})
    try:
        find_corpus(request.settings(), [])
    except CorpusUnavailable as error:
        return Unavailable(str(error)[0].upper() + str(error)[1:])
    if request.settings().checkpoint:
        return Unavailable(
            f"A checkpoint serves one corpus. Give this one's, with dataset={dataset}."
        )
    return Pipeline(request, rows)


def _run_table(table: Table, first: Pipeline, pipelines: Pipelines) -> Record:
    own = {name: pipelines[name] for name in datasets_of(table, first.request)}
    splits = first.reported if table.kind == "scores" else first.reported[-1:]
    columns = [Column(table, name, split, own[name]) for name in own for split in splits]
    results = results_of(
        columns,
        data={name: data_record(p, first) for name, p in own.items() if isinstance(p, Pipeline)},
        warning=SAMPLE_WARNING if first.data.corpus.is_sample else None,
        cautions=text_cautions(first),
    )
    examples = []
    if table.kind == "examples":
        examples = examples_of(columns[0], {row["id"]: row["label"] for row in results["rows"]})
        results["examples"] = [example["id"] for example in examples]
    publish(results, columns, examples)
    return results
