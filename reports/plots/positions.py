"""Figure 4: the share of picks at each position."""

from functools import partial
from typing import TYPE_CHECKING

from reports.experiment import Record
from reports.grids.scores import place
from reports.plots.canvas import Plot, new_figure, styles
from reports.scale import short_scale
from stas_core.console import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def position_plots(results: Record) -> list[Plot]:
    if not any("positions" in row for row in results["rows"]):
        return []
    return [Plot("positions", "The share of picks at each position", partial(_figure, results))]


def _figure(results: Record) -> "Figure":
    rows = [row for row in results["rows"] if "positions" in row]
    figure = new_figure(6.2, 3.8, f"Measured on {place(results, rows[0])}. {short_scale(results)}")
    axes, positions, lines = figure.subplots(), range(1, len(rows[0]["positions"]) + 1), []
    for row, style in zip(rows, styles(), strict=False):
        # Hollow markers, so that rows which agree both show.
        lines += axes.plot(positions, row["positions"], mfc="none", clip_on=False, **style)
    axes.set(xlabel="Position of the sentence", ylabel="Share of picks", ylim=(0, None))
    axes.set_xticks(positions)
    axes.legend(lines, map(_label, rows))
    return figure


def _label(row: Record) -> str:
    has_kl = "kl" in row and row["id"] != "oracle"
    return printable(row["label"]) + (f", KL {row['kl']:.3f}" if has_kl else "")
