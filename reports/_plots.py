"""Figures, drawn from results alone."""

import textwrap
from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reports._scale import short_scale
from reports._score_grids import place
from stas_core._console import printable
from stas_core._files import atomic_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Record = Mapping[str, Any]
# Okabe and Ito's, which colour-blind readers can tell apart. Markers say the same again.
COLOURS = ("#000000", "#E69F00", "#009E73", "#0072B2", "#D55E00", "#999999", "#CC79A7", "#56B4E9")
_MARKERS = "os^DvxP*"
_NO_DATE = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


def write_plots(results: Record, folder: Path) -> list[str]:
    """Returns the names of the files."""
    if results["kind"] != "positions":
        return []
    return save(_positions(results), folder, "positions")


def new_figure(width: float, height: float, caption: str) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    lines = textwrap.fill(printable(caption), int(15 * width))
    figure.supxlabel(lines, fontsize=8, x=0.01, ha="left", parse_math=False)
    return figure


def save(figure: "Figure", folder: Path, name: str) -> list[str]:
    for extension, metadata in _NO_DATE.items():
        with atomic_file(folder / f"{name}.{extension}") as file:
            figure.savefig(file, format=extension, dpi=130, metadata=metadata)
    return [f"{name}.{extension}" for extension in _NO_DATE]


def _positions(results: Record) -> "Figure":
    rows = [row for row in results["rows"] if "positions" in row]
    where = place(results, results["rows"][0])
    figure = new_figure(7.5, 4.4, f"Measured on {where}. {short_scale(results)}")
    axes = figure.subplots()
    for row, colour, marker in zip(rows, cycle(COLOURS), cycle(_MARKERS)):
        has_kl = "kl" in row and row["id"] != "oracle"
        label = printable(row["label"]) + (f", KL {row['kl']:.3f}" if has_kl else "")
        positions = range(1, len(row["positions"]) + 1)
        style = {"color": colour, "marker": marker, "ms": 5, "clip_on": False}
        axes.plot(positions, row["positions"], label=label.replace("$", r"\$"), **style)
        axes.set_xticks(positions)
    axes.set(xlabel="Position of the sentence", ylabel="Share of picks", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    if rows:
        axes.legend(frameon=False, fontsize=9)
    return figure
