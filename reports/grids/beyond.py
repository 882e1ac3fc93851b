"""The results of `beyond` as grids: scores with lengths, differences, faults and ablations."""

from collections.abc import Sequence

from evaluation.scoring import METRICS
from reports.experiment import Record
from reports.grids.grid import Grid
from reports.grids.scores import (
    BLANK,
    MEASURED,
    METRIC_NAMES,
    by_column,
    differences_grid,
    estimate,
    measured_cells,
    place,
)
from reports.page import Block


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
