"""Paired differences with their intervals, one band for each row."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from evaluation.scoring import METRICS
from reports.experiment import Record
from reports.grids.scores import METRIC_NAMES, last_columns, place, published_gaps
from reports.plots.canvas import COLOURS, Plot, legend_above, new_figure
from reports.scale import short_scale
from stas_core.console import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STYLES = ((COLOURS[3], "o"), (COLOURS[1], "s"), (COLOURS[2], "^"))
_OFFSETS = (-0.26, 0.0, 0.26)
_LINEAR_UP_TO = 4  # beyond which one far row would hide the others' intervals
_TICKS = (0, 1, 2, 5, 10, 20, 50)


@dataclass(frozen=True)
class Band:
    label: str
    measured: Record  # each metric, and their `interval`
    published: Record | None = None


def difference_plots(results: Record) -> list[Plot]:
    if results["kind"] in ("positions", "examples"):
        return []
    plots = []
    for dataset, rows in last_columns(results).items():
        shown = [row for row in rows if "difference" in row and "ablation" not in row]
        if not shown:
            continue
        base = next(row for row in rows if row["id"] == shown[0]["difference"]["from"])
        bands = [Band(_label(row), row["difference"], published_gaps(row, base)) for row in shown]
        about = f"Paired differences from {base['label']} on {place(results, base)}"
        caption = (
            f"{about}. Bars are {results['interval']['confidence']:.0%} bootstrap intervals over "
            f"documents, and leave out how seeds differ. {short_scale(results)}"
        )
        figure = partial(differences_figure, bands, f"Difference from {base['label']}", caption)
        plots.append(Plot(f"differences-{dataset}", about, figure))
    return plots


def differences_figure(bands: Sequence[Band], axis: str, caption: str) -> "Figure":
    figure = new_figure(6.2, 1.15 + 0.42 * len(bands), caption)
    axes = figure.subplots()
    for metric, offset, (colour, marker) in zip(METRICS, _OFFSETS, _STYLES, strict=True):
        heights = [i + offset for i in range(len(bands))]
        lows, highs = zip(*(band.measured["interval"][metric] for band in bands), strict=True)
        axes.hlines(heights, lows, highs, colour, lw=1.6)
        values = [band.measured[metric] for band in bands]
        axes.plot(values, heights, marker, c=colour, ms=4, label=f"Measured {METRIC_NAMES[metric]}")
    published = [
        (band.published[metric], i + offset)
        for i, band in enumerate(bands)
        if band.published
        for metric, offset in zip(METRICS, _OFFSETS, strict=True)
    ]
    if published:
        axes.plot(*zip(*published, strict=True), "kx", ms=4, mew=0.9, label="Published")
    for i in range(0, len(bands), 2):
        axes.axhspan(i - 0.5, i + 0.5, color="0.95", lw=0, zorder=0)
    axes.axvline(0, color="0.3", lw=0.8, zorder=1)
    labels = [textwrap.fill(printable(band.label), 24, max_lines=3) for band in bands]
    axes.set_yticks(range(len(bands)), labels, fontsize=9)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(bands) - 0.5, -0.5)
    axes.set_xlabel(f"{printable(axis)}, in ROUGE points{_compress_far_values(axes)}")
    legend_above(axes, 4)
    return figure


def _compress_far_values(axes: "Axes") -> str:
    """Returns what the axis's label must then add."""
    if max(map(abs, axes.get_xlim())) <= _LINEAR_UP_TO:
        return ""
    axes.set_xscale("symlog", linthresh=1, linscale=0.55)
    axes.autoscale_view(scaley=False)
    low, high = axes.get_xlim()
    ticks = sorted({sign * t for t in _TICKS for sign in (-1, 1) if low <= sign * t <= high})
    axes.set_xticks(ticks, [f"{tick:+d}".replace("-", "−") if tick else "0" for tick in ticks])
    axes.minorticks_off()
    return "\n(linear within ±1, logarithmic beyond)"


def _label(row: Record) -> str:
    kinds = {"tuned": ", tuned", "selectors": " selector"}
    return row["label"] + kinds.get(row.get("group", ""), "")
