"""`systems=FILE,…`: a row for each of a user's systems, with claims that test it like ours."""

from collections.abc import Sequence
from dataclasses import replace

from experiments._outputs import Outputs, read_outputs, system_name
from experiments._tables import Claim, Row, Table
from stas_core import UserError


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
    for name, outputs in by_name.items():
        options = {"outputs": outputs, "dataset": dataset}
        if name in labels:  # a quoted system, which now has measured figures too
            place = [row.id for row in rows].index(name)
            label = f"{labels[name]}, your outputs"
            rows[place] = replace(rows[place], label=label, method="outside", options=options)
        else:
            rows.insert(-2, Row(name, f"{name}, your outputs", "outside", options=options))
        for rival in ("lead3", table.ours) if table.kind == "scores" else ():
            text = f"{labels.get(name, name)} beats {labels[rival]}"
            claims.append(
                Claim(f"{name}_beats_{rival}", text, name, rival, datasets=[dataset], by="user")
            )
    return replace(table, rows=rows, claims=claims)
