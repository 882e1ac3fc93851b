"""Each row's sweep on validation, as small panels that a page draws itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reports.axes import Axis, spanning
from reports.conditions import short_scale
from reports.grids import METRIC_NAMES, place, short_value
from reports.papers import counted, listed, table_names
from reports.stored import Experiment, Record, whole_trials
from stas_core.files import fingerprint

RANKING = {"gamma1", "gamma2", "iterations", "temperature"}
SHARE = "γ1 / (γ1 + γ2)"
_DEPTH = 2  # ROUGE points below the chosen trials that are in view
_LOGARITHMIC_FROM = 30  # the ratio of a setting's largest value to its smallest
Point = tuple[float, float]  # each from 0 to 1, from the left and from the bottom
Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Panel:
    title: str
    across: Ticks
    lines: list[list[Point]]  # one for each of the sweep's `legend`
    dots: list[Point]
    crosses: list[Point]
    chosen: list[Point]


@dataclass(frozen=True)
class Sweep:
    title: str
    caption: str
    up: Ticks  # which its panels share
    legend: list[str]
    panels: list[Panel]


class Landscape:
    """One seed's trials of STAS's ranking, at the chosen temperature."""

    def __init__(self, study: Record) -> None:
        everything = whole_trials(study)
        self.best = next(trial for trial in everything if trial["number"] == study["best"])
        self.trials = [t for t in everything if t["temperature"] == self.best["temperature"]]
        most = max(study["max_tied"], self.best["tied"])
        self.refused = [trial for trial in self.trials if trial["tied"] > most]

    def lines(self) -> dict[str, list[Record]]:
        """For each number of iterations."""
        counts = {trial["iterations"] for trial in self.trials}
        return {
            _iterations(count): [trial for trial in self.trials if trial["iterations"] == count]
            for count in sorted(counts, key=lambda count: (isinstance(count, str), count))
        }


def over_gamma(trials: Sequence[Record]) -> list[tuple[float, float]]:
    """Only the ratio of the two weights matters."""
    return sorted((t["gamma1"] / (t["gamma1"] + t["gamma2"]), t["value"]) for t in trials)


def is_pruned(trial: Record) -> bool:
    return bool(trial.get("pruned"))


def is_of_ranking(study: Record) -> bool:
    """Whether it tuned STAS's ranking and nothing else."""
    trials = whole_trials(study)
    is_of_stas = set(trials[0]) >= RANKING and set(study["tuned"]) <= RANKING
    return is_of_stas and not any(map(is_pruned, trials))


def measure(study: Record) -> str:
    return f"Validation {METRIC_NAMES.get(study['metric'], 'mean ROUGE')}"


def sweeps(experiments: Sequence[Experiment]) -> list[Sweep]:
    """Tables share their studies, and each is shown once. Those over γ come first."""
    found: dict[str, tuple[list[Record], list[Record]]] = {}
    for each in experiments:
        rows: dict[tuple[str, str], list[Record]] = {}
        for study in each.studies:
            rows.setdefault((study["dataset"], study["row"]), []).append(study)
        for studies in rows.values():
            key = fingerprint([study["trials"] for study in studies])
            holders = found.setdefault(key, (studies, []))[1]
            if not any(holder is each.results for holder in holders):
                holders.append(each.results)
    shown = [_sweep(studies, holders) for studies, holders in found.values()]
    return sorted(shown, key=lambda sweep: not sweep.legend)


