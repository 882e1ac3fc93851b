"""An experiment's figures as CSV files: unrounded, and one to a cell."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reports.conditions import short_scale
from reports.stored import Experiment, Record, supervised_in
from stas_core.console import printable

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_ROW_KEYS = ("id", "label", "dataset", "split", "supervised")


def csv_tables(experiment: Experiment) -> dict[str, Sequence[Record]]:
    """By the name of each file that an experiment of this kind may have."""
    results, rows = experiment.results, experiment.results["rows"]
    seeds = ((row, run) for row in rows for run in row.get("seeds", []))
    tables: dict[str, Sequence[Record]] = {
        "results.csv": [{k: v for k, v in row.items() if k != "seeds"} for row in rows],
        "seeds.csv": [{key: row.get(key) for key in _ROW_KEYS} | run for row, run in seeds],
        "verdicts.csv": [c | {"supervised": supervised_in(results, c)} for c in results["claims"]],
    }
    if results["kind"] == "fiction":
        features = (results.get("exhibits") or {}).get("features") or []
        tables["features.csv"] = list(map(_feature, features))
    if "examples" in results:
        tables["examples.csv"] = list(_examples(experiment.examples))
    return tables


def csv_files(experiment: Experiment) -> dict[str, str]:
    """The scale stands on every line, as a line may be copied alone."""
    results = experiment.results
    context = {"experiment": results["experiment"], "scale": short_scale(results)}
    return {
        name: _as_csv([dict(flat_cells(record)) for record in records], context)
        for name, records in csv_tables(experiment).items()
        if records
    }


def flat_cells(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """`difference.interval.rouge1` gives `difference_rouge1_low` and `difference_rouge1_high`."""
    for key, value in record.items():
        if key == "interval" and isinstance(value, Mapping):
            for metric, ends in value.items():
                yield from _ends(f"{prefix}{metric}_", ends)
        elif key.endswith("interval") and isinstance(value, list) and len(value) == 2:
            yield from _ends(prefix + key.removesuffix("interval"), value)
        elif isinstance(value, Mapping):
            yield from flat_cells(value, f"{prefix}{key}_")
        elif isinstance(value, list) and all(isinstance(each, float) for each in value):
            yield from ((f"{prefix}{key}_{i}", each) for i, each in enumerate(value, 1))
        elif isinstance(value, list):
            yield prefix + key, " ".join(map(str, value))
        elif value is not None:
            yield prefix + key, value


def _ends(prefix: str, interval: Sequence[float]) -> Iterator[tuple[str, float]]:
    return zip((f"{prefix}low", f"{prefix}high"), interval, strict=True)


def _feature(feature: Record) -> Record:
    published = zip(("in_summary", "in_story"), feature.get("published") or (), strict=False)
    return {**feature, "published": dict(published)}


def _examples(examples: Sequence[Record]) -> Iterator[Record]:
    for example in examples:
        for system in [{"id": "gold", "sentences": example["gold"]}, *example["systems"]]:
            numbers = [i + 1 for i in system.get("selected") or []]
            rest = {k: v for k, v in system.items() if k not in ("sentences", "selected")}
            text = {"sentence_numbers": numbers, "summary": system["sentences"]}
            yield {"document": example["id"], **rest, **text}


def _as_csv(records: Sequence[Record], context: Record) -> str:
    columns = list(dict.fromkeys(key for record in [*records, context] for key in record))
    writer = csv.writer(file := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell({**each, **context}.get(key)) for key in columns] for each in records)
    return file.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet runs text that opens like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
