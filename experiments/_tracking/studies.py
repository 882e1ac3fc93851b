"""The runs of a study that `experiments.sweep` has made."""

from experiments._networks.models import TrainedModel
from experiments._systems.stas import Stas
from experiments._tracking.labels import Labels, Place, as_settings
from experiments._tracking.trainings import Training
from reports.stored import Record
from reports.wandb.runs import Run, study_content
from sweeps.space import Search


def study_runs(system: Stas, search: Search, study: Record) -> list[Run]:
    """`study` is what the command prints as JSON."""
    model, best, metric, runs = system.model, study["best"], study["metric"], []
    variant, training = model.name, None
    if isinstance(model, TrainedModel):
        trained = Training.of_model(model, system.data, model.card)
        runs, variant, training = trained.runs("sweep"), trained.variant, model.entry.fingerprint
    tuned = as_settings({key: best[key] for key in search.space})
    labels = Labels(
        system.settings,
        Place("sweep", variant, training=training, study=study["study"], tuned=tuned),
        system.data.corpus.is_sample,
        list(system.trainings().values()),
        best,
    )
    measured = {metric: best["value"], "tied": best["tied"], "documents": study["documents"]}
    summary = {f"measured/validation/{key}": value for key, value in measured.items()}
    title, trials = f"sweep {study['study']}", study["trials"]
    return [
        *runs,
        labels.run("sweep", title, study, lambda: study_content(trials, metric, summary)),
    ]
