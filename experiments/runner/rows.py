"""Which rows a run measures: a table's own, less or more by `rows=`, and those of `systems=`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from experiments.config.request import Request
from experiments.config.settings import Genre
from experiments.config.table import Claim, Row, Table
from experiments.config.tables import genres_of, known_row, load_tables, table_names
from experiments.config.values import as_typed, remedy_among, suggestion
from experiments.methods.outside import system_name
from experiments.methods.registry import method_of, named_row
from experiments.runner.pipeline import datasets_of, request_for
from experiments.runner.scaling import at_each_size
from stas_core import UserError

_MEASURES: dict[str, Literal["rouge1", "rouge2"]] = {
    "scores": "rouge1",
    "scale": "rouge1",
    "fiction": "rouge2",
}
_LAST = ("lead3", "paragraph_first", "random", "human", "oracle")  # what new rows go before
_PAPERS = {"news": "Xu et al. (2020)", "fiction": "Holmdahl, Farhangi and Tan"}


def tables_of(names: Sequence[str], request: Request[Any]) -> list[Table]:
    """News comes first, then fiction, and then the tables of both."""
    settings = request.settings
    tables = at_each_size(load_tables(names, request.typed.get("dataset")), request)
    tables = _with_systems(tables, settings.systems, settings.dataset)
    whole = tables = tables if settings.quoted else list(map(_unquoted, tables))
    if settings.rows is not None:
        added = [system_name(source) for source in settings.systems]
        tables = _with_only(tables, settings.rows, added, request)
    tables = _with_options(tables, settings.options, whole)
    order = {"fiction": 1, "beyond": 2}
    return sorted(map(_with_source, tables), key=lambda table: order.get(table.kind, 0))


def _unquoted(table: Table) -> Table:
    """Each quoted system that the suite has built is measured instead."""

    def measured(row: Row) -> Row:
        own = known_row(row.id, "news") if row.method == "quoted" and not row.place else None
        return own or row

    return replace(table, rows=list(map(measured, table.rows)))


def _with_systems(tables: Sequence[Table], sources: Sequence[str], dataset: str) -> list[Table]:
    """A row for each of a user's files of outputs, with claims that test it like ours."""
    ours = {row.id for table in tables for row in table.rows if row.method != "quoted"}
    for source in sources:
        if (name := system_name(source)) in ours or not name:
            raise UserError(f"{source} would be the row '{name}', which is taken. Rename the file.")
        ours.add(name)
        tables = [_with_system(table, name, source, dataset) for table in tables]
    return list(tables)


def _with_system(table: Table, name: str, source: str, dataset: Any) -> Table:
    labels = {row.id: row.label for row in table.rows}
    dataset = "fiction" if table.kind == "fiction" else dataset
    options, label = {"file": source, "dataset": dataset}, f"{labels.get(name, name)}, your outputs"
    rows = list(table.rows)
    if name in labels:  # a quoted system, which now has measured figures too
        place = list(labels).index(name)
        rows[place] = replace(rows[place], label=label, method="outside", options=options, place="")
    else:
        rows.insert(max(len(rows) - 2, 0), Row(name, label, "outside", options=options))
    rivals = [each for each in dict.fromkeys([table.baseline, table.ours]) if each in labels]
    claims = [
        Claim(
            f"{name}_beats_{rival}",
            f"{labels.get(name, name)} beats {labels[rival]}",
            name,
            [rival],
            measure=_MEASURES[table.kind],
            datasets=[dataset],
            by="user",
        )
        for rival in (rivals if table.kind in _MEASURES else [])
    ]
    more = {"claims": table.claims + claims, "user_claims": table.user_claims + 2}
    return replace(table, rows=rows, **more)  # type: ignore[arg-type]


