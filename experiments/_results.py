"""Measuring a table, and the record of it that results.json holds."""

from collections.abc import Sequence

from datamodules._text_form import TextForm
from evaluation._rouge import signature
from experiments._column import Column
from experiments._data import SAMPLE_WARNING
from experiments._figures import Record, interval_method
from experiments._grading import TOLERANCE, why_ungraded
from experiments._pipeline import Pipeline, Pipelines, datasets_of
from experiments._provenance import changed_settings, data_record, provenance
from experiments._stored import FORMAT
from experiments._systems.base import Tuned
from experiments._tables import Table
from experiments._verdicts import METHOD


def first_of(pipelines: Pipelines) -> Pipeline:
    return next(each for each in pipelines.values() if isinstance(each, Pipeline))


def measure(pipelines: Pipelines, table: Table) -> list[Column]:
    first = first_of(pipelines)
    splits = first.reported if table.kind == "scores" else first.reported[-1:]
    datasets = datasets_of(table, first.request)
    return [Column(table, name, split, pipelines[name]) for name in datasets for split in splits]


def results_of(columns: Sequence[Column]) -> Record:
    table, first = columns[0].table, columns[0].pipeline
    assert first is not None
    pipelines = {column.dataset: column.pipeline for column in columns if column.pipeline}
    last = {column.dataset: column for column in columns}  # test, unless it was left out
    systems = [system for column in columns for each in column.systems.values() for system in each]
    is_sample = first.data.corpus.is_sample
    return {
        "format": FORMAT,
        "experiment": table.name,
        "kind": table.kind,
        "profile": first.settings.profile,
        "title": table.title,
        "source": table.source,
        "notes": table.notes,
        "sample": is_sample,
        "warning": SAMPLE_WARNING if is_sample else None,
        "cautions": _cautions(first),
        "changed": changed_settings(first, table),
        "signature": signature(first.settings.rouge),
        "interval": interval_method(first.settings.data.seed),
        "verdicts": METHOD,
        "tolerance": TOLERANCE,
        "rows": [row for column in columns for row in column.rows()],
        "claims": [claim for column in last.values() for claim in column.claims()],
        "data": {
            name: data_record(pipeline, first) | {"ungraded": why_ungraded(pipeline)}
            for name, pipeline in pipelines.items()
        },
        "models": {key: facts for each in systems for key, facts in each.trainings().items()},
        "seeds": sorted({system.settings.seed for system in systems}),
        **provenance(list(pipelines.values())),
    }


def trials_of(columns: Sequence[Column]) -> list[Record]:
    records = []
    for column in {column.dataset: column for column in columns}.values():
        for name, systems in column.systems.items():
            for system in systems:
                if isinstance(system, Tuned) and (study := system.study()):
                    place = {"row": name, "dataset": column.dataset, "seed": system.seed}
                    for trial in study["trials"]:
                        constants = system.constants_of(system.search, trial.pop("params"))
                        records.append(place | trial | constants)
    return records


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
