"""A study's landscape: validation ROUGE over γ, with a line for each number of iterations."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from reports.experiment import Record, whole_trials
from reports.grids.scores import METRIC_NAMES, place
from reports.plots.canvas import Plot, legend_above, new_figure, styles
from reports.scale import short_scale
from stas_core.files import fingerprint

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RANKING = {"gamma1", "gamma2", "iterations", "temperature"}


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
            partial(_figure, results, study),
            "sweep",
            frozenset([fingerprint(study["trials"])]),
        )
        for name, study in first.items()
    ]


def _figure(results: Record, study: Record) -> "Figure":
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
