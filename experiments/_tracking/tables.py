"""Logging a table that has just been written."""

from collections.abc import Sequence
from pathlib import Path

from experiments._column import Column
from experiments._settings import Settings
from experiments._tracking.labels import Labels, Place
from experiments._tracking.rows import row_runs
from experiments._tracking.session import current_session
from reports._scale import scale_notes
from reports._wandb.contents import example_rows, table_content
from reports._wandb.public import is_public_figure, public_results
from reports._wandb.runs import Artifact, Content, Record, Run
from stas_core._files import read_json


def track(settings: Settings, results: Record, columns: Sequence[Column], folder: Path) -> None:
    def runs() -> list[Run]:
        public = public_results(results)
        return row_runs(public, columns) + _table_runs(settings, public, folder)

    session = current_session()
    session.record(settings, runs)
    session.finish(results["experiment"])


def _table_runs(settings: Settings, public: Record, folder: Path) -> list[Run]:
    """Text and artifacts have runs of their own, so that asking later repeats nothing."""
    name, wanted = public["experiment"], settings.wandb
    labels = Labels(
        settings,
        Place(name),
        public["sample"],
        list(public["models"].values()),
        notes=[public["title"], *scale_notes([public])],
        tags=[*public["data"], *(f"seed-{seed}" for seed in public["seeds"])],
    )
    figures = sorted(folder.glob("*.png"))
    shown = [path for path in figures if is_public_figure(path)]
    content = table_content(public, shown)
    subject = [name, settings.profile, content.tables, [path.name for path in shown]]
    runs = [labels.run("results", f"{name} results", subject, lambda: content)]

    if wanted.text:
        file, private = folder / "examples.json", [path for path in figures if path not in shown]
        examples = example_rows(read_json(file)["examples"]) if file.exists() else []
        text = Content(tables={"examples": examples}, images=private)
        if examples or private:
            runs.append(labels.run("text", f"{name} text", [subject, examples], lambda: text))
    if "results" in wanted.artifacts:
        everything = sorted(path for path in folder.glob("[!.]*") if path.is_file())
        files, values = (everything, {}) if wanted.text else (shown, {"results.json": public})
        upload = Content(artifact=Artifact(f"results-{name}", "results", files, values))
        runs.append(labels.run("artifact", f"{name} files", [subject, wanted.text], lambda: upload))
    return runs
