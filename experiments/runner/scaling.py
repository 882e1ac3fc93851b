"""A table of kind `scale`: each row that trains STAS, at several sizes of the training set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from experiments.config.request import Request
from experiments.config.table import Row, Table
from experiments.methods.base import Record, at_row
from experiments.methods.registry import method_of
from experiments.runner.column import Column
from reports.scaling import CONTROL
from reports.stored import relabelled
from stas_core import UserError
from stas_core.console import notice

_SHARE = "scale.share"


def at_each_size(tables: Sequence[Table], request: Request[Any]) -> list[Table]:
    """A row keeps its id at the whole size, so it is the same system as in any other table."""
    if request.is_given("scale.sizes") and all(table.kind != "scale" for table in tables):
        notice("scale.sizes is for the experiment `scale`, and changes nothing in this run.")
    return [_with_sizes(table, request) if table.kind == "scale" else table for table in tables]


def _with_sizes(table: Table, request: Request[Any]) -> Table:
    settings = request.settings
    if settings.checkpoint:
        raise UserError(
            f"{table.name} trains a model at each size, and a checkpoint is one finished model. "
            "Leave checkpoint out."
        )
    if settings.scale.share < 1:
        raise UserError(
            f"{table.name} gives each row its own share of the articles. Leave {_SHARE} out, and "
            "list the shares as scale.sizes=0.1,0.3,1."
        )
    shares = sorted({round(share, 6) for share in settings.scale.sizes} - {1})
    if not shares:
        raise UserError(
            f"{table.name} needs a smaller size to compare with the whole training set. Give a "
            "share below 1, as in scale.sizes=0.1,0.3,1."
        )
    rows = []
    for row in table.rows:
        if row.method != "quoted" and _SHARE in method_of(row, request, "news").trained_by():
            rows += [_smaller(row, share, table) for share in shares]
        rows.append(row)
    return replace(table, rows=rows)


def _smaller(row: Row, share: float, table: Table) -> Row:
    """No paper has a figure for it."""
    name = f"{row.id}_{100 * share:g}".replace(".", "_")
    with at_row(row):
        if _SHARE in row.settings | row.tune:
            raise UserError(f"a table of kind scale sets {_SHARE} itself. Leave it out.")
        if any(other.id == name for other in table.rows):
            raise UserError(
                f"at a share of {share:g} this row's id would be '{name}', which is taken. Rename "
                "one of the two rows."
            )
    settings = row.settings | {_SHARE: share}
    return replace(row, id=name, series=row.id, settings=settings, published={})


class ScaleColumn(Column):
    """Its rows also say how much they trained on, and how they differ from the smaller sizes."""

    def _size(self, row: Row) -> Record | None:
        """From the model's own card, as the corpus may be smaller than was asked for."""
        models = self.systems[row.id][0].trainings().values() if row.id in self.systems else ()
        facts = next((model["training"] for model in models if model["kind"] == "stas"), None)
        return facts and {
            "series": row.series or row.id,
            "share": row.settings.get(_SHARE, 1.0),
            "articles": facts["articles"],
            "steps": facts["steps"],
            "passes": facts["steps"] * facts["batch_size"] / facts["articles"],
        }

    def _label(self, row: Row) -> str:
        label = super()._label(row)
        if size := self._size(row):
            return relabelled(
                label, f", {size['articles']:,} article{'s' * (size['articles'] > 1)}"
            )
        return relabelled(label, f", {100 * row.settings[_SHARE]:g}%") if row.series else label

    def _figures(self, row: Row) -> Record:
        record, size = super()._figures(row), self._size(row)
        if size is None:
            return record
        sizes = {each.id: own for each in self.table.rows if (own := self._size(each))}
        smaller = [
            name
            for name, own in sizes.items()
            if own["series"] == size["series"] and own["share"] < size["share"]
        ]
        references = {"growth": smaller[:1], "last_growth": smaller[1:][-1:]}
        if size["series"] == self.table.ours != CONTROL:
            control = size | {"series": CONTROL}
            references["over_control"] = [name for name, own in sizes.items() if own == control]
        differences = {key: self._difference(row, own[0]) for key, own in references.items() if own}
        return record | {"size": size} | differences
