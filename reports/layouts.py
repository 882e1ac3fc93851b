"""Which grids each kind of table shows. Every measured row is in one, whatever its group."""

from collections.abc import Callable, Sequence

from evaluation.scoring import METRICS
from reports.conditions import is_users_table
from reports.grids import (
    BLANK,
    MEASURED,
    METRIC_NAMES,
    by_column,
    by_reference,
    constants_grid,
    differences_grids,
    gap,
    last_columns,
    measured_cells,
    place,
    position_grids,
    published_triple,
    scores_grid,
    short_value,
    tuned_names,
    without_empty_published,
)
from reports.page import Block, Grid, Notes
from reports.positions import KL_BLINDNESS, kl_caveat
from reports.scaling import scaling_blocks
from reports.stored import Record

_SHARES = "Measured % of picks"
_GENERATED = "Generated text"
Columns = dict[str, Callable[[Record], str]]


def tables(results: Record, *, with_validation: bool) -> list[Block]:
    """A corpus on which nothing could be measured has none, as one line says why."""
    last = {name: rows for name, rows in last_columns(results).items() if _was_run(results, rows)}
    columns = [
        rows
        for (dataset, _), rows in by_column(results).items()
        if dataset in last and (with_validation or rows == last[dataset])
    ]
    if not columns:
        return []
    match results["kind"]:
        case "examples":
            return []
        case "fiction":
            return _fiction(results, columns)
        case "beyond":
            return _beyond(results, columns)
        case "positions":
            return [block for rows in columns for block in _positions(results, rows)]
    return [
        *(block for rows in last.values() for block in scaling_blocks(results, rows)),
        *(scores_grid(results, rows) for rows in columns),
        *(grid for rows in columns for grid in _generated(results, rows)),
        *(grid for rows in last.values() for grid in differences_grids(results, rows)),
    ]


def is_detail(results: Record, block: Block, blocks: Sequence[Block]) -> bool:
    """Whether a page may fold it away. In view are each corpus's scores, or Figure 4's KL."""
    if not isinstance(block, Grid):
        return False
    if results["kind"] == "positions":
        return block.title.startswith(_SHARES) and any(
            isinstance(each, Grid) and each is not block and each.rows for each in blocks
        )
    first = next((each for each in blocks if isinstance(each, Grid) and each.rows), None)
    return block is not first and not block.title.startswith(("Scores on", _GENERATED))


def constants(results: Record) -> list[Block]:
    """A fiction table has its own, among its `tables`."""
    if results["kind"] == "fiction":
        return []
    only_tuned = results["kind"] != "scores"
    return [constants_grid(results, name, only_tuned=only_tuned) for name in results["data"]]


def _positions(results: Record, rows: Sequence[Record]) -> list[Block]:
    caveat = [f"{KL_BLINDNESS} {kl_caveat(rows)}"] if any("kl" in row for row in rows) else []
    return [*position_grids(results, rows), Notes(caveat)]


def _generated(results: Record, rows: Sequence[Record]) -> list[Grid]:
    cells = [
        [
            row["label"],
            f"{text['words']:.0f}",
            " / ".join(f"{100 * share:.1f}" for share in text["novel"]),
            f"{100 * text['repeated_trigrams']:.1f}",
            f"{other['rouge1']:.2f}" if (other := text["mismatched"]) else BLANK,
            f"{row['rouge1'] - other['rouge1']:+.2f}" if other else BLANK,
        ]
        for row in rows
        if (text := row.get("text"))
    ]
    shares = ["% novel 1/2/3-grams", "% repeated trigrams"]
    header = ["System", "Words", *shares, "Mismatched R-1", "R-1 minus mismatched"]
    return [Grid(f"{_GENERATED} on {place(results, rows[0])}", header, cells)] if cells else []


def _was_run(results: Record, rows: Sequence[Record]) -> bool:
    statuses = {row["status"] for row in rows}
    is_void = "unavailable" in statuses and "measured" not in statuses
    return rows[0]["dataset"] in results["data"] and not is_void


def _fiction(results: Record, columns: Sequence[Sequence[Record]]) -> list[Block]:
    exhibits = results.get("exhibits") or {}
    return [
        *(grid for rows in columns for grid in _fiction_scores(results, rows)),
        _defaults_and_tuned(results, columns[-1]),
        *(_selectors(results, rows) for rows in columns),
        *([_svr(results, columns[-1][0])] if exhibits.get("svr") else []),
        _features(results, exhibits.get("features") or []),
    ]


def _fiction_scores(results: Record, rows: Sequence[Record]) -> list[Grid]:
    where, columns = place(results, rows[0]), Columns()
    for baseline, (label, _) in by_reference(rows).items():
        name = "openings" if baseline == "paragraph_first" else label
        columns[f"R-2 over {name}"] = _gain_over(results, baseline)
    columns |= {"Words": _number("words", ".0f"), "Sentences": _number("sentences", ".0f")}
    if any(row.get("seed_deviation") for row in rows):
        deviation = _number("rouge2", ".2f")
        columns["R-2 seed SD"] = lambda row: deviation(row.get("seed_deviation") or {})
    if any(row["published"] for row in rows):
        columns["Published R-1/2/L"] = lambda row: published_triple(row["published"])
    published = columns | {"Published ROUGE": _number("published_score", "g")}
    rows = [row for row in rows if row.get("group") != "selectors"]
    if is_users_table(results):
        return [without_empty_published(results, _grid(f"Scores on {where}", rows, published))]
    own = ("fiction.stas=", "fiction.scorer=")
    is_changed = any(s.startswith("fiction.") and not s.startswith(own) for s in results["changed"])
    untuned = "Untuned, with your settings" if is_changed else "At the paper's defaults"
    tuned = [row for row in rows if row.get("group") == "tuned" or tuned_names(row)]
    return [
        _grid(f"{untuned}, on {where}", [row for row in rows if row not in tuned], published),
        _grid(f"With constants tuned on validation, on {where}", tuned, columns),
    ]


