"""Figures, drawn from results alone."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reports._canvas import COLOURS, FORMATS, new_figure, save
from reports._fiction_plots import along_figure, keywords_figure
from reports._scale import short_scale
from reports._score_grids import place
from stas_core._console import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Record = Mapping[str, Any]
_MARKERS = "os^DvxP*"


def write_plots(results: Record, folder: Path) -> list[str]:
    """Returns the names of the files. A figure that these results lack is removed."""
    exhibits, names = results.get("exhibits", {}), []
    figures = {
        "positions": {"positions": (_positions, True)},
        "fiction": {
            "keywords": (keywords_figure, exhibits.get("keywords")),
            "along": (along_figure, exhibits.get("along")),
        },
    }
    for name, (draw, has_content) in figures.get(results["kind"], {}).items():
        files = [f"{name}.{extension}" for extension in FORMATS]
        for file in files:
            (folder / file).unlink(missing_ok=True)
        if has_content:
            save(draw(results), folder, name)
            names += files
    return names


def _positions(results: Record) -> "Figure":
    rows = [row for row in results["rows"] if "positions" in row]
    where = place(results, results["rows"][0])
    figure = new_figure(7.5, 4.4, f"Measured on {where}. {short_scale(results)}")
    axes, lines = figure.subplots(), cycle(["-", "--"])
    for row, colour, marker in zip(rows, cycle(COLOURS), cycle(_MARKERS)):
        has_kl = "kl" in row and row["id"] != "oracle"
        label = printable(row["label"]) + (f", KL {row['kl']:.3f}" if has_kl else "")
        positions = range(1, len(row["positions"]) + 1)
        # Hollow markers and dashes, so that rows which agree both show.
        style: Record = {"c": colour, "marker": marker, "mfc": "none", "ls": next(lines)}
        axes.plot(
            positions, row["positions"], label=label.replace("$", r"\$"), clip_on=False, **style
        )
        axes.set_xticks(positions)
    axes.set(xlabel="Position of the sentence", ylabel="Share of picks", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    if rows:
        axes.legend(frameon=False, fontsize=9)
    return figure
