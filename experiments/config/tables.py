"""Finding tables and rows by name, and reading their YAML files strictly.

A row's method checks its own settings and options. `experiments.runner.rows` asks it to.
"""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import yaml

from datamodules.yaml_file import NULL, compose, pairs, text_of
from experiments.config.settings import Genre, Settings
from experiments.config.table import FORMAT, Claim, Row, Table
from experiments.config.values import Setting, Written, remedy_among, setting_of, suggestion
from experiments.config.words import as_written, dotted_entries
from stas_core import UserError
from stas_core.files import user_path

GROUPS = {
    "all": ["table1", "table2", "table3", "table4", "table5", "figure4", "controls", "examples"]
}

_FOLDER = Path(__file__).parents[1] / "tables"
_SUFFIXES = (".yaml", ".yml")
_MOST_BYTES = 4_000_000
_LAST_ROWS = {"news": ["lead3", "random"], "fiction": ["paragraph_first", "random"]}
_GROUPS_OF_ROWS = {"fiction": ("paper", "tuned", "selectors"), "beyond": ("paper", "ablations")}
# What else a run keeps in its output folder.
_TAKEN = ("cache", "rows", "earlier", "wandb", "sweep", "benchmark", "calibration", "corpora")


def table_names() -> list[str]:
    names = sorted(path.stem for path in _FOLDER.glob("[!_]*.yaml"))
    return list(dict.fromkeys([*GROUPS["all"], "rivals", "one_pass", "scale", "fiction", *names]))


def load_tables(names: Sequence[str], dataset: str | None = None) -> list[Table]:
    """Built-in tables by name, and users' by path. `dataset` is the one that was typed."""
    members = dict.fromkeys(member for name in names for member in GROUPS.get(name, [name]))
    tables: dict[str, Table] = {}
    for member in members:
        is_file = member.lower().endswith(_SUFFIXES)
        table = _users_table(member, dataset) if is_file else _built_in(member)
        if tables.setdefault(table.name, table) is not table:
            raise UserError(f"two tables would be written to {table.name}/. Rename {member}.")
    return list(tables.values())


def claims_made(dataset: str, by: str = "paper", names: Sequence[str] = ()) -> int:
    """In those built-in tables, or all: a verdict must not depend on which of them are run."""
    tables = load_tables(names or table_names())
    return sum(c.concerns(dataset) and c.by == by for table in tables for c in table.claims)


def known_row(name: str, genre: Genre) -> Row | None:
    """The measured row with this id in any built-in table, and in one of this genre if possible."""
    if genre == "news" and name in _shared_rows():
        return _shared_rows()[name]
    rows = [(t, row) for t in load_tables(table_names()) for row in t.rows if row.id == name]
    suited = [row for table, row in rows if genre in genres_of(table, row)]
    row = next(iter(suited), _shared_rows().get(name, rows[0][1] if rows else None))
    return row and replace(row, group="paper", genre=None, label=_label_alone(row))


def known_ids() -> list[str]:
    tables = load_tables(table_names())
    return list(dict.fromkeys(r.id for table in tables for r in table.rows if r.method != "quoted"))


def genres_of(table: Table, row: Row) -> list[Genre]:
    if table.kind == "beyond":
        return [row.genre] if row.genre else ["news", "fiction"]
    return ["fiction" if table.kind == "fiction" else "news"]


def shared_row(name: str) -> Row:
    return _shared_rows()[name]


def _label_alone(row: Row) -> str:
    """Away from the heading of its group."""
    endings = {"tuned": ", tuned", "selectors": " selector", "ablations": " (expected coverage)"}
    return row.label + endings.get(row.group, "")


@cache
def _shared_rows() -> dict[str, Row]:
    file = _File(_FOLDER / "_rows.yaml")
    rows = {key.value: file.values(node, Row, "a row") for key, node in pairs(file.root)}
    return {name: Row(id=name, **values) for name, values in rows.items()}


