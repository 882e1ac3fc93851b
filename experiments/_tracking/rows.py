"""The runs of a table's rows: one for each seed of a row with constants, and its trainings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from experiments._measuring.column import Column
from experiments._measuring.details import each_system
from experiments._networks.encoders import TrainedEncoder
from experiments._networks.models import TrainedModel
from experiments._systems.base import System
from experiments._systems.stas import Stas
from experiments._systems.tuning import Tuning
from experiments._tables import Row
from experiments._tracking.labels import Labels, Place, as_settings
from experiments._tracking.trainings import Training
from reports.scale import scale_notes, settings_changed
from reports.stored import Record, whole_trials
from reports.wandb.runs import Run, row_summary, study_content
from stas_core.files import fingerprint


def row_runs(results: Record, studies: Sequence[Record], columns: Sequence[Column]) -> list[Run]:
    trials = {
        (study["row"], study["dataset"], study["seed"]): whole_trials(study) for study in studies
    }
    trainings: dict[str, Training] = {}
    runs = []
    for column, row, place, system in each_system(columns):
        own = {each.entry.fingerprint: each for each in _trainings(column, row, system)}
        trainings |= {name: each for name, each in own.items() if name not in trainings}
        if isinstance(system, Tuning):
            where = row.id, column.dataset, system.seed
            rows = [r for r in results["rows"] if (r["id"], r["dataset"]) == where[:2]]
            runs.append(_row_run(results, rows, place, system, trials.get(where, []), list(own)))
    return [run for each in trainings.values() for run in each.runs(results["experiment"])] + runs


def _trainings(column: Column, row: Row, system: System) -> Iterator[Training]:
    pipeline: Any = column.pipeline
    for facts in system.trainings().values():
        if facts["kind"] == "similarity":
            settings = replace(system.settings, seed=facts["seed"])
            encoder = TrainedEncoder(row.options["similarity"], settings, pipeline.data)
            yield Training.of_encoder(encoder)
        elif not pipeline.given:
            data = pipeline.stas_data if column.dataset == "fiction" else pipeline.data
            model = TrainedModel(system.settings, data)
            yield Training.of_model(model, data, model.card)


def _described(system: System) -> list[Record]:
    """An untrained model is no training, but it may be as small as one."""
    if isinstance(system, Stas):
        return [{"kind": "stas", **system.model.card.to_json()}]
    return list(system.trainings().values())


def _row_run(
    results: Record,
    rows: Sequence[Record],
    place: int,
    system: Tuning,
    trials: Sequence[Record],
    trainings: Sequence[str],
) -> Run:
    rows = [row for row in rows if row["status"] == "measured"]
    first, constants, models = rows[0], system.constants(), system.trainings()
    settings = replace(system.settings, seed=first["seeds"][place]["seed"])
    tuned = {key: constants[key] for key in system.search.space}
    data = {first["dataset"]: results["data"][first["dataset"]]}
    labels = Labels(
        settings,
        Place(
            results["experiment"],
            first["label"],
            first["id"],
            training=",".join(trainings) or None,
            study=fingerprint(trials) if trials else None,
            tuned=as_settings(tuned),
        ),
        data[first["dataset"]]["sample"],
        _described(system),
        constants,
        scale_notes([{**results, "models": models, "data": data}]),
    )
    summary = row_summary(rows, place)
    subject = [results["experiment"], first["id"], first["dataset"], settings.seed]
    subject += [settings.profile, labels.place.study, constants, list(models), summary]
    subject += settings_changed(results)
    title = f"{results['experiment']} {first['id']}, seed {settings.seed}"
    return labels.run(
        "row", title, subject, lambda: study_content(trials, settings.sweep.metric, summary)
    )
