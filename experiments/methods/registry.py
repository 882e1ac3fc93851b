"""Every method, by the name that a row gives as its `method`. Each loads only when it is used."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from experiments.config.request import Request
from experiments.config.settings import Genre
from experiments.config.table import Row
from experiments.config.tables import known_ids, known_row, row_of_method
from experiments.config.values import remedy_among, suggestion
from experiments.methods.base import Method, at_row
from stas_core import UserError

# Each is a `Method`, or else a LightningModule, which needs nothing more than its line here.
METHODS = {
    "lead": "experiments.methods.baselines:Lead",
    "blocked_lead": "experiments.methods.baselines:BlockedLead",
    "paragraph_first": "experiments.methods.baselines:ParagraphFirst",
    "random": "experiments.methods.baselines:Random",
    "oracle": "experiments.methods.baselines:Oracle",
    "human": "experiments.methods.baselines:Human",
    "stas": "experiments.methods.stas:Stas",
    "untrained": "experiments.methods.stas:Untrained",
    "position_only": "experiments.methods.stas:PositionOnly",
    "shuffled": "experiments.methods.stas:Shuffled",
    "textrank": "experiments.methods.graphs:TextRank",
    "pacsum": "experiments.methods.graphs:PacSum",
    "combination": "experiments.methods.graphs:Combination",
    "scorer": "experiments.methods.fiction:FictionScorer",
    "coverage": "experiments.methods.coverage:Coverage",
    "coverage_learned": "experiments.methods.learned:CoverageLearned",
    "readable": "experiments.methods.readable:Readable",
    "matched_lead": "experiments.methods.coverage:MatchedLead",
    "sumy": "experiments.methods.sumy:Sumy",
    "refresh": "lightning_modules.refresh:Refresh",
    "ptr_gen": "lightning_modules.pointer_generator:PointerGenerator",
    "bertsum_ext": "lightning_modules.bertsum:BertSumExt",
    "bertsum_abs": "lightning_modules.bertsum:BertSumAbs",
    "adv_rf": "lightning_modules.adv_rf:AdvRF",
    "ted": "lightning_modules.ted:Ted",
    "outside": "experiments.methods.outside:Outside",
}


def method_of(row: Row, request: Request[Any], genre: Genre | None) -> Method:
    """The row's method, with its options and settings checked. `genre` is None outside a table."""
    with at_row(row):
        if row.method == "scorer" and row.options.get("scorer") == "stas":
            options = {key: value for key, value in row.options.items() if key != "scorer"}
            row = replace(row, method="stas", options=options)
        module, _, name = (reference := _reference(row.method)).rpartition(":")
        if module.startswith(f"{__package__}."):
            return getattr(import_module(module), name)(row, request, genre)
        from experiments.training.code import Code

        code = Code(reference, row.folder)
        if isinstance(code.value, type):
            from experiments.methods.modules import Module

            return Module(row, request, genre, code)
        from experiments.methods.own import Function

        return Function(row, request, genre, code)


def named_row(name: str, genre: Genre, what: str = "row") -> Row:
    """For a word on the command line: a row of any built-in table, a method, or FILE.py:NAME."""
    row = known_row(name, genre) if ":" not in name else None
    if row is None and ":" not in name and name not in METHODS:
        known = list(dict.fromkeys([*known_ids(), *METHODS]))
        hint = suggestion(name, known) or f" Choose among {', '.join(known)}, or give FILE.py:NAME."
        raise UserError(f"there is no {what} '{name}'.{hint}")
    return row or row_of_method(name)


def _reference(method: str) -> str:
    if method in METHODS or method.rpartition(":")[0].endswith(".py"):
        return METHODS.get(method, method)
    if method in known_ids():
        remedy = f" For the built-in row of that name, write `like: {method}`."
    else:
        remedy = remedy_among(method, METHODS)
    raise UserError(f"there is no method '{method}'.{remedy} One of your own is FILE.py:NAME.")
