"""Running tables: check them all, open their corpora, show the plan, then measure and publish."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from datamodules.corpora.corpus import Split
from experiments.config.request import Request
from experiments.config.table import Table
from experiments.config.tables import genres_of
from experiments.runner.column import Column, column_of
from experiments.runner.jobs import Crew, Job, pending_jobs
from experiments.runner.pipeline import Pipeline, datasets_of, request_for, warn_of_news_settings
from experiments.runner.plan import Plan
from experiments.runner.publish import publish
from experiments.runner.record import details_of, results_of
from experiments.runner.scaling import ScaleColumn
from experiments.runner.workers import working_on
from reports.stored import Experiment
from stas_core import UserError
from stas_core.cores import one_blas_thread

_BASELINES = {"lead3": "paragraph_first"}  # on the stories of a table that has news too


class _Part(NamedTuple):
    """What a table measures on one corpus."""

    dataset: str
    table: Table
    request: Request[Any]


def run_tables(
    request: Request[Any],
    tables: Sequence[Table],
    *,
    dry_run: bool,
    published: Callable[[Experiment, Sequence[Column]], None],
) -> list[Experiment]:
    """`published` is called as each table is written."""
    parts = {table.name: _parts(table, request) for table in tables}
    pipelines = _pipelines([part for each in parts.values() for part in each])
    for table in tables:
        _check_has_rows(table, [(part, pipelines[_key(part)]) for part in parts[table.name]])
    if any(pipeline.genre == "fiction" for pipeline in pipelines.values()):
        warn_of_news_settings(request)
    firsts = {_key(each[0]) for each in parts.values()}
    for key, pipeline in pipelines.items():
        pipeline.open(is_optional=pipeline.genre == "news" and key not in firsts)
    opened = [pipeline for pipeline in pipelines.values() if not pipeline.absence]
    for pipeline in opened:
        plan = Plan.of_rows(pipeline)
        plan.announce(dry_run, lambda: Crew.for_jobs(_jobs(parts, pipelines), request.settings))
    if dry_run:
        return []
    for pipeline in opened:
        pipeline.check_outside_rows()
    experiments, jobs = [], _jobs(parts, pipelines)
    crew = Crew.for_jobs(jobs, request.settings)
    with working_on(jobs, crew, request.settings) as wait_for, one_blas_thread():
        for table in tables:
            wait_for(table.name)
            columns = [c for p in parts[table.name] for c in _columns(p, pipelines[_key(p)])]
            results = results_of(table, columns)
            experiments.append(publish(results, details_of(results, columns), columns))
            published(experiments[-1], columns)
    return experiments


def _jobs(parts: Mapping[str, Sequence[_Part]], pipelines: Mapping[Any, Pipeline]) -> list[Job]:
    """Table by table, so that the first can be written while the others are worked on."""
    own = [(name, part, pipelines[_key(part)]) for name in parts for part in parts[name]]
    return [
        job
        for name, part, pipeline in own
        for job in pending_jobs(name, pipeline, part.table.rows, _splits(part.table, pipeline))
    ]


def _splits(table: Table, pipeline: Pipeline) -> Sequence[Split]:
    return pipeline.reported[-1:] if table.kind in ("positions", "examples") else pipeline.reported


def _parts(table: Table, request: Request[Any]) -> list[_Part]:
    parts = []
    for dataset in datasets_of(table, request):
        own = table
        if table.kind == "beyond":
            genre = "fiction" if dataset == "fiction" else "news"
            rows = [row for row in table.rows if genre in genres_of(table, row)]
            own = table.keeping([r for r in rows if r.options.get("dataset", dataset) == dataset])
            if genre == "fiction" and table.baseline not in {row.id for row in own.rows}:
                own = replace(own, baseline=_BASELINES.get(table.baseline, table.baseline))
        if own.rows:
            parts.append(_Part(dataset, own, request_for(dataset, request, table)))
    if not parts:
        dataset = datasets_of(table, request)[0]
        raise UserError(
            f"none of the selected rows applies to dataset={dataset}. Leave dataset= out, or "
            "choose other rows."
        )
    return parts


def _key(part: _Part) -> tuple[str, str | None]:
    return part.dataset, part.request.settings.data.fiction


def _pipelines(parts: Sequence[_Part]) -> dict[tuple[str, str | None], Pipeline]:
    """One for each corpus, which all the tables share."""
    requests = {_key(part): part.request for part in parts}
    return {
        key: Pipeline(request, [row for p in parts if _key(p) == key for row in p.table.rows])
        for key, request in requests.items()
    }


def _check_has_rows(table: Table, parts: Sequence[tuple[_Part, Pipeline]]) -> None:
    if any(row in pipeline.rows for part, pipeline in parts for row in part.table.rows):
        return
    if any(row.method != "quoted" for row in table.rows):
        raise UserError(
            "sweep.trials=0 or fiction.stas=false turns off every selected row. Change that "
            "setting, or choose other rows."
        )
    if not any(row.published.get(part.dataset) for part, _ in parts for row in table.rows):  # type: ignore[call-overload]
        raise UserError(
            f"{table.rows[0].id} is only quoted, and has no figure for your corpus. Choose other "
            "rows."
        )


def _columns(part: _Part, pipeline: Pipeline) -> list[Column]:
    table = part.table
    table = table.keeping([r for r in table.rows if r.method == "quoted" or r in pipeline.rows])
    make = ScaleColumn if table.kind == "scale" else column_of
    return [make(table, part.dataset, split, pipeline) for split in _splits(table, pipeline)]
