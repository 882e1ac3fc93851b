"""The fiction experiment's results as grids."""

from collections.abc import Callable, Sequence

from reports.experiment import Record
from reports.grids.grid import Grid
from reports.grids.scores import (
    BLANK,
    MEASURED,
    by_column,
    estimate,
    measured_cells,
    place,
    short_value,
)
from reports.page import Block

Columns = dict[str, Callable[[Record], str]]


def fiction_blocks(results: Record, *, with_validation: bool) -> list[Block]:
    columns, blocks = list(by_column(results).values()), []
    for rows in columns if with_validation else columns[-1:]:
        blocks += _score_grids(results, rows)
    exhibits = results["exhibits"]
    return [
        *blocks,
        _constants(columns[-1]),
        _selectors(results, columns[-1]),
        *([_svr(results, columns[-1][0])] if "svr" in exhibits else []),
        _features(exhibits.get("features", [])),
    ]


def _score_grids(results: Record, rows: Sequence[Record]) -> list[Block]:
    where = place(results, rows[0])
    columns: Columns = {
        "R-2 over openings": lambda r: (
            estimate(r["difference"], "rouge2", "+") if "difference" in r else BLANK
        ),
        "Words": _number("words", ".0f"),
        "Sentences": _number("sentences", ".0f"),
    }
    if any(row.get("seed_deviation") for row in rows):
        columns["R-2 seed SD"] = lambda row: _number("rouge2", ".2f")(
            row.get("seed_deviation") or {}
        )
    published = {"Published ROUGE": _number("published_score", "g")}
    own = ("fiction.stas=", "fiction.scorer=")
    is_changed = any(s.startswith("fiction.") and not s.startswith(own) for s in results["changed"])
    untuned = "Untuned, with your settings" if is_changed else "At the paper's defaults"
    return [
        _grid(f"{untuned}, on {where}", rows, "paper", columns | published),
        _grid(f"With constants tuned on validation, on {where}", rows, "tuned", columns),
    ]


def _selectors(results: Record, rows: Sequence[Record]) -> Grid:
    scorer = results["config"]["fiction"]["scorer"]
    columns = {
        "Objective": _number("objective", ".2f"),
        "Searched in full": _number("exact", ".0%"),
        "CPU seconds a story": _number("seconds", ".4f"),
    }
    title = f"Selectors with the {scorer} scores, on {place(results, rows[0])}"
    return _grid(title, rows, "selectors", columns)


def _constants(rows: Sequence[Record]) -> Grid:
    cells = []
    for row in (row for row in rows if row["group"] == "tuned"):
        for run in row["seeds"]:
            label = row["label"] + (f", seed {run['seed']}" if len(row["seeds"]) > 1 else "")
            for name, default in run["defaults"].items():
                cells.append([label, name, short_value(default), short_value(run["ranking"][name])])
                label = ""
    return Grid("Constants", ["System", "Constant", "Default", "Tuned"], cells, text_columns=2)


def _svr(results: Record, row: Record) -> Grid:
    measured = results["exhibits"]["svr"]
    names = {"error": "Mean squared error", "variance": "Variance of the target"}
    cells = [
        [text, f"{measured[k]:.4f}", f"{measured['published'][k]:g}"] for k, text in names.items()
    ]
    return Grid(
        f"SVR on the sentences of {place(results, row)}", ["", "Measured", "Published"], cells
    )


def _features(features: Sequence[Record]) -> Grid:
    header = [
        f"{kind} {text}"
        for kind in ("Measured", "Published")
        for text in ("in summaries", "in stories")
    ]
    cells = [
        [each["label"], f"{each['in_summary']:.4f}", f"{each['in_story']:.4f}"]
        + ([f"{value:g}" for value in each["published"]] if each["published"] else [BLANK] * 2)
        for each in features
    ]
    return Grid("The share of training sentences with each feature", ["Feature", *header], cells)


def _grid(title: str, rows: Sequence[Record], group: str, columns: Columns) -> Grid:
    cells = [
        [row["label"], *measured_cells(row), *(cell(row) for cell in columns.values())]
        for row in rows
        if row["group"] == group
    ]
    return Grid(title, ["System", *MEASURED, *columns], cells)


def _number(key: str, form: str) -> Callable[[Record], str]:
    return lambda row: BLANK if row.get(key) is None else format(row[key], form)
