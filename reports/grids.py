"""A table's rows as grids, for each kind of table: scores, positions, fiction and `beyond`."""

from collections.abc import Callable, Sequence

from evaluation.scoring import METRICS
from reports.page import Block, Grid
from reports.scale import corpus_name
from reports.stored import Record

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
Columns = dict[str, Callable[[Record], str]]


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


def fiction_blocks(results: Record, *, with_validation: bool) -> list[Block]:
    columns, blocks = list(by_column(results).values()), []
    for rows in columns if with_validation else columns[-1:]:
        blocks += _score_grids(results, rows)
    exhibits = results["exhibits"]
    return [
        *blocks,
        _tuned_constants(columns[-1]),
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
        _group_grid(f"{untuned}, on {where}", rows, "paper", columns | published),
        _group_grid(f"With constants tuned on validation, on {where}", rows, "tuned", columns),
    ]


def _selectors(results: Record, rows: Sequence[Record]) -> Grid:
    scorer = results["config"]["fiction"]["scorer"]
    columns = {
        "Objective": _number("objective", ".2f"),
        "Searched in full": _number("exact", ".0%"),
        "CPU seconds a story": _number("seconds", ".4f"),
    }
    title = f"Selectors with the {scorer} scores, on {place(results, rows[0])}"
    return _group_grid(title, rows, "selectors", columns)


def _tuned_constants(rows: Sequence[Record]) -> Grid:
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


def _group_grid(title: str, rows: Sequence[Record], group: str, columns: Columns) -> Grid:
    cells = [
        [row["label"], *measured_cells(row), *(cell(row) for cell in columns.values())]
        for row in rows
        if row["group"] == group
    ]
    return Grid(title, ["System", *MEASURED, *columns], cells)


def _number(key: str, form: str) -> Callable[[Record], str]:
    return lambda row: BLANK if row.get(key) is None else format(row[key], form)


def beyond_blocks(results: Record, *, with_validation: bool) -> list[Block]:
    blocks: list[Block] = []
    for dataset in results["data"]:
        columns = [rows for (name, _), rows in by_column(results).items() if name == dataset]
        blocks += [_scores(results, rows) for rows in columns[0 if with_validation else -1 :]]
        last, where = columns[-1], place(results, columns[-1][0])
        blocks += [
            differences_grid(results, _systems(last)),
            _faults(f"% of picked sentences with a fault, on {where}", _systems(last)),
            _ablations(f"Expected coverage with one part taken away, on {where}", last),
        ]
    return blocks


def _systems(rows: Sequence[Record]) -> list[Record]:
    """Without the ablations. One with no whole to be compared with counts as a system."""
    return [row for row in rows if "ablation" not in row]


def _scores(results: Record, rows: Sequence[Record]) -> Grid:
    cells = [[row["label"], *measured_cells(row), _words(row)] for row in _systems(rows)]
    return Grid(f"Scores on {place(results, rows[0])}", ["System", *MEASURED, "Words"], cells)


def _faults(title: str, rows: Sequence[Record]) -> Grid:
    known = {row["label"]: row["faults"] for row in rows if row.get("faults")}
    cells = [[label, *map(_percent, faults.values())] for label, faults in known.items()]
    return Grid(title, ["System", *map(str.capitalize, next(iter(known.values()), {}))], cells)


def _ablations(title: str, rows: Sequence[Record]) -> Grid:
    cells = [
        [
            row["label"],
            *(estimate(row["ablation"], metric, "+") for metric in METRICS),
            _words(row),
            _percent(row["faults"]["any"]),
        ]
        for row in rows
        if "ablation" in row
    ]
    changes = [f"Change in {name}" for name in METRIC_NAMES.values()]
    return Grid(title, ["Ablation", *changes, "Words", "% at fault"], cells)


def _words(row: Record) -> str:
    return f"{row['words']:.0f}" if "words" in row else BLANK


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"
