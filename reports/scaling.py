"""Scores against the number of training articles: their grid, their plot and what they show."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from evaluation.learning import Networks, failures
from evaluation.significance import FEWEST_DOCUMENTS
from reports.canvas import COLOURS, Plot, new_figure, short_label, styles
from reports.conditions import PAPER_ARTICLES, is_users_table, short_scale
from reports.grids import BLANK, estimate, last_columns, place, published_gaps
from reports.page import Block, Grid, Notes
from reports.stored import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

CONTROL = "position_only"  # the series that scores a sentence by its position alone
_METRIC = "rouge1"
_DODGE = 1.035  # a factor along the axis, so that two series' bars do not hide each other


class _Published(NamedTuple):
    gain: float  # over the baseline
    articles: int


def scaling_blocks(results: Record, rows: Sequence[Record]) -> list[Block]:
    """`rows` are those of one corpus and split."""
    if not (sized := [row for row in rows if "size" in row]):
        return []
    smallest = "R-1 over its smallest size"
    columns = {
        f"R-1 over {_baseline(rows)}": "difference",
        "R-1 over position only": "over_control",
        smallest: "growth",
    }
    columns = {name: key for name, key in columns.items() if any(key in row for row in sized)}
    cells = [
        [row["label"], f"{row['size']['steps']:,}", f"{row['size']['passes']:.1f}"]
        + [estimate(row[key], _METRIC, "+", 2) if key in row else BLANK for key in columns.values()]
        for row in sized
    ]
    title = f"Measured gains at each number of training articles, on {place(results, rows[0])}"
    method = (
        "Each training set is a subset of the larger ones. Training and warm-up steps grow in "
        "proportion to the articles, so every model makes the same number of passes over its data, "
        "apart from rounding. A larger training set therefore also means more steps."
    )
    grid = Grid(title, ["System", "Steps", "Passes", *columns], cells)
    return [Notes([" ".join(trend(results, rows))]), grid, Notes([method])]


def short_trends(experiments: Sequence[Record]) -> list[str]:
    """For a conclusion: each answer, the change that it rests on, and whether that levels off."""
    return [
        f"{' '.join(trend(results, rows)[: 2 + (len(_main_series(rows)) > 2)])} "
        f"These changes were measured on {place(results, rows[0])}."
        for results in experiments
        for rows in last_columns(results).values()
        if any("size" in row for row in rows)
    ]


def trend(results: Record, rows: Sequence[Record]) -> list[str]:
    """Whether the gap to the paper is closing, by the interval between the two extreme sizes."""
    series = _main_series(rows)
    if not series or series[0]["size"]["articles"] == series[-1]["size"]["articles"]:
        return ["This run has STAS at fewer than two sizes of training set, so it shows no trend."]
    first, last = series[0], series[-1]
    change = (
        f"{_span(first, last)}, the ROUGE-1 of {_name(last)} changes by {_gain(last['growth'])}."
    )
    if obstacle := _obstacle(results, last):
        return [f"This run cannot say whether more training helps, because {obstacle}.", change]
    if short := [f"{r['size']['articles']:,}" for r in series if not _has_learned(results, r)]:
        change += f" With {' or '.join(short)} articles, the model has not yet learned its task."
    published = _published(results, rows, series)
    sentences = [_answer(series, published), change]
    if len(series) > 2:
        step = last["last_growth"]
        reading = "" if _sign(step) else ", which is not significantly different from zero"
        sentences.append(f"{_span(series[-2], last)} alone, it changes by {_gain(step)}{reading}.")
    if "difference" in last:
        paper = published and (
            f", and the paper reports {published.gain:+.2f} from {published.articles:,} articles"
        )
        sentences.append(
            f"At the largest size it differs from {_baseline(rows)} by "
            f"{_gain(last['difference'])}{paper or ''}."
        )
    if control := last.get("over_control"):
        readings = {1: "beats", 0: "does not differ significantly from", -1: "falls short of"}
        reading = readings[_sign(control)]
        sentences.append(
            f"At that size it {reading} its control, which scores sentences by position alone: the "
            f"difference is {_gain(control)}."
        )
    if last["split"] == "validation":
        sentences.append("These figures are from validation, on which each size was tuned.")
    return [*sentences, "Nothing here predicts the score at a size that was not measured."]


def _answer(series: Sequence[Record], published: _Published | None) -> str:
    sign = _sign(series[-1]["growth"])
    if published and _sign(series[0]["difference"], published.gain) < 0:
        if sign > 0 and _sign(series[-1]["difference"], published.gain) > 0:
            return "The gap to the paper closes within these sizes."
        return {
            1: "The gap to the paper narrows as the training grows.",
            0: "This run cannot tell whether the gap to the paper is closing.",
            -1: "The gap to the paper widens as the training grows.",
        }[sign]
    answer = {
        1: "More training raises the score.",
        0: "This run cannot tell whether more training raises the score.",
        -1: "More training lowers the score.",
    }[sign]
    no_gap = " Even the smallest training set gives a gain that is not clearly below the paper's."
    return answer + (no_gap if published else "")


def _has_learned(results: Record, row: Record) -> bool:
    networks = Networks({key: results["models"][key] for key in row["networks"]}, row["seeds"])
    return networks.learning("recovery") is not None and not failures([networks])


def _obstacle(results: Record, last: Record) -> str | None:
    obstacles = {
        "it ran on the bundled sample": results["data"][last["dataset"]]["sample"],
        f"it scored under {FEWEST_DOCUMENTS} articles": last["documents"] < FEWEST_DOCUMENTS,
        "one seed cannot compare two trainings (seeds=8 would train eight of each size)": (
            len(last["seeds"]) < 2
        ),
        "its largest model is not shown to have learned its task": not _has_learned(results, last),
    }
    return next((text for text, applies in obstacles.items() if applies), None)


def _sign(difference: Record, value: float = 0.0) -> int:
    """Of the difference less the value, or 0 if its interval holds the value."""
    low, high = difference["interval"][_METRIC]
    return (low > value) - (high < value)


def _gain(difference: Record) -> str:
    return estimate(difference, _METRIC, "+", 2)


def _span(first: Record, last: Record) -> str:
    return f"From {first['size']['articles']:,} to {last['size']['articles']:,} training articles"


def _name(row: Record) -> str:
    """Its label, less the size."""
    before, _, after = row["label"].rpartition(f", {row['size']['articles']:,} article")
    return before + after.removeprefix("s")


def _baseline(rows: Sequence[Record]) -> str:
    name = next((row["difference"]["from"] for row in rows if "difference" in row), None)
    return next((row["label"] for row in rows if row["id"] == name), "the baseline")


def _all_series(rows: Sequence[Record]) -> dict[str, list[Record]]:
    """Each from its smallest size to its largest."""
    series: dict[str, list[Record]] = {}
    for row in (row for row in rows if "size" in row):
        series.setdefault(row["size"]["series"], []).append(row)
    return series


def _main_series(rows: Sequence[Record]) -> list[Record]:
    """The table's first that has several sizes and is not the control."""
    others = (own for name, own in _all_series(rows).items() if name != CONTROL and len(own) > 1)
    return next(others, [])


