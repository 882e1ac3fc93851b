"""`systems=FILE,…`: a row for each of a user's systems, with claims that test it like ours."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from experiments._outputs import Outputs, read_outputs, system_name
from experiments._tables import Claim, Row, Table
from stas_core import UserError

_MEASURES: dict[str, Literal["rouge1", "rouge2"]] = {"scores": "rouge1", "fiction": "rouge2"}


def with_user_rows(tables: Sequence[Table], sources: Sequence[str], dataset: str) -> list[Table]:
    by_name: dict[str, Outputs] = {}
    for source in sources:
        name = system_name(source)
        ours = {row.id for table in tables for row in table.rows if row.method != "quoted"}
        if name in ours or name in by_name or not name:
            raise UserError(f"{source} would be the row '{name}', which is taken. Rename the file.")
        by_name[name] = read_outputs(source)
    return [_extended(table, by_name, dataset) for table in tables]


def _extended(table: Table, by_name: dict[str, Outputs], dataset: str) -> Table:
    rows, claims = list(table.rows), list(table.claims)
    labels = {row.id: row.label for row in rows}
    dataset = "fiction" if table.kind == "fiction" else dataset
    for name, outputs in by_name.items():
        options = {"outputs": outputs, "dataset": dataset}
        if name in labels:  # a quoted system, which now has measured figures too
            place = [row.id for row in rows].index(name)
            label = f"{labels[name]}, your outputs"
            rows[place] = replace(rows[place], label=label, method="outside", options=options)
        else:
            rows.insert(-2, Row(name, f"{name}, your outputs", "outside", options=options))
        if table.kind in _MEASURES:
            claims += [
                Claim(
                    f"{name}_beats_{rival}",
                    f"{labels.get(name, name)} beats {labels[rival]}",
                    name,
                    rival,
                    measure=_MEASURES[table.kind],
                    datasets=[dataset],
                    by="user",
                )
                for rival in dict.fromkeys([table.baseline, table.ours])
                if rival in labels
            ]
    return replace(table, rows=rows, claims=claims, user_systems=len(by_name))
