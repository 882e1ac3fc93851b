"""Loss curves, with STAS's variants overlaid and a figure for each other objective."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from reports.experiment import Record
from reports.plots.canvas import Plot, legend_above, new_figure, styles
from reports.scale import corpus_name, short_scale
from stas_core.files import fingerprint

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# For each series of a history: its file, title and unit.
_OF_STAS = {
    "train/msp": ("loss-msp", "Masked-sentence loss", "Nats a token"),
    "train/shuffling": ("loss-shuffling", "Shuffling loss", "Nats a slot"),
    "train/vector": ("loss-vector", "Auxiliary vector loss", "Loss"),
    "validation/rouge1": ("validation", "Validation R-1 in training", "Best R-1 on the grid"),
}
_SERIES = {
    "stas": _OF_STAS,
    "pacsum": {"train/loss": ("loss-pacsum", "PacSum's fine-tuning loss", "Loss")},
    "skipthought": {"train/loss": ("loss-skipthought", "Skip-thought's loss", "Loss")},
}


def curve_plots(results: Record, curves: Sequence[Record]) -> list[Plot]:
    groups: dict[tuple[str, str, str, str], list[Record]] = {}
    for curve in curves:
        for series, (name, title, unit) in _SERIES[curve["network"]].items():
            if series in curve["series"]:
                title += f" on {corpus_name(results, curve['dataset'])}"
                key = (f"{name}-{curve['dataset']}", series, title, unit)
                groups.setdefault(key, []).append(curve)
    return [
        Plot(
            name,
            f"{title}: {', '.join(dict.fromkeys(curve['variant'] for curve in own))}",
            partial(_figure, results, own, series, title, unit),
            "training",
            frozenset(fingerprint([name, curve["weights"]]) for curve in own),
        )
        for (name, series, title, unit), own in groups.items()
    ]


def _figure(
    results: Record, curves: Sequence[Record], series: str, title: str, unit: str
) -> "Figure":
    variants: dict[str, list[Record]] = {}
    for curve in curves:
        variants.setdefault(curve["variant"], []).append(curve["series"][series])
    caption = []
    if len(curves) > len(variants):
        caption.append("One line for each seed.")
    if (span := max(curve["series"][series]["span"] for curve in curves)) > 1:
        caption.append(f"A point is a mean of up to {span:,} values.")
    figure = new_figure(5.0, 3.3, " ".join([*caption, short_scale(results)]))
    axes = figure.subplots()
    for order, (variant, style) in enumerate(zip(variants, styles(), strict=False)):
        for number, own in enumerate(variants[variant]):
            style |= {"label": None if number else variant, "mfc": "none"}
            gap = max(1, len(own["steps"]) // 6)
            every = (gap * order // len(variants), gap)  # staggered, as variants' curves may agree
            axes.plot(own["steps"], own["values"], lw=1, ms=4, markevery=every, **style)
    axes.set(xlabel="Step", ylabel=unit, title=title)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.ticklabel_format(useOffset=False)
    legend_above(axes, 4 if max(map(len, variants)) < 12 else 1)
    return figure
