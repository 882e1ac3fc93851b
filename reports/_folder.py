"""An experiment's tables and figures, as files in its folder."""

from reports._csv import csv_files
from reports._experiment import Experiment
from reports._latex import as_latex
from reports._pages import results_page
from reports._plots import draw, plots_of, remove_outdated
from reports._scale import short_scale
from stas_core._files import write_text


def write_reports(experiment: Experiment, *, with_figures: bool) -> None:
    remove_outdated(experiment)
    if with_figures:
        draw(experiment, plots_of(experiment))
    page = results_page(experiment)
    texts = {
        "results.md": page.as_markdown(),
        "results.tex": as_latex(page, short_scale(experiment.results)),
        **csv_files(experiment),
    }
    for name, text in texts.items():
        if text:
            write_text(experiment.folder / name, text)
        else:
            (experiment.folder / name).unlink(missing_ok=True)
