"""An experiment's tables and figures, as files in its folder."""

from reports.csv import csv_files, csv_tables
from reports.experiment import Experiment
from reports.latex import as_latex
from reports.pages import results_page
from reports.plots import draw, plots_of
from reports.scale import short_scale
from stas_core.files import write_text

_MARKDOWN, _LATEX = "results.md", "results.tex"


def write_reports(experiment: Experiment, *, with_figures: bool) -> None:
    if with_figures:
        draw(experiment, plots_of(experiment))
    page, folder = results_page(experiment), experiment.folder
    write_text(folder / _MARKDOWN, page.as_markdown())
    write_text(folder / _LATEX, as_latex(page, short_scale(experiment.results)))
    for name, text in csv_files(experiment).items():
        write_text(folder / name, text)


def remove_tables(experiment: Experiment) -> None:
    """Only those that an experiment of this kind may have."""
    for name in (_MARKDOWN, _LATEX, *csv_tables(experiment)):
        (experiment.folder / name).unlink(missing_ok=True)
