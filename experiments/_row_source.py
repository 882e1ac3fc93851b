"""What the pipelines for news and for fiction have in common."""

from dataclasses import dataclass
from typing import Any, Protocol, cast

from datamodules.corpora.corpus import Split
from experiments._config.request import Request
from experiments._config.settings import Settings
from experiments._networks.models import GivenModel
from experiments._systems.base import Documents, System
from experiments._tables import Row, Table
from stas_core import UserError
from stas_core.store import Store


@dataclass(frozen=True)
class Unavailable:
    reason: str


class RowSource(Protocol):
    """What a pipeline offers, for news or for fiction."""

    request: Request[Any]
    settings: Settings
    store: Store
    given: GivenModel | None
    rows: list[Row]
    splits: list[Split]  # all that are read
    reported: list[Split]

    @property
    def data(self) -> Documents: ...

    def systems(self, row: Row) -> list[System] | Unavailable: ...


def reported_splits(settings: Settings) -> list[Split]:
    return cast(list[Split], sorted(set(settings.splits), reverse=True))


def datasets_of(table: Table, request: Request[Any]) -> list[str]:
    if "dataset" in request.typed:
        return [request.typed["dataset"]]
    if request.settings().dataset == "own":
        return ["own", *(name for name in table.datasets if name == "fiction")]
    return table.datasets


def check_outside_rows(pipeline: RowSource) -> None:
    """Before the long work."""
    for row in {row.id: row for row in pipeline.rows if row.method == "outside"}.values():
        systems = pipeline.systems(row)
        if not isinstance(systems, Unavailable):
            lacks = [systems[0].lack(split) for split in pipeline.reported]
            if all(lacks):
                raise UserError(f"{lacks[-1]} Give each output the id of its article.")
