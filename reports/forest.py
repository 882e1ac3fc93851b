"""The forest plot: every claim's measured effect, with its interval, beside the published one.

A page draws these panels itself, so that they fit a phone. The figure is for a README or a paper.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evaluation.verdicts import region
from reports.axes import Axis, spanning
from reports.canvas import COLOURS, Plot, new_figure, short_label
from reports.claims import explanation, method_notes, outcome, supervised_remark
from reports.conclusion import CAVEAT, has_caveat
from reports.conditions import STAND_INS, has_stand_ins, is_users_table, with_holders
from reports.figures import draw_for_folder
from reports.glossary import Glossary
from reports.grids import BLANK, MEASURES, METRIC_NAMES
from reports.papers import (
    FICTION,
    Family,
    Subject,
    listed,
    rests_on_small_model,
    subjects,
    table_names,
)
from reports.stored import SUPERVISED, Record, supervised_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DESCRIPTION = "Each claim's measured effect with its interval, beside the published effect"
_UNITS = {
    "rouge": "Difference in ROUGE points",
    "kl": "Difference in KL divergence, in nats",
    "r2": "R² itself, not a difference",
}
_COMPRESSED = "; logarithmic beyond ±1"
_INKS = {"supported": COLOURS[3], "contradicted": COLOURS[4], "inconclusive": "0.25"}
_WIDTH, _LINE, _HEADING, _SCALE = 9.6, 0.29, 0.52, 0.42  # of the figure and its parts, in inches
_PLOT = (0.37, 0.285)  # its left edge and its width, as shares of the figure's


@dataclass(frozen=True)
class Effect:
    """One claim's line."""

    text: str
    measure: str
    remarks: list[str]  # the rival that is shown, and its supervised rows
    outcome: str
    value: float
    interval: tuple[float, float]
    published: float | None
    claimed: tuple[float, float]  # where the claim says that the value lies
    digits: int
    sentences: list[str]

    @property
    def remark(self) -> str:
        return ", ".join([self.measure, *self.remarks])

    @property
    def verdict(self) -> str:
        return "no verdict" if self.outcome == "untested" else self.outcome

    @property
    def measured_text(self) -> str:
        return "{} [{}, {}]".format(*map(self._number, (self.value, *self.interval)))

    @property
    def published_text(self) -> str:
        return BLANK if self.published is None else self._number(self.published)

    def _number(self, value: float) -> str:
        return f"{value:+.{self.digits}f}".replace("-", "−")


@dataclass(frozen=True)
class Panel:
    """The lines that share a unit, and so an axis."""

    unit: str
    axis: Axis
    effects: list[Effect]

    def share(self, value: float) -> float:
        return min(max(self.axis.share(value), 0), 1)

    def is_bend(self, value: float) -> bool:
        return self.axis.is_compressed and abs(value) == 1

    def ticks(self) -> list[tuple[float, str]]:
        return [(t, f"{t:+g}".replace("-", "−") if t else "0") for t in self.axis.ticks()]


@dataclass(frozen=True)
class Group:
    """One family of claims."""

    title: str
    scale: str
    panels: list[Panel]

    @property
    def has_published(self) -> bool:
        return any(
            effect.published is not None for panel in self.panels for effect in panel.effects
        )


def forest(results: Sequence[Record]) -> list[Group]:
    """Of the claims that were measured. All that have one unit have one axis."""
    families = [(each, family) for each in subjects(results) for family in each.families]
    measured = [c for _, family in families for c in family.claims if "interval" in c]
    axes = {
        unit: spanning(
            (value for claim in measured if _unit(claim) == unit for value in _extent(claim)),
            may_compress=unit == "rouge",
        )
        for unit in map(_unit, measured)
    }
    groups = []
    for subject, family in families:
        panels = []
        for unit in (unit for unit in _UNITS if unit in axes):
            if own := [c for c in family.claims if "interval" in c and _unit(c) == unit]:
                name = _UNITS[unit] + _COMPRESSED * axes[unit].is_compressed
                panels.append(Panel(name, axes[unit], list(map(_effect, own))))
        if panels:
            title = f"{subject.title}, on {family.place}"
            groups.append(Group(title, _scale(subject, family), panels))
    return groups


def draw_forest(results: Sequence[Record], folder: Path, *, may_draw: bool = True) -> Path | None:
    """As claims.png and claims.pdf. Returns the PNG, if any claim was measured."""
    groups = forest(results)
    caption = [
        "A bar is the measured interval. The shaded band is the range that the claim predicts.",
        *method_notes(results),
    ]
    if any(CAVEAT in each.text for g in groups for panel in g.panels for each in panel.effects):
        caption.append(f"{CAVEAT} marks a verdict with a caveat, which the report gives.")
    plot = Plot("claims", DESCRIPTION, partial(forest_figure, groups, " ".join(caption)))
    # Rounded, as the last digits of an interval may depend on the processor.
    source = [caption, re.sub(r"(\.\d{6})\d+", r"\1", repr(groups))]
    return draw_for_folder(folder, plot, source, may_draw=may_draw and bool(groups))


def _unit(claim: Record) -> str:
    return "rouge" if claim["measure"] in METRIC_NAMES else claim["measure"]


def _extent(claim: Record) -> list[float]:
    return [
        0,
        *claim["interval"],
        claim["published"] or 0,
        *region(claim["expect"], claim["margin"]),
    ]