def _gain_over(results: Record, baseline: str) -> Callable[[Record], str]:
    def cell(row: Record) -> str:
        has_one = "difference" in row and row["difference"]["from"] == baseline
        return gap(results, row["difference"], "rouge2") if has_one else BLANK

    return cell


def _selectors(results: Record, rows: Sequence[Record]) -> Grid:
    scorer = results["config"]["fiction"]["scorer"]
    columns = {
        "Objective": _number("objective", ".2f"),
        "Search completed": _number("exact", ".0%"),
        "CPU seconds per story": _number("seconds", ".4f"),
    }
    title = f"Selectors with the {scorer} scores, on {place(results, rows[0])}"
    return _grid(title, [row for row in rows if row.get("group") == "selectors"], columns)


def _defaults_and_tuned(results: Record, last: Sequence[Record]) -> Grid:
    """A row that lacks the last split has its constants from an earlier one."""
    cells, rows = [], {row["id"]: row for row in [*last, *results["rows"]] if tuned_names(row)}
    for row in rows.values():
        for run in row["seeds"]:
            label = row["label"] + (f", seed {run['seed']}" if len(row["seeds"]) > 1 else "")
            for name in tuned_names(row):
                values = (run.get(key, {}).get(name, BLANK) for key in ("defaults", "ranking"))
                cells.append([label, name, *map(short_value, values)])
                label = ""
    return Grid("Constants", ["System", "Constant", "Default", "Tuned"], cells, text_columns=2)


def _svr(results: Record, row: Record) -> Grid:
    measured = results["exhibits"]["svr"]
    names = {"error": "Mean squared error", "variance": "Variance of the target"}
    cells = [
        [text, f"{measured[key]:.4f}", _number(key, "g")(measured.get("published") or {})]
        for key, text in names.items()
    ]
    title = f"SVR on the sentences of {place(results, row)}"
    return without_empty_published(results, Grid(title, ["", "Measured", "Published"], cells))


def _features(results: Record, features: Sequence[Record]) -> Grid:
    header = [
        f"{kind} {text}"
        for kind in ("Measured", "Published")
        for text in ("in summaries", "in stories")
    ]
    cells = [
        [each["label"], f"{each['in_summary']:.4f}", f"{each['in_story']:.4f}"]
        + ([f"{value:g}" for value in each["published"]] if each.get("published") else [BLANK] * 2)
        for each in features
    ]
    title = "The share of training sentences with each feature"
    return without_empty_published(results, Grid(title, ["Feature", *header], cells))


def _beyond(results: Record, columns: Sequence[Sequence[Record]]) -> list[Block]:
    """An ablation is shown as its change from the whole. Without the whole, it is a system."""
    blocks: list[Block] = []
    last = last_columns(results)
    for rows in columns:
        where, systems = place(results, rows[0]), [row for row in rows if "ablation" not in row]
        blocks.append(_grid(f"Scores on {where}", systems, {"Words": _number("words", ".0f")}))
        if rows == last[rows[0]["dataset"]]:
            blocks += differences_grids(results, rows, shown=systems)
            blocks.append(_faults(f"% of picked sentences with a fault, on {where}", systems))
        for whole, own in by_reference(rows, "ablation").values():
            blocks.append(_ablations(results, f"{whole} with one part taken away, on {where}", own))
    return blocks


def _faults(title: str, rows: Sequence[Record]) -> Grid:
    """Generated text has no picked sentences."""
    known = [row for row in rows if row.get("faults")]
    kinds = list(known[0]["faults"]) if known else []
    cells = [[row["label"], *(_percent(row, kind) for kind in kinds)] for row in known]
    return Grid(title, ["System", *map(str.capitalize, kinds)], cells)


def _ablations(results: Record, title: str, rows: Sequence[Record]) -> Grid:
    cells = [
        [
            row["label"],
            *(gap(results, row["ablation"], metric) for metric in METRICS),
            _number("words", ".0f")(row),
            _percent(row, "any"),
        ]
        for row in rows
    ]
    changes = [f"Change in {name}" for name in METRIC_NAMES.values()]
    return Grid(title, ["Ablation", *changes, "Words", "% with a fault"], cells)


def _grid(title: str, rows: Sequence[Record], columns: Columns) -> Grid:
    cells = [
        [row["label"], *measured_cells(row), *(cell(row) for cell in columns.values())]
        for row in rows
    ]
    return Grid(title, ["System", *MEASURED, *columns], cells)


def _number(key: str, form: str) -> Callable[[Record], str]:
    return lambda row: BLANK if row.get(key) is None else format(row[key], form)


def _percent(row: Record, fault: str) -> str:
    return f"{100 * row['faults'][fault]:.1f}" if row.get("faults") else BLANK
