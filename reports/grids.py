"""A table's rows as grids: scores, paired differences, positions and tuned constants."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from evaluation.scoring import METRICS
from reports.conditions import corpus_name, is_users_table
from reports.page import Grid
from reports.stored import Record, is_bootstrapped

BLANK = "–"
METRIC_NAMES = {"rouge1": "R-1", "rouge2": "R-2", "rougeL": "R-L"}
MEASURES = METRIC_NAMES | {"kl": "KL", "r2": "R²"}
MEASURED = [f"Measured {name}" for name in METRIC_NAMES.values()]
_PUBLISHED = "Published R-1/2/L"
_KL_HEADER = ["System", "Measured", "Each seed", "Published"]
_FEW_TIES = 0.001
_SYMBOLS = {
    "gamma1": "γ1",
    "gamma2": "γ2",
    "iterations": "T",
    "temperature": "τ",
    "beta": "β",
    "lambda1": "λ1",
    "damping": "d",
    "weight": "w",
}
_MOST_FIXED = 6  # constants that are listed for a row which tunes none


def by_column(results: Record) -> dict[tuple[str, str], list[Record]]:
    """The rows of each dataset and split."""
    columns: dict[tuple[str, str], list[Record]] = {}
    for row in results["rows"]:
        columns.setdefault((row["dataset"], row["split"]), []).append(row)
    return columns


def last_columns(results: Record) -> dict[str, list[Record]]:
    """Each dataset's rows on test, or on validation if test was left out."""
    return {dataset: rows for (dataset, _), rows in by_column(results).items()}


def by_reference(
    rows: Sequence[Record], key: str = "difference"
) -> dict[str, tuple[str, list[Record]]]:
    """For each row that a `difference` or an `ablation` is taken from: its label, and those rows.

    One that is not among the rows goes by its id.
    """
    labels, found = {row["id"]: row["label"] for row in rows}, dict[str, tuple[str, list[Record]]]()
    for row in (row for row in rows if key in row):
        name = row[key]["from"]
        found.setdefault(name, (labels.get(name, name), []))[1].append(row)
    return found


def without_empty_published(results: Record, grid: Grid, dataset: str | None = None) -> Grid:
    """A user's table or corpus may have no published figures, and then has no column for them."""
    if dataset != "own" and not is_users_table(results):
        return grid
    kept = [
        i
        for i, name in enumerate(grid.header)
        if not name.startswith("Published") or any(row[i] != BLANK for row in grid.rows)
    ]
    header, *rows = ([row[i] for i in kept] for row in [grid.header, *grid.rows])
    return Grid(grid.title, header, rows, grid.text_columns)


def published_gaps(row: Record, rows: Sequence[Record]) -> Record | None:
    """From the baseline, which is among `rows` or else has no published figures."""
    base = next(
        (each["published"] for each in rows if each["id"] == row["difference"]["from"]), None
    )
    if not (row["published"] and base):
        return None
    return {metric: row["published"][metric] - base[metric] for metric in METRICS}


def place(results: Record, row: Record) -> str:
    dataset, split = row["dataset"], row["split"]
    if dataset not in results["data"]:
        return f"{corpus_name(results, dataset)} {split} (not run)"
    data = results["data"][dataset]
    name = "the bundled sample's" if data["sample"] else corpus_name(results, dataset)
    unit = "stories" if dataset == "fiction" else "articles"
    return f"{name} {split} ({data['splits'][split]['documents']:,} {unit})"


def estimate(figures: Record, metric: str, sign: str = "", digits: int = 1) -> str:
    low, high = figures["interval"][metric]
    return f"{figures[metric]:{sign}.2f} [{low:{sign}.{digits}f}, {high:{sign}.{digits}f}]"


def gap(results: Record, difference: Record, metric: str) -> str:
    """To the digit as a claim shows it, where the two have one interval."""
    return estimate(difference, metric, "+", 1 if is_bootstrapped(results) else 2)


def measured_cells(row: Record) -> list[str]:
    if row["status"] != "measured":
        return [row["status"], BLANK, BLANK]
    return [estimate(row, metric) for metric in METRICS]


def scores_grid(results: Record, rows: Sequence[Record]) -> Grid:
    columns: dict[str, list[str]] = {
        "R-1 seed SD": [
            f"{row['seed_deviation']['rouge1']:.2f}" if row.get("seed_deviation") else BLANK
            for row in rows
        ],
        _PUBLISHED: [published_triple(row["published"]) for row in rows],
        "Grade": [row.get("grade", BLANK) for row in rows],
    }
    shown = {k: cells for k, cells in columns.items() if k == _PUBLISHED or set(cells) != {BLANK}}
    cells = [
        [row["label"], *measured_cells(row), *rest]
        for row, *rest in zip(rows, *shown.values(), strict=True)
    ]
    grid = Grid(f"Scores on {place(results, rows[0])}", ["System", *MEASURED, *shown], cells)
    return without_empty_published(results, grid, rows[0]["dataset"])


