"""Rebuilding an output folder's reports from what is stored there."""

import errno
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from experiments._publishing.stored import (
    experiment_folders,
    in_papers_order,
    read_experiment,
    read_experiments,
    readable,
)
from reports._experiment import Experiment
from reports._folder import write_reports
from reports._html.index import index_page
from reports._pages import joint_page
from reports._plots import draw, plots_of
from stas_core import UserError
from stas_core._console import notice
from stas_core._files import write_text

INDEX = "index.html"


def refresh_index(output: Path, *, with_figures: bool) -> Path:
    """At the end of a run, which an earlier run's damaged results must not spoil."""
    with FileLock(output / f".{INDEX}.lock"):  # so that the last of two runs shows both
        experiments, problems = [], []
        for folder in experiment_folders(output):
            try:
                experiments.append(_sound(folder, with_figures))
            except (UserError, OSError) as error:
                problems.append(f"This report leaves out {folder.name}: {error}")
                notice(f"warning: {problems[-1]}")
        write_text(output / INDEX, index_page(in_papers_order(experiments), problems))
    return output / INDEX


def report(folder: Path, page: Path | None) -> None:
    experiments = read_experiments(folder)
    with readable(folder):
        if page is None:
            print(joint_page(experiments, folder).as_text())
            _rebuild(folder, experiments)
            return
        for experiment in experiments:
            plots = plots_of(experiment)
            draw(experiment, [p for p in plots if is_html(page) or p.section == "table"])
        if is_html(page):
            write_text(page, index_page(experiments))
        else:
            write_text(page, joint_page(experiments, page.parent).as_markdown())
    notice(f"Wrote {page}")


def is_html(page: Path) -> bool:
    return page.suffix.lower() in (".html", ".htm")


def _rebuild(folder: Path, experiments: Sequence[Experiment]) -> None:
    try:
        for experiment in experiments:
            # Without examples.json, the tables there may hold the only copy of the articles.
            if experiment.examples or experiment.results["kind"] != "examples":
                write_reports(experiment, with_figures=True)
        write_text(folder / INDEX, index_page(experiments))
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EROFS):
            raise
        notice(f"{folder} is read-only, so its files stay as they are.")
    else:
        notice(f"Wrote the tables and figures again. The report is {folder / INDEX}")


def _sound(folder: Path, with_figures: bool) -> Experiment:
    experiment = read_experiment(folder)
    with readable(folder):
        if with_figures:
            draw(experiment, plots_of(experiment))
        index_page([experiment])
    return experiment
