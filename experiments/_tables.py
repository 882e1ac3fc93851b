"""Tables are data: one YAML file each, in experiments/tables, with shared rows in `_rows.yaml`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

from evaluation.significance import Expectation
from experiments._config.overrides import suggestion
from stas_core import UserError

_FOLDER = Path(__file__).parent / "tables"
_LAST_ROWS = ["lead3", "random"]  # of every news table
MARGIN = 0.3  # ROUGE points that still count as the same
GROUPS = {
    "all": ["table1", "table2", "table3", "table4", "table5", "figure4", "controls", "examples"]
}


@dataclass(frozen=True)
class Row:
    id: str
    label: str
    method: str  # `quoted`, or one that the table's pipeline knows
    settings: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # the method's own
    published: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # dataset, split
    published_kl: float | None = None  # on CNN/DailyMail's test split
    published_score: float | None = None  # the fiction paper's one figure
    group: str = "paper"  # which of a table's parts it is in
    genre: Literal["news", "fiction"] | None = None  # in a table of both; None is each


@dataclass(frozen=True)
class Claim:
    """That the `measure` of row `first` is, beside that of each row in `second`, as expected."""

    id: str
    text: str
    first: str
    second: str | list[str]
    expect: Expectation = "higher"
    margin: float = MARGIN
    measure: Literal["rouge1", "rouge2", "rougeL", "kl", "r2"] = "rouge1"
    datasets: list[str] = field(default_factory=lambda: ["cnndm"])
    by: Literal["paper", "ours", "user"] = "paper"

    @property
    def rivals(self) -> list[str]:
        return [self.second] if isinstance(self.second, str) else self.second

    def concerns(self, dataset: str) -> bool:
        """What is claimed of CNN/DailyMail, whose recipe it gets, is tested on a user's corpus."""
        return dataset in self.datasets or (dataset == "own" and "cnndm" in self.datasets)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    source: str  # of the published figures
    rows: list[Row]
    claims: list[Claim]
    kind: Literal["scores", "positions", "examples", "fiction", "beyond"] = "scores"
    datasets: list[str] = field(default_factory=lambda: ["cnndm"])
    baseline: str = "lead3"  # the row that paired differences are taken from
    ours: str = "stas"  # the row that stands for the paper's system
    notes: list[str] = field(default_factory=list)
    published: dict[str, Any] = field(default_factory=dict)  # what belongs to no row
    user_systems: int = 0

    def keeping(self, rows: Sequence[Row]) -> "Table":
        """With only these rows, and the claims that need no others."""
        ids = {row.id for row in rows}
        claims = [claim for claim in self.claims if {claim.first, *claim.rivals} <= ids]
        return replace(self, rows=list(rows), claims=claims)


def table_names() -> list[str]:
    names = sorted(path.stem for path in _FOLDER.glob("[!_]*.yaml"))
    return list(dict.fromkeys([*GROUPS["all"], "one_pass", "fiction", *names]))


def load_tables(names: Sequence[str]) -> list[Table]:
    members = (member for name in names for member in GROUPS.get(name, [name]))
    return [_load(name) for name in dict.fromkeys(members)]


def only_rows(tables: Sequence[Table], wanted: Sequence[str] | None) -> list[Table]:
    if wanted is None:
        return list(tables)
    known = list(dict.fromkeys(row.id for table in tables for row in table.rows))
    for name in wanted or [""]:
        if name not in known:
            hint = suggestion(name, known) or f" Choose among {', '.join(known)}."
            places = " or ".join(table.name for table in tables)
            raise UserError(f"there is no row '{name}' in {places}.{hint}")
    kept = []
    for table in (table for table in tables if {row.id for row in table.rows} & {*wanted}):
        # Each KL is taken from the oracle.
        ids = [*wanted, "oracle"] if table.kind == "positions" else wanted
        kept.append(table.keeping([row for row in table.rows if row.id in ids]))
    return kept


def shared_row(name: str) -> Row:
    return Row(name, **_read("_rows")[name])


def claims_made(dataset: str, by: str = "paper") -> int:
    """In all the tables: a verdict must not depend on which of them are run."""
    tables = load_tables(table_names())
    return sum(c.concerns(dataset) and c.by == by for table in tables for c in table.claims)


@cache
def _load(name: str) -> Table:
    if name not in table_names():
        raise UserError(
            f"there is no experiment '{name}'.{suggestion(name, [*table_names(), *GROUPS])} "
            "`python -m experiments.run --list` shows them."
        )
    content, shared = _read(name), _read("_rows")
    is_news = content.get("kind") not in ("fiction", "beyond")
    listed = content["rows"] + _LAST_ROWS if is_news else content["rows"]
    given = [{"id": row} if isinstance(row, str) else row for row in listed]
    rows = [Row(**shared.get(row.pop("like", row["id"]), {}) | row) for row in given]
    first = {"datasets": content.get("datasets", ["cnndm"])[:1]}
    claims = [Claim(**first | claim) for claim in content.get("claims", [])]
    content.update(rows=rows, claims=claims)
    return Table(name, **content)


def _read(name: str) -> dict[str, Any]:
    return yaml.safe_load((_FOLDER / f"{name}.yaml").read_bytes())
