"""A table's results for the terminal, and the same as Markdown."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from evaluation._rouge import METRICS
from reports._grid import Grid, escaped
from reports._scale import scale_notes
from stas_core._console import printable

Record = Mapping[str, Any]
_WIDTH = 100
_NAMES = ("R-1", "R-2", "R-L")
_BLANK = "–"


def as_text(results: Record) -> str:
    warning = [f"WARNING: {results['warning']}"] if results["warning"] else []
    blocks = [
        _wrapped([results["title"], *warning, *scale_notes(results)]),
        *(grid.as_text() for grid in _grids(results)),
        *map(printable, _unavailable(results)),  # unwrapped, so that the commands can be copied
        _wrapped([*_footnotes(results), *warning]),
    ]
    return "\n\n".join(blocks) + "\n"


def as_markdown(results: Record) -> str:
    blocks = [
        f"# {escaped(results['title'])}",
        *([f"> **{escaped(results['warning'])}**"] if results["warning"] else []),
        _bullets(scale_notes(results)),
        *(grid.as_markdown() for grid in _grids(results)),
        _bullets([*_unavailable(results), *_footnotes(results)]),
    ]
    return "\n\n".join(blocks) + "\n"


def _grids(results: Record) -> list[Grid]:
    by_split: dict[str, list[Record]] = {}
    for row in results["rows"]:
        by_split.setdefault(row["split"], []).append(row)
    grids = [_scores(split, rows, results) for split, rows in by_split.items()]
    return [grid for grid in [*grids, _differences(by_split), _constants(by_split)] if grid.rows]


def _scores(split: str, rows: Sequence[Record], results: Record) -> Grid:
    documents = results["data"]["splits"][split]["documents"]
    cells = []
    for row in rows:
        measured = ["unavailable", _BLANK, _BLANK]
        if row["status"] == "measured":
            measured = [_estimate(row, metric) for metric in METRICS]
        published = [f"{row['published'][m]:.2f}" for m in METRICS] if row["published"] else []
        cells.append([row["label"], *measured, " / ".join(published) or _BLANK])
    header = ["System", *(f"Measured {name}" for name in _NAMES), "Published R-1/2/L"]
    return Grid(f"{split.capitalize()} ({documents:,} articles)", header, cells)


def _differences(by_split: Mapping[str, Sequence[Record]]) -> Grid:
    """On the last split shown, which is test unless it was left out."""
    split, rows = list(by_split.items())[-1]
    by_id, cells, label = {row["id"]: row for row in rows}, [], ""
    for row in (row for row in rows if "difference" in row):
        base = by_id[row["difference"]["from"]]
        label, published = base["label"], _BLANK
        if row["published"] and base["published"]:
            gaps = (row["published"][m] - base["published"][m] for m in METRICS)
            published = " / ".join(f"{gap:+.2f}" for gap in gaps)
        cells.append(
            [row["label"], *(_estimate(row["difference"], m, "+") for m in METRICS), published]
        )
    header = ["System", *(f"Measured {name}" for name in _NAMES), "Published R-1/2/L"]
    return Grid(f"Paired difference from {label} on {split}", header, cells)


def _constants(by_split: Mapping[str, Sequence[Record]]) -> Grid:
    cells = []
    for rows in zip(*by_split.values(), strict=True):
        for runs in zip(*(row.get("seeds", []) for row in rows), strict=True):
            if ranking := runs[0].get("ranking"):
                values = [f"{ranking[name]:.3f}" for name in ("gamma1", "gamma2")]
                values += [str(ranking["iterations"]), f"{ranking['temperature']:g}"]
                each = [text for r in runs for text in (f"{r['rouge1']:.2f}", f"{r['tied']:.1%}")]
                cells.append([rows[0]["label"], str(runs[0]["seed"]), *values, *each])
    per_split = [text for split in by_split for text in (f"R-1 {split}", "Ties")]
    header = ["System", "Seed", "γ1", "γ2", "Iterations", "τ", *per_split]
    return Grid("Each model's constants, tuned on validation unless fixed", header, cells)


def _estimate(figures: Record, metric: str, sign: str = "") -> str:
    low, high = figures["interval"][metric]
    return f"{figures[metric]:{sign}.2f} [{low:{sign}.1f}, {high:{sign}.1f}]"


def _unavailable(results: Record) -> list[str]:
    rows = (row for row in results["rows"] if row["status"] == "unavailable")
    return list(dict.fromkeys(f"{row['label']} is unavailable. {row['reason']}" for row in rows))


def _footnotes(results: Record) -> list[str]:
    notes = [
        f"F1 × 100. Brackets are {results['interval']['confidence']:.0%} bootstrap intervals over "
        f"articles. Published figures: {results['source']}."
    ]
    runs = [row["seeds"] for row in results["rows"] if "model" in row.get("seeds", [{}])[0]]
    if runs:
        seeds = max(map(len, runs))
        notes.append(
            "The intervals leave out how trainings differ from seed to seed"
            + (f"; figures are means of {seeds} seeds." if seeds > 1 else ", and this is one seed.")
            + " Validation figures of tuned rows are optimistic. Ties is the share of summaries "
            "that an earlier position decided between equal scores."
        )
    return [*notes, f"ROUGE signature: {results['signature']}"]


def _wrapped(lines: Sequence[str]) -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(printable(line)) for line in lines)


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)