def _published(
    results: Record, rows: Sequence[Record], series: Sequence[Record]
) -> _Published | None:
    """A user's table may quote any source, whose training set we do not know."""
    last = series[-1]
    gaps = None if is_users_table(results) else published_gaps(last, rows)
    return _Published(gaps[_METRIC], PAPER_ARTICLES[last["dataset"]]["train"]) if gaps else None


def scaling_plots(results: Record) -> list[Plot]:
    return [
        Plot(
            f"scale-{dataset}",
            f"ROUGE-1 over {short_label(_baseline(rows))} at each number of training articles",
            partial(_figure, results, rows),
        )
        for dataset, rows in last_columns(results).items()
        if any("size" in row and "difference" in row for row in rows)
    ]


def _figure(results: Record, rows: Sequence[Record]) -> "Figure":
    """The paper's figure is of another model, so it has a panel of its own and no line to ours."""
    series = list(_all_series([row for row in rows if "difference" in row]).values())
    published = next(filter(None, (_published(results, rows, own) for own in series)), None)
    seeds = len(series[0][0]["seeds"])
    points = f"Each point is a mean of {seeds} seeds" if seeds > 1 else "Each point is one seed"
    interval = "{confidence:.0%} intervals ({method})".format_map(results["interval"])
    caption = (
        f"Measured on {place(results, rows[0])}. {points}, and bars are {interval}. Steps grow "
        f"with the articles, so every size makes as many passes. {short_scale(results)}"
    )
    figure = new_figure(6.2, 3.7, caption)
    widths = [3.6, 1] if published else [1]
    panels = figure.subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)[0]
    name = short_label(_baseline(rows), 24)
    lines = _draw_measured(panels[0], series)
    for axes in panels:
        lines[name] = axes.axhline(0, color=COLOURS[0], lw=1, zorder=1)
    panels[0].set_ylabel(f"ROUGE-1 gain over {name}")
    if published:
        _draw_published(panels[1], published)
    panels[0].margins(y=0.12)
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=min(len(lines), 3))
    return figure


def _draw_measured(axes: "Axes", series: Sequence[Sequence[Record]]) -> dict[str, "Line2D"]:
    """Returns the lines, by their names."""
    lines, looks = {}, styles()
    next(looks)  # black is the baseline's
    for number, (own, style) in enumerate(zip(series, looks, strict=False)):
        x = [row["size"]["articles"] * _DODGE ** (number - (len(series) - 1) / 2) for row in own]
        gains = [row["difference"] for row in own]
        lows, highs = zip(*(gain["interval"][_METRIC] for gain in gains), strict=True)
        axes.vlines(x, lows, highs, style["color"], lw=1.6)
        style["linestyle"] = "--" if own[0]["size"]["series"] == CONTROL else "-"
        [lines[short_label(_name(own[0]), 28)]] = axes.plot(
            x, [gain[_METRIC] for gain in gains], lw=1.2, ms=5, **style
        )
    sizes = sorted({row["size"]["articles"] for own in series for row in own})
    axes.set(xscale="log", xlim=(sizes[0] / 1.4, sizes[-1] * 1.4), title="Measured")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes], rotation=45 * (len(sizes) > 5))
    axes.minorticks_off()
    axes.set_xlabel("Training articles (logarithmic)")
    return lines


def _draw_published(axes: "Axes", published: _Published) -> None:
    axes.plot(0, published.gain, "kx", ms=7, mew=1.4)
    text = f"{published.gain:+.2f}".replace("-", "−")
    axes.annotate(text, (0, published.gain), (5, 3), textcoords="offset points")
    axes.set(xlim=(-1, 1.3), facecolor="0.94", title="Published", xlabel="Paper's model")
    axes.set_xticks([0], [f"{published.articles:,}"])
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
