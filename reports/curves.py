"""Figures of how a row was made: its loss curves, and its sweep on validation."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from reports.canvas import Plot, legend_above, new_figure, styles
from reports.grids import METRIC_NAMES, place
from reports.scale import corpus_name, short_scale
from reports.stored import Record, whole_trials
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
_RANKING = {"gamma1", "gamma2", "iterations", "temperature"}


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
            partial(_curves_figure, results, own, series, title, unit),
            "training",
            frozenset(fingerprint([name, curve["weights"]]) for curve in own),
        )
        for (name, series, title, unit), own in groups.items()
    ]


def _curves_figure(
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


def sweep_plots(results: Record, studies: Sequence[Record]) -> list[Plot]:
    """One for each row that tunes STAS's ranking, from its first seed."""
    first: dict[str, Record] = {}
    for study in studies:
        is_of_stas = {*study["fixed"], *study["trials"][0]} >= _RANKING
        if is_of_stas and {"gamma1", "gamma2"} & set(study["tuned"]):
            first.setdefault(f"sweep-{study['dataset']}-{study['row']}", study)
    return [
        Plot(
            name,
            f"Validation ROUGE over γ and iterations, for {study['label']}",
            partial(_sweep_figure, results, study),
            "sweep",
            frozenset([fingerprint(study["trials"])]),
        )
        for name, study in first.items()
    ]


def _sweep_figure(results: Record, study: Record) -> "Figure":
    everything = whole_trials(study)
    best = next(trial for trial in everything if trial["number"] == study["best"])
    trials = [trial for trial in everything if trial["temperature"] == best["temperature"]]
    refused = [t for t in trials if t["tied"] > max(study["max_tied"], best["tied"])]
    where = place(results, {"dataset": study["dataset"], "split": "validation"})
    caption = [f"{len(study['trials'])} trials of seed {study['seed']} on {where}."]
    if "temperature" in study["tuned"]:
        caption.append(f"Those at the chosen τ = {best['temperature']:g} are shown.")
    if refused:
        caption.append("Crossed trials could not win, as ties decided too many of their picks.")
    figure = new_figure(5.0, 3.5, " ".join([*caption, short_scale(results)]))
    axes = figure.subplots()

    def points(some: Sequence[Record]) -> list[tuple[float, ...]]:
        return list(zip(*sorted((_share(t), t["value"]) for t in some), strict=True))

    counts = {trial["iterations"] for trial in trials}
    in_order = sorted(counts, key=lambda count: (isinstance(count, str), count))
    for count, style in zip(in_order, styles(), strict=False):
        own = [trial for trial in trials if trial["iterations"] == count]
        label = count if isinstance(count, str) else f"T = {count}"
        axes.plot(*points(own), lw=1, ms=3.5, mfc="none", label=label, **style)
    if refused:
        axes.plot(*points(refused), "x", color="0.4", ms=8, mew=0.8)
    axes.plot(*points([best]), "k*", ms=14, mfc="white", label="chosen")
    metric = METRIC_NAMES.get(study["metric"], "mean ROUGE")
    axes.set(xlabel="γ1 / (γ1 + γ2)", ylabel=f"Validation {metric}", xlim=(-0.03, 1.03))
    axes.ticklabel_format(useOffset=False)
    axes.set_title(f"{study['label']} ({results['experiment']})")
    legend_above(axes, 5)
    return figure


def _share(trial: Record) -> float:
    """Only the ratio of the two weights matters."""
    return trial["gamma1"] / (trial["gamma1"] + trial["gamma2"])