def _sweep(studies: Sequence[Record], holders: Sequence[Record]) -> Sweep:
    first = studies[0]
    is_over_gamma = all(map(is_of_ranking, studies)) and bool(
        {"gamma1", "gamma2"} & {*first["tuned"]}
    )
    trials = [(s, t) for s in studies for t in s["trials"] if t["value"] is not None]
    values = [trial["value"] for _, trial in trials]
    chosen = [trial["value"] for study, trial in trials if trial["number"] == study["best"]]
    floor = min(chosen or values) - _DEPTH
    up = Axis(max(min(values), floor), max(values))
    where = place(holders[0], {"dataset": first["dataset"], "split": "validation"})
    each = f" for each of {len(studies)} seeds" if len(studies) > 1 else ""
    caption = [f"{measure(first)} of {counted(len(first['trials']), 'trial')}{each}, on {where}."]
    if is_over_gamma:
        legend, panels = _over_gamma(studies, up)
        caption.append(f"The x-axis is {SHARE}, and a panel's title gives the chosen values.")
        if "temperature" in first["tuned"]:
            caption.append("The trials at the chosen τ are shown.")
    else:
        legend, panels = [], [_over_setting(name, studies, up) for name in first["tuned"]]
        caption.append("A dot is the best trial at that value of the setting.")
    if any(panel.crosses for panel in panels):
        why = "too many of its picks came from tied scores" if is_over_gamma else "it was pruned"
        caption.append(f"A crossed trial could not win, as {why}.")
    if min(values) < floor:
        caption.append(
            f"Trials below {floor:.1f} are out of view; the lowest has {min(values):.1f}."
        )
    names = table_names(holders)
    return Sweep(
        f"{first['label']}, in {names[0]} and elsewhere"
        if len(names) > 3
        else f"{first['label']}, in {listed(names)}",
        " ".join([*caption, short_scale(holders[0])]),
        [(up.share(tick), f"{tick:.4g}") for tick in up.ticks(4)],
        legend,
        panels,
    )


def _over_gamma(studies: Sequence[Record], up: Axis) -> tuple[list[str], list[Panel]]:
    """A panel for each seed."""
    across, landscapes = Axis(0, 1), list(map(Landscape, studies))
    legend = list(dict.fromkeys(name for each in landscapes for name in each.lines()))

    def points(trials: Sequence[Record]) -> list[Point]:
        return [(across.share(x), up.share(y)) for x, y in over_gamma(trials)]

    panels = []
    for study, each in zip(studies, landscapes, strict=True):
        [(share, _)], lines = over_gamma([each.best]), each.lines()
        seed = "" if study["seed"] is None else f"Seed {study['seed']}: "
        panels.append(
            Panel(
                f"{seed}{share:.2f}, {_iterations(each.best['iterations'])}",
                [(across.share(tick), f"{tick:g}") for tick in (0, 0.5, 1)],
                [points(lines.get(name, [])) for name in legend],
                [],
                [point for point in points(each.refused) if point[1] >= 0],
                points([each.best]),
            )
        )
    return legend, panels


def _over_setting(name: str, studies: Sequence[Record], up: Axis) -> Panel:
    """With every seed's trials."""
    trials = [
        (study, trial)
        for study in studies
        for trial in whole_trials(study)
        if name in trial and trial["value"] is not None
    ]
    shares, across = _across([trial[name] for _, trial in trials])
    best: dict[tuple[Any, float], float] = {}
    crosses, chosen, picks = [], [], []
    for x, (study, trial) in zip(shares, trials, strict=True):
        y = up.share(trial["value"])
        if is_pruned(trial):
            crosses.append((x, y))
            continue
        best[study["seed"], x] = max(y, best.get((study["seed"], x), y))
        if trial["number"] == study["best"]:
            chosen.append((x, y))
            picks.append(short_value(trial[name]))
    title = name + (f" = {picks[0]}" if len(set(picks)) == 1 else "")
    dots = [(x, y) for (_, x), y in best.items() if y >= 0]
    return Panel(title, across, [], dots, [point for point in crosses if point[1] >= 0], chosen)


def _across(values: Sequence[Any]) -> tuple[list[float], Ticks]:
    """Each value's place, and the ticks. Values that are not all numbers are spaced evenly."""
    if not values or not all(type(value) in (int, float) for value in values):
        names = sorted(set(map(short_value, values)))
        places = {name: (i + 0.5) / len(names) for i, name in enumerate(names)}
        ticks = [(share, name[: max(22 // len(names), 2)]) for name, share in places.items()]
        return [places[short_value(value)] for value in values], ticks
    if 0 < _LOGARITHMIC_FROM * min(values) < max(values):
        axis = spanning(map(math.log10, values))
        powers = range(math.ceil(axis.low), math.floor(axis.high) + 1)
        ticks = [(axis.share(n), f"{10.0**n:g}") for n in powers[:: -(-len(powers) // 3)]]
        return [axis.share(math.log10(value)) for value in values], ticks
    axis = spanning(values)
    return list(map(axis.share, values)), [(axis.share(t), f"{t:g}") for t in axis.ticks(4)]


def _iterations(count: int | str) -> str:
    return count if isinstance(count, str) else f"T = {count}"
