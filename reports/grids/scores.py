"""A table's rows as grids: scores, paired differences, positions and tuned constants."""

from collections.abc import Sequence

from evaluation.scoring import METRICS
from reports.experiment import Record
from reports.grids.grid import Grid
from reports.scale import corpus_name

BLANK = "–"
METRIC_NAMES = {"rouge1": "R-1", "rouge2": "R-2", "rougeL": "R-L"}
MEASURED = [f"Measured {name}" for name in METRIC_NAMES.values()]
_PUBLISHED = "Published R-1/2/L"
_KL_HEADER = ["System", "Measured", "Each seed", "Published"]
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


def by_column(results: Record) -> dict[tuple[str, str], list[Record]]:
    """The rows of each dataset and split."""
    columns: dict[tuple[str, str], list[Record]] = {}
    for row in results["rows"]:
        columns.setdefault((row["dataset"], row["split"]), []).append(row)
    return columns


def last_columns(results: Record) -> dict[str, list[Record]]:
    """Each dataset's rows on test, or on validation if test was left out."""
    return {dataset: rows for (dataset, _), rows in by_column(results).items()}


def as_published_for(dataset: str, grid: Grid) -> Grid:
    """Nothing is published for a user's own corpus, so its grids have no such column."""
    if dataset != "own":
        return grid
    kept = [i for i, name in enumerate(grid.header) if not name.startswith("Published")]
    header, *rows = ([row[i] for i in kept] for row in [grid.header, *grid.rows])
    return Grid(grid.title, header, rows, grid.text_columns)


def published_gaps(row: Record, base: Record) -> Record | None:
    if not (row["published"] and base["published"]):
        return None
    return {metric: row["published"][metric] - base["published"][metric] for metric in METRICS}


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
        _PUBLISHED: [_triple(row["published"], "") for row in rows],
        "Grade": [row.get("grade", BLANK) for row in rows],
    }
    shown = {k: cells for k, cells in columns.items() if k == _PUBLISHED or set(cells) != {BLANK}}
    cells = [
        [row["label"], *measured_cells(row), *rest]
        for row, *rest in zip(rows, *shown.values(), strict=True)
    ]
    grid = Grid(f"Scores on {place(results, rows[0])}", ["System", *MEASURED, *shown], cells)
    return as_published_for(rows[0]["dataset"], grid)


def differences_grid(results: Record, rows: Sequence[Record]) -> Grid:
    by_id, cells, label = {row["id"]: row for row in rows}, [], ""
    for row in (row for row in rows if "difference" in row):
        base = by_id[row["difference"]["from"]]
        label, gaps = base["label"], published_gaps(row, base)
        measured = [estimate(row["difference"], metric, "+") for metric in METRICS]
        cells.append([row["label"], *measured, _triple(gaps, "+")])
    title = f"Paired difference from {label} on {place(results, rows[0])}"
    grid = Grid(title, ["System", *MEASURED, _PUBLISHED], cells)
    return as_published_for(rows[0]["dataset"], grid)


def position_grids(results: Record, rows: Sequence[Record]) -> list[Grid]:
    measured = [row for row in rows if "positions" in row]
    if not measured:
        return []
    shares = [
        [row["label"], *(f"{100 * share:.1f}" for share in [*row["positions"], row["later"]])]
        for row in measured
    ]
    divergences = [
        [
            row["label"],
            "{:.3f} [{:.3f}, {:.3f}]".format(row["kl"], *row["kl_interval"]),
            ", ".join(f"{kl:.3f}" for kl in row["kl_by_seed"]) if row["seed_deviation"] else BLANK,
            BLANK if row["published_kl"] is None else f"{row['published_kl']:.3f}",
        ]
        for row in measured
        if "kl" in row and row["id"] != "oracle"
    ]
    positions = [str(i + 1) for i in range(len(measured[0]["positions"]))]
    return [
        Grid(
            f"Measured % of picks at each position, on {place(results, rows[0])}",
            ["System", *positions, "Later, % of all"],
            shares,
        ),
        as_published_for(
            rows[0]["dataset"], Grid("KL divergence from ORACLE", _KL_HEADER, divergences)
        ),
    ]


def constants_grid(results: Record, dataset: str) -> Grid:
    runs: dict[tuple[str, int], dict[str, Record]] = {}
    for row in (row for row in results["rows"] if row["dataset"] == dataset):
        for run in (run for run in row.get("seeds", []) if "ranking" in run):
            runs.setdefault((row["label"], run["seed"]), {})[row["split"]] = run
    splits = list(dict.fromkeys(split for by_split in runs.values() for split in by_split))
    cells = []
    for (label, seed), by_split in runs.items():
        values = by_split[splits[0]]["ranking"]
        constants = [
            f"{s}={short_value(values[name])}" for name, s in _SYMBOLS.items() if name in values
        ]
        each = [(f"{by_split[s]['rouge1']:.2f}", f"{by_split[s]['tied']:.1%}") for s in splits]
        cells.append([label, " ".join(constants), str(seed), *(t for pair in each for t in pair)])
    per_split = [text for split in splits for text in (f"R-1 {split}", "Ties")]
    title = f"Constants for {corpus_name(results, dataset)}, tuned on validation unless fixed"
    return Grid(title, ["System", "Constants", "Seed", *per_split], cells, text_columns=2)


def _triple(figures: Record | None, sign: str) -> str:
    return " / ".join(f"{figures[metric]:{sign}.2f}" for metric in METRICS) if figures else BLANK


def short_value(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.3g}"
