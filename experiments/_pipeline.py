"""From a request and some rows to the systems that serve them. Nothing is computed here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from datamodules._corpora import Split
from evaluation._rouge import check_backend
from experiments._data import open_data
from experiments._models import GivenModel, TrainedModel, reader_of, training_splits
from experiments._request import Request
from experiments._settings import Settings
from experiments._systems import Lead, Random, Stas, System, search_of
from experiments._tables import Row
from stas_core._store import Store

_PAPERS_SWITCHES = {
    "model.shuffling": True,
    "model.sentence_positions": True,
    "model.restart_positions": False,
}


@dataclass(frozen=True)
class Unavailable:
    reason: str


class Pipeline:
    def __init__(self, request: Request[Any], rows: Sequence[Row]) -> None:
        settings = request.settings()
        check_backend(settings.rouge)
        self.store = Store(settings.cache_folder)
        self.given = GivenModel(request, self.store) if settings.checkpoint else None
        if self.given:  # a model ranks text in the form that it learned from
            request = request.implying({"data.ptb": self.given.card.text.ptb})
        self.reported = cast(list[Split], sorted(set(settings.splits), reverse=True))
        needed = list(self.reported)
        for row in (row for row in rows if row.method == "stas"):
            if search_of(request.settings(row.settings)).space:
                needed.append("validation")
            if not self.given:
                needed += training_splits(settings)
        self.splits = list(dict.fromkeys(needed))
        self.request, self.data = open_data(request, self.splits, self.store)
        self.settings: Settings = self.request.settings()

    def systems(self, row: Row) -> list[System] | Unavailable:
        """One for each seed of a model that we train, and otherwise just one."""
        settings = self.request.settings(row.settings)
        if row.method == "lead":
            return [Lead(settings, self.data)]
        if row.method == "random":
            reader = self.given.reader if self.given else reader_of(settings)
            return [Random(settings, self.data, reader)]
        if not self.given:
            seeds = range(settings.seed, settings.seed + settings.seeds)
            each = [self.request.settings(row.settings | {"seed": seed}) for seed in seeds]
            return [Stas(one, self.data, TrainedModel(one, self.data)) for one in each]
        wanted = _PAPERS_SWITCHES | row.settings
        if all(wanted[key] == value for key, value in self.given.card.switches.items()):
            return [Stas(settings, self.data, self.given)]
        profile = self.request.typed.get("profile", self.given.card.training["profile"])
        switches = {key: value for key, value in row.settings.items() if key in _PAPERS_SWITCHES}
        changes = {"profile": profile, "checkpoint": None, "model.heads": None, "rows": None}
        return Unavailable(
            "It needs another variant than the checkpoint. This command trains one, to give as "
            f"checkpoint=: {self.request.command('train', **changes, **switches)}"
        )