def _with_only(
    tables: Sequence[Table], wanted: Sequence[str], systems: Sequence[str], request: Request[Any]
) -> list[Table]:
    """A name that none of the tables has is another table's row, or a method, and joins them."""
    own = list(dict.fromkeys(row.id for table in tables for row in table.rows))
    tables, ids = list(tables), set()
    for name in dict.fromkeys(wanted or [""]):
        if name in own:
            ids.add(name)
            continue
        try:
            new = named_row(name, "news").id
        except UserError as error:
            places = " or ".join(table.name for table in tables)
            hint = suggestion(name, own) or str(error).partition("'.")[2]
            raise UserError(f"there is no row '{name}' in {places}.{hint}") from None
        if new in own:
            raise UserError(f"{name} would be the row '{new}', which is taken. Rename it.")
        tables = _joined_by(name, tables, request)
        own.append(new)
        ids.add(new)
    kept = []
    for table in (table for table in tables if any(row.id in ids for row in table.rows)):
        # Each KL is taken from the oracle, and each size's gain from the baseline.
        needed = {*ids, *systems, {"positions": "oracle", "scale": table.baseline}.get(table.kind)}
        kept.append(table.keeping([row for row in table.rows if row.id in needed]))
    return kept


def _joined_by(name: str, tables: Sequence[Table], request: Request[Any]) -> list[Table]:
    """Each table whose corpus suits it. If none does, the first reason is the error."""
    joined, refusals = [], []
    for table in tables:
        suited: dict[Genre, Row] = {}
        for dataset in datasets_of(table, request):
            genre: Genre = "fiction" if dataset == "fiction" else "news"
            row = named_row(name, genre)
            try:
                if row.method != "quoted":
                    method_of(row, request_for(dataset, request, table), genre)
                suited[genre] = row
            except UserError as error:
                refusals.append(error)
        rows, place = list(table.rows), len(table.rows)
        for genre, row in list(suited.items())[:1]:
            is_for_one = table.kind == "beyond" and len(suited) == 1
            while place and rows[place - 1].id in _LAST:
                place -= 1
            rows.insert(place, replace(row, genre=genre if is_for_one else None))
        joined.append(replace(table, rows=rows))
    if joined == list(tables):
        raise refusals[0]
    return joined


def _with_options(
    tables: Sequence[Table], options: dict[str, Any], whole: Sequence[Table]
) -> list[Table]:
    """`options.ROW.NAME=VALUE` sets a method's own option, and so ends any tuning of it."""
    ids = [row.id for table in tables for row in table.rows if row.method != "quoted"]
    by_row: dict[str, dict[str, Any]] = {}
    for key, value in options.items():
        row_id, _, name = key.partition(".")
        if row_id not in ids and any(row.id == row_id for table in whole for row in table.rows):
            raise UserError(
                f"options.{key} is for a row that this run does not measure. Leave it out."
            )
        if row_id not in ids or not name:
            remedy = remedy_among(row_id, ids) if name else ""
            raise UserError(f"options.{key} names no row. Write options.ROW.NAME=VALUE.{remedy}")
        by_row.setdefault(row_id, {})[name] = value

    def changed(row: Row) -> Row:
        """It is another system now, so it takes neither that one's name nor its figures."""
        if not (own := by_row.get(row.id)):
            return row
        return replace(
            row,
            label=f"{row.id} with {' '.join(f'{k}={as_typed(v)}' for k, v in own.items())}",
            options=row.options | own,
            tune={key: each for key, each in row.tune.items() if key not in own},
            published={},
            published_kl=None,
            published_score=None,
        )

    def still_stands(claim: Claim) -> bool:
        return claim.by == "user" or not by_row.keys() & {claim.first, *claim.second}

    return [
        replace(t, rows=list(map(changed, t.rows)), claims=list(filter(still_stands, t.claims)))
        for t in tables
    ]


def _with_source(table: Table) -> Table:
    """A built-in row brings its published figures to a user's table, and they keep their source."""
    if table.path is None:
        return table
    ours = [row for each in load_tables(table_names()) for row in each.rows]
    sources = [table.source]
    for row in table.rows:
        genres = genres_of(table, row)
        if "news" in genres and row.published and any(row.published == r.published for r in ours):
            sources.append(_PAPERS["news"])
        if "fiction" in genres and row.published_score:
            sources += [_PAPERS["fiction"]] * any(
                row.published_score == r.published_score for r in ours
            )
    return replace(table, source="; ".join(dict.fromkeys(filter(None, sources))))
