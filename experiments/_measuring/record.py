"""The record of a measured table that results.json holds."""

from collections.abc import Sequence

from datamodules.subwords import TextForm
from evaluation.scoring import signature
from experiments._measuring.column import Column
from experiments._measuring.figures import interval_method
from experiments._measuring.grading import TOLERANCE
from experiments._measuring.provenance import changed_settings, provenance
from experiments._measuring.verdicts import METHOD
from experiments._row_source import RowSource
from experiments._systems.base import Record
from reports.stored import FORMAT


def results_of(
    columns: Sequence[Column], *, data: Record, warning: str | None, cautions: list[str]
) -> Record:
    """`warning` is for a run on a bundled sample."""
    table, first = columns[0].table, columns[0].pipeline
    assert first is not None
    pipelines = {column.dataset: column.pipeline for column in columns if column.pipeline}
    last = {column.dataset: column for column in columns}  # test, unless it was left out
    systems = [system for column in columns for each in column.systems.values() for system in each]
    return {
        "format": FORMAT,
        "experiment": table.name,
        "kind": table.kind,
        "profile": first.settings.profile,
        "title": table.title,
        "source": table.source,
        "notes": table.notes,
        "sample": warning is not None,
        "warning": warning,
        "cautions": cautions,
        "changed": changed_settings(first, table),
        "signature": signature(first.settings.rouge),
        "interval": interval_method(first.settings.data.seed),
        "verdicts": METHOD,
        "tolerance": TOLERANCE,
        "rows": [row for column in columns for row in column.rows()],
        "claims": [claim for column in last.values() for claim in column.claims()],
        "data": data,
        "models": {key: facts for each in systems for key, facts in each.trainings().items()},
        "seeds": sorted({system.settings.seed for system in systems}),
        **provenance(list(pipelines.values())),
    }


def text_cautions(pipeline: RowSource) -> list[str]:
    if pipeline.given is None:
        return []
    learned = pipeline.given.card.text.form
    given = TextForm.of(pipeline.data.documents(pipeline.reported[0]))
    if given == learned:
        return []
    needs_ptb = learned.tokenised and not given.tokenised
    remedy = " For news, data.ptb=true tokenises them." if needs_ptb else ""
    return [
        f"The checkpoint learned from {learned} text, but these articles are {given}, which may "
        f"lower its scores.{remedy}"
    ]
