"""The keyword graph of §4.1, and each scorer along a story."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from reports.experiment import Record
from reports.plots.canvas import COLOURS, Plot, new_figure
from reports.scale import short_scale
from stas_core.console import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEYWORD, _OTHER, _LINE = COLOURS[4], COLOURS[7], COLOURS[3]


def fiction_plots(results: Record) -> list[Plot]:
    plots = [
        Plot("keywords", "The best-ranked words of one story's graph", partial(_keywords, results)),
        Plot("along", "Each scorer along one story", partial(_along, results)),
    ]
    return [plot for plot in plots if results.get("exhibits", {}).get(plot.name)]


def _keywords(results: Record) -> "Figure":
    """The words stand on a circle, best first, so that no label hides another."""
    graph = results["exhibits"]["keywords"]
    ranks, phrases = graph["ranks"], "; ".join(graph["phrases"][:8]) or "none"
    caption = (
        f"The {len(ranks)} best of the {graph['nodes']} words in the graph of {_story(results)}, "
        "clockwise from the top. Area is PageRank. Keywords are bold, with their edges in colour. "
        f"Phrases: {phrases}. {results['warning'] or ''}"
    )
    figure = new_figure(6.2, 6.1, caption)
    axes = figure.subplots()
    angles = dict(zip(ranks, np.pi / 2 - np.linspace(0, 2 * np.pi, len(ranks), False), strict=True))
    places = {word: (np.cos(angle), np.sin(angle)) for word, angle in angles.items()}
    for first, second in graph["edges"]:
        is_strong = first in graph["keywords"] and second in graph["keywords"]
        style: Record = {"color": _KEYWORD if is_strong else "0.7", "lw": 0.7 if is_strong else 0.3}
        axes.plot(*zip(places[first], places[second], strict=True), zorder=1 + is_strong, **style)
    for word, (x, y) in places.items():
        is_keyword, area = word in graph["keywords"], 260 * ranks[word] / max(ranks.values())
        axes.scatter(x, y, area, _KEYWORD if is_keyword else _OTHER, zorder=3)
        axes.text(
            1.07 * x,
            1.07 * y,
            printable(word)[:20],
            rotation=np.degrees(angles[word]) + 180 * (x < 0),
            rotation_mode="anchor",
            ha="right" if x < 0 else "left",
            va="center",
            fontsize=9,
            fontweight="bold" if is_keyword else "normal",
        )
    axes.set(xlim=(-1.42, 1.42), ylim=(-1.42, 1.42), aspect="equal")
    axes.axis("off")
    return figure


def _along(results: Record) -> "Figure":
    along, labels = results["exhibits"]["along"], {r["id"]: r["label"] for r in results["rows"]}
    caption = (
        f"Each sentence's score in {_story(results)}, untuned. Triangles mark the "
        f"selector's picks. {short_scale(results)}"
    )
    figure = new_figure(6.2, 0.7 + 0.95 * len(along), caption)
    panels = figure.subplots(len(along), sharex=True, squeeze=False)[:, 0]
    for axes, (name, own) in zip(panels, along.items(), strict=True):
        scores, picks = np.array(own["scores"]), np.array(own["selected"], int)
        axes.plot(np.arange(len(scores)) + 1, scores, color=_LINE, lw=0.6)
        axes.plot(picks + 1, scores[picks], "v", color=_KEYWORD, ms=3)
        axes.set_title(labels[name], fontsize=9, pad=2)
        axes.tick_params(labelsize=7)
    panels[-1].set_xlabel("Sentence", fontsize=9)
    return figure


def _story(results: Record) -> str:
    exhibits = results["exhibits"]
    return f"{exhibits['split']} story {exhibits['story']} of {results['data']['fiction']['name']}"
