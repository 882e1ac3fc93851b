"""An experiment's tables and figures, as files in its folder."""

from pathlib import Path

from reports._csv import CSV_NAMES, csv_files
from reports._experiment import Experiment
from reports._latex import as_latex
from reports._pages import results_page
from reports._plots import draw, plots_of
from reports._scale import short_scale
from stas_core._files import write_text

_MARKDOWN, _LATEX = "results.md", "results.tex"


def write_reports(experiment: Experiment, *, with_figures: bool) -> None:
    if with_figures:
        draw(experiment, plots_of(experiment))
    page, folder = results_page(experiment), experiment.folder
    write_text(folder / _MARKDOWN, page.as_markdown())
    write_text(folder / _LATEX, as_latex(page, short_scale(experiment.results)))
    for name, text in csv_files(experiment).items():
        write_text(folder / name, text)


def remove_tables(folder: Path) -> None:
    for name in (_MARKDOWN, _LATEX, *CSV_NAMES):
        (folder / name).unlink(missing_ok=True)
