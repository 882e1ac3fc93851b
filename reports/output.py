"""Writing an output folder's tables, figures and index from the results that are stored there."""

import errno
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from reports.conditions import short_scale
from reports.csv import csv_files, csv_tables
from reports.figures import draw, plots_of
from reports.forest import draw_forest
from reports.index import TITLE, embedded, index_page, without_repeats
from reports.latex import as_latex
from reports.pages import conclusion_page, joint_page, markdown_page, results_page, told_apart
from reports.rebuild import check_figures
from reports.stored import (
    Experiment,
    experiment_folders,
    in_papers_order,
    read_experiment,
    read_experiments,
    readable,
)
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import user_path, write_text

_MARKDOWN_TABLES, _LATEX_TABLES = "results.md", "results.tex"
_INDEX_NAMES = ("index.html", "stas-suite.html")  # the second if the first is a user's own
_OUR_TITLE = f"<title>{TITLE}</title>".encode()  # by which we know our own
_HTML, _MARKDOWN = (".html", ".htm"), (".md", ".markdown", ".txt")


def write_reports(experiment: Experiment, *, with_figures: bool) -> None:
    if with_figures:
        draw(experiment, plots_of(experiment))
    page, folder = results_page(experiment), experiment.folder
    write_text(folder / _MARKDOWN_TABLES, page.as_markdown())
    write_text(folder / _LATEX_TABLES, as_latex(page, short_scale(experiment.results)))
    for name, text in csv_files(experiment).items():
        write_text(folder / name, text)


def remove_tables(experiment: Experiment) -> None:
    """Only those that an experiment of this kind may have."""
    for name in (_MARKDOWN_TABLES, _LATEX_TABLES, *csv_tables(experiment)):
        (experiment.folder / name).unlink(missing_ok=True)


def output_lock(output: Path) -> FileLock:
    """Several runs may end at once in one folder."""
    output.mkdir(parents=True, exist_ok=True)
    return FileLock(output / ".lock")


def refresh_index(output: Path, *, with_figures: bool) -> Path:
    """At the end of a run, which an earlier run's damaged results must not spoil."""
    experiments, problems = [], []
    for folder in experiment_folders(output):
        try:
            experiments.append(_sound(folder, with_figures))
        except (UserError, OSError) as error:
            problems.append(f"This report leaves out {folder.name}: {error}")
            notice(f"warning: {problems[-1]}")
    experiments = in_papers_order(experiments)
    write_text(index := _index_in(output), index_page(experiments, problems))
    _forest(output, experiments, with_figures)
    return index


def print_conclusions(done: Sequence[Experiment]) -> None:
    """Those of the reports that hold these experiments, which cover their neighbours too."""
    for output in dict.fromkeys(each.folder.parent for each in done):
        experiments = []
        for folder in experiment_folders(output):
            # The run has already warned of a damaged neighbour.
            with suppress(UserError, OSError), readable(folder):
                conclusion_page([experiment := read_experiment(folder)])
                experiments.append(experiment)
        print(conclusion_page(in_papers_order(experiments)).as_text(), flush=True)


def remove_index(folder: Path) -> None:
    _index_in(folder).unlink(missing_ok=True)


def report(folder: Path, page: Path | None, *, with_figures: bool = True) -> None:
    experiments = read_experiments(folder)
    check_figures(experiments)
    with readable(folder):
        if page is None:
            print(joint_page(experiments, folder).as_text(), flush=True)
            _rebuild(folder, experiments, with_figures)
            print(conclusion_page(experiments).as_text())
            return
        for experiment, plot in embedded(experiments) if with_figures else ():
            if is_html(page) or plot.section == "table":
                draw(experiment, [plot])
        if is_html(page):
            write_text(page, index_page(experiments))
        else:
            forest = _forest(folder, experiments, with_figures)
            write_text(page, markdown_page(experiments, page.parent, forest).as_markdown())
    notice(f"Wrote {page}")


def checked_page(text: str) -> Path:
    page = user_path(text)
    if page.is_dir() or text.endswith("/"):
        raise UserError(f"page={text} is a folder. Name a file that ends in .html or .md.")
    if page.exists() and page.suffix.lower() not in _HTML + _MARKDOWN:
        raise UserError(f"page={text} would replace that file. Name one that ends in .html or .md.")
    return page


def is_html(page: Path) -> bool:
    return page.suffix.lower() in _HTML


def _index_in(folder: Path) -> Path:
    usual, other = (folder / name for name in _INDEX_NAMES)
    return other if usual.exists() and _OUR_TITLE not in usual.read_bytes() else usual


def _forest(folder: Path, experiments: Sequence[Experiment], may_draw: bool) -> Path | None:
    results = [each.results for each in told_apart(experiments)]
    return draw_forest(results, folder, may_draw=may_draw)


def _rebuild(folder: Path, experiments: Sequence[Experiment], with_figures: bool) -> None:
    """Tables share sweeps and trainings, and the figure of each is drawn for only one of them."""
    try:
        every = [(each, plot) for each in experiments for plot in plots_of(each) if with_figures]
        shared = without_repeats([pair for pair in every if pair[1].shows])
        for experiment, plot in [*(pair for pair in every if not pair[1].shows), *shared]:
            draw(experiment, [plot])
        for experiment in experiments:
            # Without examples.json, the tables there may hold the only copy of the articles.
            if experiment.examples or "examples" not in experiment.results:
                write_reports(experiment, with_figures=False)
        write_text(_index_in(folder), index_page(experiments))
        _forest(folder, experiments, with_figures)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EROFS):
            raise
        notice(f"{folder} is read-only, so its files stay as they are.")
    else:
        notice(f"Wrote the tables and figures again. The report is {_index_in(folder)}")


def _sound(folder: Path, with_figures: bool) -> Experiment:
    experiment = read_experiment(folder)
    with readable(folder):
        if with_figures:
            draw(experiment, plots_of(experiment))
        index_page([experiment])  # alone first, so that a fault is traced to its folder
    return experiment
