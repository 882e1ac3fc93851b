"""From a request and some rows to the systems that serve them. Nothing is computed here."""

from collections.abc import Callable, Sequence
from typing import Any

from datamodules.corpora.corpus import Split
from evaluation.scoring import check_backend
from experiments._config.request import Request
from experiments._config.settings import Settings
from experiments._data import find_corpus, open_data
from experiments._networks.models import (
    PAPERS_SWITCHES,
    GivenModel,
    TrainedModel,
    UntrainedModel,
    reader_of,
    training_splits,
)
from experiments._networks.similarity import neural_similarity
from experiments._row_source import Unavailable, reported_splits
from experiments._systems.base import System
from experiments._systems.baselines import BlockedLead, Lead, Oracle, Random
from experiments._systems.candidates import Candidates
from experiments._systems.graphs import Combination, GraphSystem
from experiments._systems.outside import Outside
from experiments._systems.stas import PositionOnly, ShuffledStas, Stas, search_of
from experiments._tables import Row
from stas_core import UserError
from stas_core.store import Store

WITH_STAS = ("stas", "position_only", "shuffled", "combination")  # methods that rank with its model
_ALWAYS_TUNED = ("position_only", "combination", "pacsum", "textrank")


class Pipeline:
    """For one corpus of news."""

    def __init__(self, request: Request[Any], rows: Sequence[Row]) -> None:
        settings = request.settings()
        if settings.dataset == "fiction":
            raise UserError(
                "this is for news. For stories, run `python -m experiments.run fiction`."
            )
        check_backend(settings.rouge)
        self.store = Store(settings.cache_folder)
        self.given = GivenModel(request, self.store) if settings.checkpoint else None
        if self.given:  # a model ranks text in the form that it learned from
            request = request.implying({"data.ptb": self.given.card.text.ptb})
        self.rows = [row for row in rows if row.method != "quoted"]
        self.reported = reported_splits(settings)
        self.request = request
        # NYT's usual copy has no training articles, nor need a user's corpus or a checkpoint.
        path = getattr(settings.data, settings.dataset)
        is_optional = path is not None and (self.given is not None or settings.dataset != "cnndm")
        self._can_train = not is_optional or find_corpus(settings, []).has("train")
        needed = [split for row in self.rows for split in self._splits_for(row)]
        readable = (split for split in needed if split != "train" or self._can_train)
        self.splits = list(dict.fromkeys([*self.reported, *readable]))
        self.request, self.data = open_data(request, self.splits, self.store)
        self.settings: Settings = self.request.settings()

    def systems(self, row: Row) -> list[System] | Unavailable:
        """One for each seed where a claim rests on a training of ours, and otherwise just one."""
        if reason := self._obstacle(row):
            return Unavailable(reason)
        trains_stas = row.method in WITH_STAS and not self.given
        trains_pacsum = row.method in ("pacsum", "combination") and "similarity" in row.options
        count = self.settings.seeds if trains_stas or trains_pacsum else 1
        seeds = range(self.settings.seed, self.settings.seed + count)
        return [self._system(row, self.request.settings(row.settings | {"seed": s})) for s in seeds]

    def _system(self, row: Row, settings: Settings) -> System:
        data, options = self.data, row.options
        reader = self.given.reader if self.given else reader_of(settings)
        candidates = Candidates(settings, data, reader)

        def stas() -> Stas:
            own = self.request.settings(row.settings) if self.given else settings
            return Stas(own, data, self.given or TrainedModel(own, data), options.get("space"))

        def graph(method: str) -> GraphSystem:
            name, like_stas = options.get("similarity"), options.get("like_stas")
            similarity = neural_similarity(name, settings, data) if name else None
            lent = candidates if like_stas else None
            return GraphSystem(settings, data, method, similarity, options.get("sentences"), lent)

        makers: dict[str, Callable[[], System]] = {
            "lead": lambda: Lead(settings, data),
            "blocked_lead": lambda: BlockedLead(settings, data, candidates),
            "random": lambda: Random(settings, data, candidates),
            "oracle": lambda: Oracle(settings, data),
            "outside": lambda: Outside(settings, data, options["outputs"]),
            "textrank": lambda: graph("textrank"),
            "pacsum": lambda: graph("pacsum"),
            "stas": stas,
            "untrained": lambda: Stas(settings, data, UntrainedModel(settings, data)),
            "position_only": lambda: PositionOnly(stas()),
            "shuffled": lambda: ShuffledStas(stas()),
            "combination": lambda: Combination(stas(), graph("pacsum")),
        }
        if row.method not in makers:
            raise UserError(
                f"the table's row '{row.id}' has the method '{row.method}'. Give quoted or one of "
                f"{', '.join(makers)}."
            )
        return makers[row.method]()

    def _splits_for(self, row: Row) -> list[Split]:
        """Those that a row reads besides the reported ones."""
        settings = self.request.settings(row.settings)
        splits: list[Split] = []
        has_model = row.method in (*WITH_STAS, "untrained")
        is_tuned = has_model and search_of(settings, row.options.get("space")).space
        if is_tuned or row.method in _ALWAYS_TUNED:
            splits.append("validation")
        if has_model and not self.given:
            splits += training_splits(settings)
        if "similarity" in row.options:
            splits.append("train")
        return splits

    def _obstacle(self, row: Row) -> str | None:
        if not self._can_train and "train" in self._splits_for(row):
            other_way = ", or a checkpoint=" if row.method == "stas" else ""
            return (
                f"It needs training articles, and data.{self.settings.dataset} has none. Give a "
                f"copy that has them{other_way}."
            )
        if row.method == "outside" and row.options["dataset"] != self.settings.dataset:
            return f"To score outputs for this corpus, set dataset={self.settings.dataset}."
        if self.given and row.method == "untrained":
            return "It is the profile's model before training. Leave checkpoint out to measure it."
        if not self.given or row.method not in WITH_STAS:
            return None
        wanted = PAPERS_SWITCHES | row.settings
        if all(wanted[key] == value for key, value in self.given.card.switches.items()):
            return None
        profile = self.request.typed.get("profile", self.given.card.training["profile"])
        switches = {key: value for key, value in row.settings.items() if key in PAPERS_SWITCHES}
        changes = dict.fromkeys(["checkpoint", "model.heads", "rows", "systems"])
        command = self.request.command("train", profile=profile, **changes, **switches)
        return (
            "It needs another variant than the checkpoint. This command trains one, to give as "
            f"checkpoint=: {command}"
        )