def differences_grids(
    results: Record, rows: Sequence[Record], shown: Sequence[Record] | None = None
) -> list[Grid]:
    """Of all the `rows`, or of those to be `shown`."""
    grids = []
    for label, own in by_reference(rows).values():
        cells = [
            [
                row["label"],
                *(gap(results, row["difference"], metric) for metric in METRICS),
                published_triple(published_gaps(row, rows), "+"),
            ]
            for row in own
            if shown is None or row in shown
        ]
        title = f"Paired difference from {label} on {place(results, rows[0])}"
        grid = Grid(title, ["System", *MEASURED, _PUBLISHED], cells)
        grids.append(without_empty_published(results, grid, rows[0]["dataset"]))
    return grids


def position_grids(results: Record, rows: Sequence[Record]) -> list[Grid]:
    """A measured row with no positions, such as one of generated text, gets its scores."""
    measured = [row for row in rows if "positions" in row]
    others = [row for row in rows if row["status"] == "measured" and "positions" not in row]
    scores = [scores_grid(results, others)] if others else []
    if not measured:
        return scores
    shares = [
        [row["label"], *(f"{100 * share:.1f}" for share in [*row["positions"], row["later"]])]
        for row in measured
    ]
    divergences = [
        [
            row["label"],
            "{:.3f} [{:.3f}, {:.3f}]".format(row["kl"], *row["kl_interval"]),
            ", ".join(f"{kl:.3f}" for kl in row["kl_by_seed"]) if row["seed_deviation"] else BLANK,
            BLANK if row.get("published_kl") is None else f"{row['published_kl']:.3f}",
        ]
        for row in measured
        if "kl" in row and row["id"] != "oracle"
    ]
    positions = [str(i + 1) for i in range(len(measured[0]["positions"]))]
    return [
        Grid(
            f"Measured % of picks at each position, on {place(results, rows[0])}",
            ["System", *positions, "Later (% of all picks)"],
            shares,
        ),
        without_empty_published(
            results, Grid("KL divergence from ORACLE", _KL_HEADER, divergences), rows[0]["dataset"]
        ),
        *scores,
    ]


def tuned_names(row: Record) -> list[str]:
    return list(
        dict.fromkeys(name for run in row.get("seeds", []) for name in run.get("tuned", []))
    )


def constants_grid(results: Record, dataset: str, *, only_tuned: bool) -> Grid:
    runs: dict[tuple[str, str, int | None], dict[str, Record]] = {}
    for row in (row for row in results["rows"] if row["dataset"] == dataset):
        for run in row.get("seeds", []):
            # A flat scorer passes for LEAD-3, so its ties are shown though it has no constants.
            is_bare_and_tied = not run.get("ranking") and run["tied"] > _FEW_TIES
            if is_bare_and_tied or (run.get("ranking") and (run.get("tuned") or not only_tuned)):
                runs.setdefault((row["id"], row["label"], run["seed"]), {})[row["split"]] = run
    splits = list(dict.fromkeys(split for by_split in runs.values() for split in by_split))
    symbols = {} if is_users_table(results) else _SYMBOLS
    cells = [
        [
            label,
            _constants(next(iter(by_split.values())), symbols),
            BLANK if seed is None else str(seed),
            *(text for split in splits for text in _score_and_ties(by_split.get(split))),
        ]
        for (_, label, seed), by_split in runs.items()
    ]
    per_split = [text for split in splits for text in (f"R-1 {split}", "Ties")]
    title = f"Constants for {corpus_name(results, dataset)}, tuned on validation unless fixed"
    return Grid(title, ["System", "Constants", "Seed", *per_split], cells, text_columns=2)


def published_triple(figures: Record | None, sign: str = "") -> str:
    return " / ".join(f"{figures[metric]:{sign}.2f}" for metric in METRICS) if figures else BLANK


def short_value(value: Any) -> str:
    """As a setting is typed, with a fraction rounded."""
    if isinstance(value, float):
        return f"{value:.3g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _constants(run: Record, symbols: Mapping[str, str]) -> str:
    """Those that the papers write with a symbol and all that were tuned, or else the fixed ones."""
    if not run.get("ranking"):
        return "none"
    values = run["ranking"]
    names = [name for name in dict.fromkeys([*_SYMBOLS, *run.get("tuned", [])]) if name in values]
    if not names and len(values) > _MOST_FIXED:
        return f"{len(values)} fixed"
    return " ".join(f"{symbols.get(n, n)}={short_value(values[n])}" for n in names or values)


def _score_and_ties(run: Record | None) -> tuple[str, str]:
    return (f"{run['rouge1']:.2f}", f"{run['tied']:.1%}") if run else (BLANK, BLANK)
