"""Logging a table that has just been written."""

from collections.abc import Sequence

from experiments._config.settings import Settings
from experiments._measuring.column import Column
from experiments._tracking.labels import Labels, Place
from experiments._tracking.rows import row_runs
from experiments._tracking.session import current_session
from reports.figures import drawn
from reports.scale import scale_notes, settings_changed
from reports.stored import Experiment, Record
from reports.wandb.runs import (
    Artifact,
    Content,
    Run,
    example_rows,
    is_public_figure,
    public_results,
    table_content,
)


def track(settings: Settings, experiment: Experiment, columns: Sequence[Column]) -> None:
    def runs() -> list[Run]:
        public = public_results(experiment.results)
        rows = row_runs(public, experiment.studies, columns)
        return rows + _table_runs(settings, public, experiment)

    session = current_session()
    session.record(settings, runs)
    session.finish(experiment.results["experiment"])


def _table_runs(settings: Settings, public: Record, experiment: Experiment) -> list[Run]:
    """Text and artifacts have runs of their own, so that asking later repeats nothing."""
    name, wanted, folder = public["experiment"], settings.wandb, experiment.folder
    labels = Labels(
        settings,
        Place(name),
        public["sample"],
        list(public["models"].values()),
        notes=[public["title"], *scale_notes([public])],
        tags=[*public["data"], *(f"seed-{seed}" for seed in public["seeds"])],
    )
    figures = sorted(folder / f"{plot.name}.png" for plot in drawn(experiment))
    shown = [path for path in figures if is_public_figure(path)]
    content = table_content(public, shown)
    subject = [name, settings.profile, content.tables, [path.name for path in shown]]
    subject += settings_changed(public)
    runs = [labels.run("results", f"{name} results", subject, lambda: content)]

    if wanted.text:
        private = [path for path in figures if path not in shown]
        examples = example_rows(experiment.examples)
        text = Content(tables={"examples": examples}, images=private)
        if examples or private:
            runs.append(labels.run("text", f"{name} text", [subject, examples], lambda: text))
    if "results" in wanted.artifacts:
        everything = sorted(path for path in folder.glob("[!.]*") if path.is_file())
        files, values = (everything, {}) if wanted.text else (shown, {"results.json": public})
        upload = Content(artifact=Artifact(f"results-{name}", "results", files, values))
        runs.append(labels.run("artifact", f"{name} files", [subject, wanted.text], lambda: upload))
    return runs