def _effect(claim: Record) -> Effect:
    results, measure = claim["results"], MEASURES[claim["measure"]]
    labels = {r["id"]: r["label"] for r in results["rows"] if r["dataset"] == claim["dataset"]}
    shown = [name for name in (claim["first"], claim.get("second")) if name]
    rival = labels.get(claim.get("second"), "").removesuffix(SUPERVISED)
    remarks = [f"against {rival}"] if len(claim["rivals"]) > 1 else []
    remarks += supervised_remark([name for name in supervised_in(results, claim) if name in shown])
    whose = " less that of ".join(f"“{labels.get(name, name)}”" for name in shown)
    opening = f"The effect is the {measure} of {whose}, in {listed(table_names([results]))}."
    terms = Glossary().notes([claim["text"], whose], is_users=is_users_table(results))
    return Effect(
        claim["text"] + CAVEAT * has_caveat(claim),
        measure,
        remarks,
        outcome(claim),
        claim["difference"],
        tuple(claim["interval"]),
        claim["published"],
        region(claim["expect"], claim["margin"]),
        2 if _unit(claim) == "rouge" else 3,
        [opening, *explanation(claim), *terms.lines],
    )


def _scale(subject: Subject, family: Family) -> str:
    results = list({id(claim["results"]): claim["results"] for claim in family.claims}.values())
    notes = []
    if any(map(rests_on_small_model, family.claims)):
        notes.append("STAS is a small model, not the paper's.")
    if any(map(has_stand_ins, results)):
        notes.append(STAND_INS)
    if subject.name == FICTION:
        notes.append(
            "The published effects were measured on other stories, with an unnamed ROUGE variant."
        )
    return " ".join([*notes, *with_holders(results, lambda each: filter(None, [each["warning"]]))])


def forest_figure(groups: Sequence[Group], caption: str) -> "Figure":
    """Laid out from the top, in inches, so that every line has the same height."""
    panels = [panel for group in groups for panel in group.panels]
    body = _HEADING * len(groups) + sum(_SCALE + _LINE * len(panel.effects) for panel in panels)
    figure = new_figure(_WIDTH, body + 0.55, caption)
    figure.set_layout_engine("none")
    height, depth = figure.get_figheight(), 0.3
    for group in groups:
        top = 1 - (depth + 0.2) / height
        figure.text(0.01, top, short_label(group.title, 100), fontsize=10.5, weight="bold")
        figure.text(0.01, top - 0.18 / height, short_label(group.scale, 170), fontsize=8)
        for x, name in ((0.822, "Measured"), (0.9, "Published" * group.has_published)):
            figure.text(x, top - 0.3 / height, name, ha="right", fontsize=8, weight="bold")
        depth += _HEADING
        for panel in group.panels:
            depth += _LINE * len(panel.effects)
            box = (_PLOT[0], 1 - depth / height, _PLOT[1], _LINE * len(panel.effects) / height)
            _draw(figure.add_axes(box), panel, group.has_published)
            depth += _SCALE
    keys = [figure.axes[0].plot([], [], "o-", color="0.25", ms=4, label="Measured")[0]]
    if any(group.has_published for group in groups):
        keys += figure.axes[0].plot([], [], "kD", ms=4, mfc="white", label="Published")
    figure.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.52, 1), ncols=2)
    return figure


def _draw(axes: "Axes", panel: Panel, has_published: bool) -> None:
    """Across, the axes run from 0 to 1, as they do on a page."""
    from matplotlib.transforms import blended_transform_factory

    beside = blended_transform_factory(axes.figure.transFigure, axes.transData)
    write = partial(axes.text, transform=beside, va="center", fontsize=8.5)
    for y, effect in enumerate(panel.effects):
        ink, (low, high) = _INKS.get(effect.outcome, "0.6"), map(panel.share, effect.claimed)
        axes.barh(y, high - low, 0.86, low, color="#e3eef7", lw=0, zorder=0)
        axes.plot(list(map(panel.share, effect.interval)), [y - 0.12] * 2, color=ink, lw=1.8)
        axes.plot(panel.share(effect.value), y - 0.12, "o", color=ink, ms=4)
        if effect.published is not None:
            axes.plot(panel.share(effect.published), y + 0.22, "kD", ms=3.6, mfc="white", mew=0.9)
        lines = textwrap.wrap(short_label(f"{effect.text} ({effect.remark})", 110), 56)
        write(0.01, y, "\n".join(lines[:2]), fontsize=8, linespacing=0.95)
        write(0.822, y, effect.measured_text, ha="right")
        write(0.9, y, effect.published_text if has_published else "", ha="right", style="italic")
        write(0.91, y, effect.verdict, color=ink)
    for tick, _ in panel.ticks():
        is_bend = panel.is_bend(tick)
        colour = "0.2" if tick == 0 else "0.5" if is_bend else "0.85"
        axes.axvline(
            panel.share(tick), color=colour, lw=0.7, ls=":" if is_bend else "-", zorder=0.5
        )
    ticks, labels = zip(*panel.ticks(), strict=True)
    axes.set_xticks(list(map(panel.share, ticks)), labels, fontsize=7.5)
    axes.set(xlim=(0, 1), ylim=(len(panel.effects) - 0.5, -0.5), yticks=[])
    axes.set_xlabel(panel.unit, fontsize=8, labelpad=1)
    axes.tick_params(length=2, pad=1)
    axes.spines["left"].set_visible(False)