@cache
def _built_in(name: str) -> Table:
    if name not in table_names():
        beside = [f"{name}{suffix}" for suffix in _SUFFIXES if Path(f"{name}{suffix}").is_file()]
        hint = suggestion(name, beside or [*table_names(), *GROUPS])
        raise UserError(
            f"there is no experiment '{name}'.{hint} `python -m experiments.run --list` shows "
            "them, and a table of your own ends in .yaml."
        )
    return _File(_FOLDER / f"{name}.yaml").table()


def _users_table(word: str, dataset: str | None) -> Table:
    path = user_path(word)
    if path.stem.lower() in (*table_names(), *GROUPS, *_TAKEN) or path.stem.startswith("."):
        raise UserError(
            f"the results of {word} would go to {path.stem}/, a name that the suite uses. Rename "
            "the file."
        )
    return _File(path, word).table(dataset)


class _File:
    """A table's YAML. Each key is checked against its dataclass, and a fault names its line."""

    def __init__(self, path: Path, typed: str | None = None) -> None:
        self._path, self._typed = path, typed  # None for a built-in table
        if typed is None:
            text = path.read_text("utf-8")
        else:
            from datamodules.records.source import read_text

            text = read_text(str(path), _MOST_BYTES)
        root = compose(text, str(path))
        if not isinstance(root, yaml.MappingNode):
            raise UserError(f"{path} is not a table. Give it a `title:` and a list of `rows:`.")
        self.root = root

    def table(self, dataset: str | None = None) -> Table:
        nodes = {key.value: node for key, node in pairs(self.root)}
        if "format" in nodes and (version := self._value("format", nodes["format"], int)) > FORMAT:
            raise UserError(
                f"{self._path} has table format {version}, and this release reads up to {FORMAT}. "
                "Upgrade stas-suite."
            )
        given = self.values(self.root, Table, "a table")
        if not given.get("rows"):
            raise UserError(f"{self._path} has no rows. List some under `rows:`.")
        if given.get("kind") == "fiction" or dataset in ("fiction", "nyt"):
            given.setdefault("datasets", ["fiction" if given.get("kind") == "fiction" else dataset])
        if "fiction" in given.get("datasets", []):
            given.setdefault("kind", "fiction" if len(given["datasets"]) == 1 else "beyond")
        if given.get("kind") == "fiction":
            given.setdefault("baseline", "paragraph_first")
        row_nodes, claim_nodes = given.pop("rows"), given.pop("claims", [])
        given.setdefault("title", self._path.stem)
        table = Table(self._path.stem, rows=[], path=self._typed, **given)
        self._check_datasets(table, nodes.get("datasets", self.root))
        table = replace(table, rows=self._rows(table, row_nodes))
        for key in ("baseline", "ours"):
            if key in nodes:
                self._check_rows([getattr(table, key)], table, nodes[key])
        claims = [self._claim(node, table) for node in claim_nodes]
        self._check_unique(claims, claim_nodes, "claim")
        return replace(table, claims=claims, user_claims=sum(c.by == "user" for c in claims))

    def values(self, node: yaml.Node, schema: type, what: str) -> dict[str, Any]:
        """Typed, but for the lists of rows and claims, which stay nodes."""
        if not isinstance(node, yaml.MappingNode):
            raise self._fault(node, f"this is not {what}. Write it as {{id: NAME, ...}}.")
        internal = ("name", "path", "user_claims", "series", "place", "folder")
        hints = {k: hint for k, hint in _hints(schema).items() if k not in internal}
        hints |= {"like": str} if schema is Row else {}
        values = {}
        for key, value in pairs(node):
            if key.value not in hints:
                remedy = remedy_among(key.value, hints)
                raise self._fault(key, f"{what} has no key '{key.value}'.{remedy}")
            if not (value.tag == NULL and get_origin(hints[key.value]) in (list, dict)):
                values[key.value] = self._value(key.value, value, hints[key.value])
        return values

    def _value(self, key: str, node: yaml.Node, hint: Any) -> Any:
        origin, arguments = get_origin(hint), get_args(hint)
        if hint is Any:
            return yaml.SafeLoader("").construct_document(node)
        if key in ("rows", "claims", "notes"):
            if not isinstance(node, yaml.SequenceNode):
                raise self._fault(node, f"{key} must be a list. Start each item with a dash.")
            is_notes = key == "notes"
            return [self._value("a note", n, str) for n in node.value] if is_notes else node.value
        if origin is dict and not isinstance(node, yaml.MappingNode):
            raise self._fault(node, f"{key} must be a mapping. Write it as {{NAME: VALUE}}.")
        if key in ("settings", "options", "tune"):
            assert isinstance(node, yaml.MappingNode)
            entries = dotted_entries(node, self._place)
            if key != "settings":
                return {name: written for _, name, written in entries}
            return {name: _read(place, None, name, written) for place, name, written in entries}
        if origin is dict:
            assert isinstance(node, yaml.MappingNode)
            items = ((self._value(key, name, arguments[0]), each) for name, each in pairs(node))
            return {name: self._value(key, each, arguments[1]) for name, each in items}
        if hint is str:
            if not isinstance(node, yaml.ScalarNode):
                raise self._fault(node, f"{key} must be text. Put it in quotes.")
            return text_of(node).strip()
        place = self._place(node)
        value = _read(place, hint, key, as_written(node, f"{place}: {key}"))
        if key == "published" and isinstance(value, list) and len(value) != 3:
            raise self._fault(node, "give a split's published figures as [R-1, R-2, R-L].")
        return value

    def _rows(self, table: Table, nodes: Sequence[yaml.Node]) -> list[Row]:
        rows = [self._row(node, table) for node in nodes]
        self._check_unique(rows, nodes, "row")
        if table.kind == "beyond" or (table.kind == "fiction" and self._typed is None):
            return rows
        ids = {row.id for row in rows}
        last = _LAST_ROWS["fiction" if table.kind == "fiction" else "news"]
        return rows + [shared_row(name) for name in last if name not in ids]

    def _row(self, node: yaml.Node, table: Table) -> Row:
        is_name = isinstance(node, yaml.ScalarNode)
        given = {"id": text_of(node)} if is_name else self.values(node, Row, "a row")
        if not given.get("id"):
            raise self._fault(node, "this row has no id. Give it one, as in {id: mine, ...}.")
        if not is_name and not given["id"].replace("_", "").replace("-", "").isalnum():
            raise self._fault(
                node, f"'{given['id']}' is not a valid id. Use letters, digits, _ and -."
            )
        genre: Any = given.get("genre", "fiction" if table.kind == "fiction" else "news")
        like = given.pop("like", None)
        base = self._base(like or given["id"], genre) if like or "method" not in given else None
        if like and base is None:
            remedy = remedy_among(like, known_ids() if self._typed else _shared_rows())
            raise self._fault(node, f"there is no row '{like}' for `like` to copy.{remedy}")
        if like and "method" in given:
            raise self._fault(node, "`like` gives the method already. Leave out one of the two.")
        if base is None:
            base = row_of_method(given["id"]) if is_name else Row("", given["id"], given["id"])
            given = {} if is_name else given
        merged = {key: getattr(base, key) | given.get(key, {}) for key in ("settings", "options")}
        if self._typed and given.keys() & {"settings", "options", "tune"}:
            # It is another system now, so it takes neither that one's name nor its figures.
            base = Row(base.id, given["id"], base.method)
        row = replace(base, **given | merged, folder=self._path.parent)
        row = replace(row, place=self._place(node) if self._typed else "")
        if row.group not in (groups := _GROUPS_OF_ROWS.get(table.kind, ["paper"])):
            raise self._fault(node, f"this table has no group '{row.group}'. Give {groups[-1]}.")
        if any(key.startswith("published") and given[key] for key in given) and not table.source:
            raise self._fault(node, "published figures need a source. Give the table `source:`.")
        if row.genre and table.kind != "beyond":
            raise self._fault(node, "genre is for a table of both news and fiction. Leave it out.")
        if row.method == "quoted" and (row.settings or row.options or row.tune):
            raise self._fault(
                node, "a quoted row runs nothing. Leave out its settings and options."
            )
        if row.supervised and row.method != "quoted":
            raise self._fault(
                node,
                "only a quoted row can set `supervised`. For other rows the method declares it, so "
                "leave it out.",
            )
        return row

    def _base(self, name: str, genre: Genre) -> Row | None:
        return known_row(name, genre) if self._typed else _shared_rows().get(name)

    def _claim(self, node: yaml.Node, table: Table) -> Claim:
        given = self.values(node, Claim, "a claim")
        for key in (each.name for each in fields(Claim)[:4] if each.name not in given):
            raise self._fault(node, f"this claim has no `{key}`. Add it.")
        if self._typed and given.setdefault("by", "user") != "user":
            raise self._fault(
                node, "claims in your own table are always attributed to you. Leave `by` out."
            )
        given.setdefault("datasets", table.datasets if self._typed else table.datasets[:1])
        claim = Claim(**given)
        self._check_rows([claim.first, *claim.second], table, node)
        methods = {row.id: row.method for row in table.rows}
        faults = {
            "it compares a row with itself. Give another as `second`.": claim.first in claim.second,
            "`second` must name a row to compare with, unless the measure is r2, which takes no "
            "`second`.": bool(claim.second) == (claim.measure == "r2"),
            "r2 is the measure of the row svr alone. Give rouge1, rouge2 or rougeL.": (
                claim.measure == "r2" and claim.first != "svr"
            ),
            "kl needs a table of `kind: positions`. Give rouge1, rouge2 or rougeL.": (
                claim.measure == "kl" and table.kind != "positions"
            ),
            "a quoted row has no scores to test. Compare measured rows.": any(
                methods[name] == "quoted" for name in [claim.first, *claim.second]
            ),
            "it is about a corpus that the table lacks. Add that to the table's `datasets`.": (
                not claim.datasets or not set(claim.datasets) <= set(table.datasets)
            ),
            "its margin is below 0. Give 0 or more.": claim.margin < 0,
        }
        for fault in (text for text, applies in faults.items() if applies):
            raise self._fault(node, f"the claim '{claim.id}' cannot be tested: {fault}")
        return claim

    def _check_datasets(self, table: Table, node: yaml.Node) -> None:
        kinds = {"fiction" if name == "fiction" else "news" for name in table.datasets}
        wanted = {"fiction": {"fiction"}, "beyond": {"news", "fiction"}}.get(table.kind, {"news"})
        if kinds != wanted or len(set(table.datasets)) < len(table.datasets):
            raise self._fault(
                node,
                f"a table of kind {table.kind} is for {' and '.join(sorted(wanted))}, and names "
                "each corpus once. Correct `datasets`, or leave `kind` out.",
            )

    def _check_rows(self, names: Iterable[str], table: Table, node: yaml.Node) -> None:
        ids = [row.id for row in table.rows]
        for name in (name for name in names if name not in ids):
            raise self._fault(node, f"the table has no row '{name}'.{remedy_among(name, ids)}")

    def _check_unique(self, items: Sequence[Any], nodes: Sequence[yaml.Node], what: str) -> None:
        first: dict[str, yaml.Node] = {}
        for item, node in zip(items, nodes, strict=True):
            if item.id in first:
                line = first[item.id].start_mark.line + 1
                raise self._fault(
                    node, f"the {what} on line {line} has the id '{item.id}' too. Change one."
                )
            first[item.id] = node

    def _place(self, node: yaml.Node) -> str:
        return f"{self._path}, line {node.start_mark.line + 1}"

    def _fault(self, node: yaml.Node, text: str) -> UserError:
        return UserError(f"{self._place(node)}: {text}")


def row_of_method(method: str) -> Row:
    """For a method that is named alone, as `mine.py:longest` may be."""
    name = method.rpartition(":")[2]
    return Row(name, name, method)


_hints = cache(get_type_hints)


def _read(place: str, hint: Any, key: str, written: Written) -> Any:
    """With no `hint`, `key` is one of the settings."""
    try:
        return (setting_of(Settings, key) if hint is None else Setting(key, hint)).read(written)
    except UserError as error:
        raise UserError(f"{place}: {error}") from None
