"""Running the STAS paper's tables, from the plan to the published results."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from experiments._examples import examples_of
from experiments._figures import Record
from experiments._pipeline import Pipeline, Unavailable, open_pipelines
from experiments._plan import Plan
from experiments._publish import publish
from experiments._request import Request
from experiments._results import first_of, measure, results_of, trials_of
from experiments._tables import Table
from stas_core import UserError


def run_news(request: Request[Any], tables: Sequence[Table], dry_run: bool) -> list[Record]:
    pipelines = open_pipelines(request, tables)
    plans = [Plan.of_rows(each) for each in pipelines.values() if isinstance(each, Pipeline)]
    for plan in plans:
        plan.announce(dry_run)
    if dry_run:
        return []
    first, everything = first_of(pipelines), []
    _check_outside_rows(first)
    for table in tables:
        columns = measure(pipelines, table)
        results, examples = results_of(columns), []
        if table.kind == "examples":
            examples = examples_of(columns[0], {row["id"]: row["label"] for row in results["rows"]})
            results["examples"] = [example["id"] for example in examples]
        selections = (line for column in columns for line in column.selections())
        publish(first.settings, results, selections, partial(trials_of, columns), examples)
        everything.append(results)
    return everything


def _check_outside_rows(pipeline: Pipeline) -> None:
    """Before the long work."""
    for row in {row.id: row for row in pipeline.rows if row.method == "outside"}.values():
        systems = pipeline.systems(row)
        if not isinstance(systems, Unavailable):
            lacks = [systems[0].lack(split) for split in pipeline.reported]
            if all(lacks):
                raise UserError(f"{lacks[-1]} Give each output the id of its article.")
