"""From a request and some rows to the systems that serve them on one corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from datamodules.corpora.corpus import CorpusUnavailable, Split
from evaluation.scoring import check_backend
from experiments.config.request import Request, implied_by_fiction
from experiments.config.settings import Settings
from experiments.config.table import Row, Table
from experiments.methods.base import Method, Setup, System, at_row
from experiments.methods.registry import method_of
from experiments.methods.tuning import TunedMethod
from experiments.training.checkpoint import GivenModel
from experiments.training.data import Data, find_corpus, open_articles, open_fiction_stories
from stas_core import UserError
from stas_core.console import notice
from stas_core.store import Store

_FOR_NEWS = ("long", "data.train", "data.validation", "data.test")


@dataclass(frozen=True)
class Unavailable:
    reason: str


def datasets_of(table: Table, request: Request[Any]) -> list[str]:
    typed = request.typed.get("dataset")
    if table.kind == "fiction":
        return ["fiction"]
    if typed == "fiction" and table.kind != "beyond":
        raise UserError(
            "this experiment is for news. For stories, run `python -m experiments.run fiction`."
        )
    if typed:
        return [typed]
    if request.settings.dataset == "own":
        return ["own", *(name for name in table.datasets if name == "fiction")]
    return list(table.datasets)


def request_for(dataset: str, request: Request[Any], table: Table | None = None) -> Request[Any]:
    """The request as it bears on one of a table's corpora."""
    if dataset == "fiction":
        implied = implied_by_fiction(request.settings.seed)
        if table and table.kind == "fiction" and (own := request.settings.data.own):
            implied["data.fiction"] = own  # such a table has no other use for it
        return request.without("dataset", *_FOR_NEWS).implying(implied)
    if dataset == request.settings.dataset:
        return request
    return replace(request, typed=request.without("data.bundled").typed | {"dataset": dataset})


class Pipeline:
    """Making one checks its rows. `open` then finds the corpus, and computes nothing."""

    data: Data

    def __init__(self, request: Request[Any], rows: Sequence[Row]) -> None:
        check_backend(request.settings.rouge)
        self.request, self.genre = request, request.settings.corpus_genre
        self.store = Store(request.settings.cache_folder)
        self.reported = cast(list[Split], sorted(set(request.settings.splits), reverse=True))
        self.checkpoint: GivenModel | None = None
        self.absence: str | None = None  # why the corpus cannot be read
        self._methods: dict[str, Method] = {}
        self._systems: dict[str, list[System] | Unavailable] = {}
        self._can_train = True
        self.rows = [row for row in rows if row.method != "quoted" and self._is_on(row)]

    @property
    def settings(self) -> Settings:
        return self.request.settings

    def method(self, row: Row) -> Method:
        if repr(row) not in self._methods:
            method = method_of(row, self.request, self.genre)
            with at_row(row):
                self._methods[repr(row)] = TunedMethod(method) if method.space else method
        return self._methods[repr(row)]

    def open(self, *, is_optional: bool = False) -> "Pipeline":
        """An optional corpus, such as a table's second, may be absent."""
        request, settings = self.request, self.settings
        if is_optional and (absence := self._why_absent()):
            self.absence = absence
            return self
        uses_stas = any(self.method(row).uses_stas for row in self.rows)
        if settings.checkpoint and (uses_stas or self.genre == "news"):
            self.checkpoint = GivenModel(request, self.store)
        if self.checkpoint and self.genre == "news":  # it ranks text in the form that it learned
            request = request.implying({"data.ptb": self.checkpoint.card.text.ptb})
        # NYT's usual copy has no training articles, nor need a user's corpus or a checkpoint.
        if self.genre == "news" and getattr(settings.data, settings.dataset):
            needs_training = self.checkpoint is None and settings.dataset == "cnndm"
            self._can_train = needs_training or find_corpus(settings, []).has("train")
        needed = [split for row in self.rows for split in self.method(row).splits()]
        readable = (split for split in needed if split != "train" or self._can_train)
        self.splits = list(dict.fromkeys([*self.reported, *readable]))
        opener = open_fiction_stories if self.genre == "fiction" else open_articles
        request, self.data = opener(request, self.splits, self.store)
        if request is not self.request:
            self.request, self._methods = request, {}
        return self

    def systems(self, row: Row) -> list[System] | Unavailable:
        """One for each seed where the row rests on a training of ours, and otherwise just one."""
        if repr(row) not in self._systems:
            reason = self.absence or self._obstacle(row)
            with at_row(row):
                self._systems[repr(row)] = Unavailable(reason) if reason else self._seeds(row)
        return self._systems[repr(row)]

    def setup(self, method: Method, seed: int) -> Setup:
        settings = replace(method.settings, seed=seed)
        return Setup(self.data.for_row(settings, supervised=method.supervised), self.checkpoint)

    def check_outside_rows(self) -> None:
        """Before the long work."""
        for row in (row for row in self.rows if row.method == "outside"):
            if not isinstance(systems := self.systems(row), Unavailable):
                lacks = [systems[0].lack(split) for split in self.reported]
                if all(lacks):
                    raise UserError(f"{lacks[-1]} Give each output the id of its article.")

    def _seeds(self, row: Row) -> list[System]:
        method = self.method(row)
        first, count = method.settings.seed, method.seeds
        return [method.system(self.setup(method, seed)) for seed in range(first, first + count)]

    def _is_on(self, row: Row) -> bool:
        """Two settings turn off rows of the built-in fiction table."""
        method, settings = self.method(row), self.settings
        if self.genre == "news" or row.place:
            return True
        is_off = method.uses_stas and not settings.fiction.stas
        return not is_off and not (method.options.get("tuned") and settings.sweep.trials == 0)

    def _obstacle(self, row: Row) -> str | None:
        if not self._can_train and "train" in self.method(row).splits():
            other_way = ", or a checkpoint=" if row.method == "stas" else ""
            return (
                f"It needs training articles, and data.{self.settings.dataset} has none. Give a "
                f"copy that has them{other_way}."
            )
        return self.method(row).obstacle(self.checkpoint)

    def _why_absent(self) -> str | None:
        try:
            find_corpus(self.settings, [])
        except CorpusUnavailable as error:
            return str(error)[0].upper() + str(error)[1:]
        if self.settings.checkpoint:
            dataset = self.settings.dataset
            return (
                "A checkpoint is used for one corpus only. To score this corpus, run again with "
                f"its own checkpoint and dataset={dataset}."
            )
        return None


def warn_of_news_settings(request: Request[Any]) -> None:
    if ignored := [key for key in _FOR_NEWS if key in request.typed]:
        notice(f"Every story is read whole, so these settings are ignored: {', '.join(ignored)}.")
