"""An experiment's figures, as PNG and PDF files in its folder."""

from collections.abc import Sequence
from pathlib import Path

from reports.experiment import Experiment
from reports.plots.canvas import Plot, rendered
from reports.plots.curves import curve_plots
from reports.plots.differences import difference_plots
from reports.plots.fiction import fiction_plots
from reports.plots.positions import position_plots
from reports.plots.sweep import sweep_plots
from stas_core.files import atomic_file, fingerprint

_VERSION = 1  # of the drawing code
_FORMATS = ("png", "pdf")
_UNMARKED = {"positions": ("positions",), "fiction": ("keywords", "along")}  # by older releases
_DRAWN_FROM = ("data", "models", "exhibits", "details", "profile", "changed", "warning")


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
    """Those that are not there already. Each file is stamped with its name and its results."""
    digest = _digest(experiment)
    for plot in plots:
        paths = {kind: experiment.folder / f"{plot.name}.{kind}" for kind in _FORMATS}
        stamp = _stamp(plot.name, digest)
        if not all(_holds(path, stamp) for path in paths.values()):
            for kind, content in rendered(plot, stamp).items():
                with atomic_file(paths[kind]) as file:
                    file.write(content)


def drawn(experiment: Experiment) -> list[Plot]:
    """Those whose PNG is there, and was drawn from these very results."""
    digest, folder = _digest(experiment), experiment.folder
    plots = plots_of(experiment)
    return [p for p in plots if _holds(folder / f"{p.name}.png", _stamp(p.name, digest))]


def remove_outdated(experiment: Experiment) -> None:
    """Our figures of other results. A user's own files stay, and so do renamed copies of ours."""
    digest, unmarked = _digest(experiment), _UNMARKED.get(experiment.results["kind"], ())
    for path in [path for kind in _FORMATS for path in experiment.folder.glob(f"*.{kind}")]:
        is_ours = path.stem in unmarked or _holds(path, _stamp(path.stem, ""))
        if is_ours and not _holds(path, _stamp(path.stem, digest)):
            path.unlink()


def _digest(experiment: Experiment) -> str:
    results = experiment.results
    rows = [{**row, "command": None} for row in results["rows"]]
    return fingerprint([_VERSION, rows, *map(results.get, _DRAWN_FROM)])


def _stamp(name: str, digest: str) -> str:
    return f"stas-suite figure {name} of {digest}"


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and text.encode(errors="replace") in path.read_bytes()
