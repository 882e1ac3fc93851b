"""An experiment's figures, as PNG and PDF files in its folder."""

from collections.abc import Sequence
from pathlib import Path

from reports._experiment import Experiment
from reports._plots.canvas import Plot, rendered
from reports._plots.curves import curve_plots
from reports._plots.differences import difference_plots
from reports._plots.fiction import fiction_plots
from reports._plots.positions import position_plots
from reports._plots.sweep import sweep_plots
from stas_core._files import atomic_file, fingerprint

_VERSION = 1  # of the drawing code
_FORMATS = ("png", "pdf")
_MARK = "stas-suite figure "
_UNMARKED = ("positions", "keywords", "along")  # folders from before the mark hold these
_DRAWN_FROM = ("data", "models", "exhibits", "details", "profile", "warning")


def plots_of(experiment: Experiment) -> list[Plot]:
    results = experiment.results
    return [
        *position_plots(results),
        *difference_plots(results),
        *fiction_plots(results),
        *sweep_plots(results, experiment.studies),
        *curve_plots(results, experiment.curves),
    ]


def draw(experiment: Experiment, plots: Sequence[Plot]) -> None:
    """Those that are not there already."""
    stamp = _stamp(experiment)
    for plot in plots:
        paths = {kind: experiment.folder / f"{plot.name}.{kind}" for kind in _FORMATS}
        if not all(_holds(path, stamp) for path in paths.values()):
            for kind, content in rendered(plot, stamp).items():
                with atomic_file(paths[kind]) as file:
                    file.write(content)


def drawn(experiment: Experiment) -> list[Plot]:
    """Those whose PNG is there, and was drawn from these very results."""
    stamp, folder = _stamp(experiment), experiment.folder
    return [plot for plot in plots_of(experiment) if _holds(folder / f"{plot.name}.png", stamp)]


def remove_outdated(experiment: Experiment) -> None:
    """Our figures of other results. A user's own files stay."""
    stamp = _stamp(experiment)
    for path in (path for kind in _FORMATS for path in experiment.folder.glob(f"*.{kind}")):
        if (path.stem in _UNMARKED or _holds(path, _MARK)) and not _holds(path, stamp):
            path.unlink(missing_ok=True)


def _stamp(experiment: Experiment) -> str:
    results = experiment.results
    rows = [{**row, "command": None} for row in results["rows"]]
    return _MARK + fingerprint([_VERSION, rows, *map(results.get, _DRAWN_FROM)])


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and text.encode() in path.read_bytes()
