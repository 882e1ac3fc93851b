"""Figures of how a row was made: its loss curves, and its sweep on validation."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from reports.canvas import COLOURS, Plot, file_name, legend_above, new_figure, short_label, styles
from reports.conditions import corpus_name, is_users_table, short_scale
from reports.grids import place, short_value
from reports.stored import SUPERVISED, Record, whole_trials
from reports.trials import RANKING, SHARE, Landscape, is_of_ranking, is_pruned, measure, over_gamma
from stas_core.files import fingerprint

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# For each series of a history: its file, title and unit.
_OF_STAS = {
    "train/msp": ("loss-msp", "Masked-sentence loss", "Nats per token"),
    "train/shuffling": ("loss-shuffling", "Shuffling loss", "Nats per slot"),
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
        if results["models"].get(curve["weights"], {}).get("supervised"):
            curve = {**curve, "variant": curve["variant"].removesuffix(SUPERVISED) + SUPERVISED}
        for series, (name, title, unit) in (_SERIES.get(curve["network"]) or _own(curve)).items():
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


def sweep_plots(results: Record, studies: Sequence[Record]) -> list[Plot]:
    """From each row's first seed. The constants of the papers' other rows get no figure."""
    first: dict[tuple[str, str], Record] = {}
    for study in studies:
        first.setdefault((study["dataset"], study["row"]), study)
    plots = []
    for study in first.values():
        tuned, trials = set(study["tuned"]), whole_trials(study)
        is_of_stas = set(trials[0]) >= RANKING
        is_of_training = any("." in name for name in tuned) or any(map(is_pruned, trials))
        if is_of_ranking(study):
            if not {"gamma1", "gamma2"} & tuned:
                continue
            figure, over = _landscape, "γ and iterations"
        elif is_of_stas or is_of_training or is_users_table(results):
            figure, over = _trials_figure, ", ".join(study["tuned"])
        else:
            continue
        plots.append(
            Plot(
                file_name("sweep", study["dataset"], study["row"]),
                f"Validation ROUGE over {over}, for {study['label']}",
                partial(figure, results, study),
                "sweep",
                frozenset([fingerprint(study["trials"])]),
            )
        )
    return plots


def _own(curve: Record) -> dict[str, tuple[str, str, str]]:
    """Any other module has a figure for each series, as two modules' losses are not alike."""
    module = curve["variant"].removesuffix(SUPERVISED)
    return {
        name: (file_name("loss", module, name), short_label(name, 30), short_label(name, 30))
        for name in curve["series"]
    }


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
            style |= {"label": None if number else short_label(variant, 50), "mfc": "none"}
            gap = max(1, len(own["steps"]) // 6)
            every = (gap * order // len(variants), gap)  # staggered, as variants' curves may agree
            axes.plot(own["steps"], own["values"], lw=1, ms=4, markevery=every, **style)
    axes.set(xlabel="Step", ylabel=unit, title=title)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.ticklabel_format(useOffset=False)
    legend_above(axes, 4 if max(map(len, variants)) < 12 else 1)
    return figure


def _landscape(results: Record, study: Record) -> "Figure":
    """Validation ROUGE over γ, with a line for each number of iterations."""
    landscape = Landscape(study)
    best, refused = landscape.best, landscape.refused
    caption = [_counted(results, study)]
    if "temperature" in study["tuned"]:
        caption.append(f"Those at the chosen τ = {best['temperature']:g} are shown.")
    if refused:
        caption.append("Crossed trials could not win, as too many picks came from tied scores.")
    figure = new_figure(5.0, 3.5, " ".join([*caption, short_scale(results)]))
    axes = figure.subplots()

    def points(some: Sequence[Record]) -> list[tuple[float, ...]]:
        return list(zip(*over_gamma(some), strict=True))

    for (label, own), style in zip(landscape.lines().items(), styles(), strict=False):
        axes.plot(*points(own), lw=1, ms=3.5, mfc="none", label=label, **style)
    if refused:
        axes.plot(*points(refused), "x", color="0.4", ms=8, mew=0.8)
    axes.plot(*points([best]), "k*", ms=14, mfc="white", label="chosen")
    axes.set(xlabel=SHARE, ylabel=measure(study), xlim=(-0.03, 1.03))
    axes.ticklabel_format(useOffset=False)
    axes.set_title(_title(results, study))
    legend_above(axes, 5)
    return figure


def _trials_figure(results: Record, study: Record) -> "Figure":
    """A panel for each tuned setting, with a point for each trial that has a value."""
    trials = [trial for trial in whole_trials(study) if trial["value"] is not None]
    finished = [trial for trial in trials if not is_pruned(trial)]
    series: dict[str, tuple[Sequence[Record], Record]] = {
        "finished": (finished, {"marker": "o", "color": COLOURS[3], "ms": 4, "mfc": "none"}),
        "pruned": (list(filter(is_pruned, trials)), {"marker": "x", "color": "0.4", "ms": 5}),
        "chosen": (
            [trial for trial in finished if trial["number"] == study["best"]],
            {"marker": "*", "color": "k", "ms": 14, "mfc": "white"},
        ),
    }
    caption = [_counted(results, study)]
    if pruned := sum(map(is_pruned, study["trials"])):
        caption.append(
            f"Pruned: {pruned}. Such a value is from an unfinished training, and cannot win."
        )
    if any(t["value"] > best["value"] for best in series["chosen"][0] for t in finished):
        caption.append("Better trials could not win, as too many picks came from tied scores.")
    names = study["tuned"]
    lines = math.ceil(len(names) / 2)
    figure = new_figure(5.0, 0.9 + 2.2 * lines, " ".join([*caption, short_scale(results)]))
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(lines, min(len(names), 2), number)
        values = [trial[name] for trial in trials if name in trial]
        is_numeric = all(type(value) in (int, float) for value in values)
        for label, (own, style) in series.items():
            if own := [trial for trial in own if name in trial]:
                x = [t[name] if is_numeric else short_label(short_value(t[name]), 16) for t in own]
                axes.plot(x, [trial["value"] for trial in own], ls="", label=label, **style)
        if is_numeric and values and 0 < 30 * min(values) < max(values):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        axes.margins(0.1)
        axes.set_xlabel(short_label(name, 32))
        if number % 2:
            axes.set_ylabel(measure(study))
    figure.axes[0].set_title(_title(results, study))
    legend_above(figure.axes[0], 3)
    return figure


def _counted(results: Record, study: Record) -> str:
    where = place(results, {"dataset": study["dataset"], "split": "validation"})
    seed = "" if study["seed"] is None else f" of seed {study['seed']}"
    return f"{len(study['trials'])} trials{seed} on {where}."


def _title(results: Record, study: Record) -> str:
    return f"{short_label(study['label'], 44)} ({short_label(results['experiment'], 20)})"
