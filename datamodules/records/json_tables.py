"""A table that was saved as one JSON object, as pandas and Hugging Face's datasets do."""

from collections.abc import Sequence
from typing import Any

from datamodules.records.columns import IDS, Column, fold
from stas_core import UserError

_Row = dict[str, Any]


def rows_inside(whole: _Row, name: str, columns: Sequence[Column]) -> list[_Row]:
    """Empty if the object is itself a row."""

    def is_row(value: Any) -> bool:
        return isinstance(value, dict) and not set(columns[0].names).isdisjoint(map(fold, value))

    if not columns or not whole:
        return []
    if is_row(whole):
        return _by_column(whole)
    if all(key == str(n) and is_row(row) for n, (key, row) in enumerate(whole.items())):
        return list(whole.values())  # pandas' orient="index"
    tables = {key: v for key, v in whole.items() if _holds(v, dict) and is_row(v[0])}
    if len(tables) > 1:
        raise UserError(
            f"{name} holds several lists of rows: {', '.join(map(repr, tables))}. Save each as a "
            "file of its own."
        )
    return next(iter(tables.values())) if tables else _under_header(whole)


def _by_column(whole: _Row) -> list[_Row]:
    values = list(whole.values())
    if all(isinstance(each, dict) and each.keys() == values[0].keys() for each in values):
        return [{key: whole[key][index] for key in whole} for index in values[0]]
    # Only a list of ids tells these from the sentences of one document.
    is_even = all(isinstance(each, list) and len(each) == len(values[0]) for each in values)
    if is_even and any(fold(key) in IDS for key in whole):
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    return []


def _under_header(whole: _Row) -> list[_Row]:
    """As in pandas' orient="split"."""
    names, rows = whole.get("columns", []), whole.get("data", [])
    if _holds(names, str) and _holds(rows, list) and all(len(row) == len(names) for row in rows):
        return [dict(zip(names, row, strict=True)) for row in rows]
    return []


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(type(each) is kind for each in value)
