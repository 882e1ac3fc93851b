"""Tables are data: one YAML file each, in experiments/tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import yaml

from experiments._overrides import suggestion
from stas_core import UserError

_FOLDER = Path(__file__).parent / "tables"


@dataclass(frozen=True)
class Row:
    id: str
    label: str
    method: Literal["stas", "lead", "random"]
    settings: dict[str, Any] = field(default_factory=dict)
    published: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # dataset, split


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    source: str  # of the published figures
    rows: list[Row]
    baseline: str = "lead3"  # the row that paired differences are taken from


def table_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("[!_]*.yaml"))


def load_tables(names: Sequence[str], only_rows: Sequence[str] | None = None) -> list[Table]:
    tables = [_load(name) for name in dict.fromkeys(names)]
    if only_rows is None:
        return tables
    known = list(dict.fromkeys(row.id for table in tables for row in table.rows))
    for wanted in only_rows or [""]:
        if wanted not in known:
            hint = suggestion(wanted, known) or f" Choose among {', '.join(known)}."
            raise UserError(f"there is no row '{wanted}' in {' or '.join(names)}.{hint}")
    kept = [replace(t, rows=[row for row in t.rows if row.id in only_rows]) for t in tables]
    return [table for table in kept if table.rows]


def _load(name: str) -> Table:
    if name not in table_names():
        raise UserError(
            f"there is no experiment '{name}'.{suggestion(name, table_names())} "
            "`python -m experiments.run --list` shows them."
        )
    content = _read(name)
    rows = [Row(**row) for row in content.pop("rows") + _read("_controls")["rows"]]
    return Table(name, rows=rows, **content)


def _read(name: str) -> dict[str, Any]:
    return yaml.safe_load((_FOLDER / f"{name}.yaml").read_bytes())
