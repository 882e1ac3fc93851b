"""Expected coverage on news and on stories, its ablations, and a lead of its length."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from evaluation.scoring import SelectionScorer
from experiments.config.settings import Genre
from experiments.methods.base import Method, Record, Setup, Summaries, System, extracts, written
from experiments.methods.text import Choice, Length, Passage, TextMethod
from experiments.methods.tuning import Tuning
from stas_core import UserError
from stas_core.files import file_digest
from summarizers.coverage import shipped as shipped
from summarizers.coverage.fiction import WORDS, FictionConstants, FictionRates, learn
from summarizers.coverage.news import SENTENCES, NewsConstants, NewsRates
from summarizers.coverage.selector import Goal, Texts, select
from summarizers.coverage.terms import Statistics
from sweeps.objective import Objective, picks_objective
from sweeps.searches import coverage_search
from sweeps.space import Params, Search

if TYPE_CHECKING:
    from datamodules.corpora.corpus import Split

Picks = list[list[int]]
Changes = Mapping[str, Mapping[str, Any]]  # to the `constants`, the `goal` or the `learning`


class Coverage(Method):
    """With the shipped constants. Its options change one part, and nothing is tuned again."""

    @property
    def supervised(self) -> bool:
        return self.genre == "fiction"

    def declared(self) -> dict[str, Any]:
        constants = FictionConstants if self.genre == "fiction" else NewsConstants
        learning = ("has_table", "sees_names") if self.genre != "news" else ()
        return (
            {f"constants.{each.name}": float for each in fields(constants)}
            | {
                f"goal.{each.name}": bool if each.type in (bool, "bool") else float
                for each in fields(Goal)
            }
            | {f"learning.{name}": bool for name in learning}
        )

    def description(self) -> Record:
        return super().description() | {"version": shipped.VERSION, "shipped": shipped.digests()}

    def default(self, key: str) -> Any:
        part, _, name = key.partition(".")
        if part == "constants":
            return shipped.constants(self.settings.corpus_genre)[name]
        return super().default(key)

    def reads(self) -> tuple[str, ...]:
        return ("fiction.word_limit",) if self.genre == "fiction" else ()

    def splits(self) -> list[Split]:
        return ["train"] if self.supervised else []

    def system(self, setup: Setup) -> System:
        whole = (FictionCoverage if self.genre == "fiction" else NewsCoverage)(setup.data)
        changes: dict[str, dict[str, Any]] = {}
        for key, value in self.options.items():
            part, _, name = key.partition(".")
            is_whole = isinstance(value, float) and value.is_integer()  # 0 and 0.0 are one recipe
            changes.setdefault(part, {})[name] = int(value) if is_whole else value
        return _Variant(whole, changes) if changes else whole

    def for_text(self, name: str) -> TextMethod:
        if self.options:
            raise UserError(
                f"method={name} is an ablation, which can only be used as a row of a table. Use "
                "method=coverage with no options."
            )
        return TextMethod(_choose, supervised=("fiction",))


class MatchedLead(Coverage):
    """Each text's opening, cut to as many words as expected coverage picked from it."""

    def declared(self) -> dict[str, Any]:
        return {}

    def system(self, setup: Setup) -> System:
        whole = super().system(setup)
        assert isinstance(whole, CoverageSystem)
        return _MatchedLead(whole, {"matched lead": {}})

    def for_text(self, name: str) -> TextMethod:
        def choose(passage: Passage, length: Length) -> Choice:
            chosen = _choose(passage, length)
            words = sum(passage.sizes[pick] for pick in chosen.picks)
            return Choice([], chosen.scores[:0], generated=_opening(passage.sentences, words))

        return TextMethod(choose, fits_its_text=True, supervised=("fiction",))


def _choose(passage: Passage, length: Length) -> Choice:
    picks, scores = shipped.choose(
        passage.sentences, passage.genre, count=length.sentences, words=length.words
    )
    return Choice([int(pick) for pick in picks], scores)


def _checked(rates: np.ndarray, goal: Goal) -> np.ndarray:
    if not (np.isfinite(rates).all() and (rates >= 0).all() and goal.summary_length >= 0):
        raise UserError(
            "with these options, expected coverage has a rate or a length that is negative or not "
            "finite. Give values nearer to those in summarizers/coverage/constants.yaml."
        )
    return rates


def _opening(sentences: Any, room: int) -> list[str]:
    summary = []
    for words in map(str.split, sentences):
        if room > 0:
            summary.append(" ".join(words[:room]))
        room -= len(words)
    return summary


class CoverageSystem(Tuning):
    """With the shipped constants, or else tuned from `start`.

    Each split is read into arrays once, for all trials and rows.
    """

    genre: Genre
    reach: float
    implied: ClassVar[dict[str, str]]  # settings for tuning, unless they are typed

    def __init__(self, data: Any, start: Params | None = None) -> None:
        super().__init__(data)
        if start is None:
            self.search = Search(shipped.constants(self.genre), {}, [])
        else:
            self.search = coverage_search(start, self.reach)

    @abstractmethod
    def picks(self, split: Split, values: Params, changes: Changes) -> Picks: ...

    def texts(self, split: Split) -> Texts:
        documents = self.data.documents(split)
        return self.data.shared(("texts", split), lambda: Texts([d.sentences for d in documents]))

    def cache_key(self, split: Split) -> Record:
        documents = self.data.entry(split).fingerprint
        return {"method": "coverage", "version": shipped.VERSION, "documents": documents}

    def needs_training(self) -> bool:
        return False

    def objective(self, search: Search) -> Objective:
        def pick(params: Mapping[str, Any]) -> Picks:
            return self.picks("validation", self.constants_of(search, params), {})

        scorer = SelectionScorer(self.data.documents("validation"))
        return picks_objective(pick, scorer, self.settings.sweep.metric)

    def _summarize(self, split: Split) -> Summaries:
        return extracts(self.data, split, self.picks(split, self.constants(), {}))


class NewsCoverage(CoverageSystem):
    genre = "news"
    reach = 1.25  # eleven constants overfit a wider search
    implied: ClassVar = {"sweep.metric": "rouge2"}

    def model(self, split: Split) -> NewsRates:
        texts = self.texts(split)
        return self.data.shared(("rates", split), lambda: NewsRates(texts, shipped.statistics()))

    def cache_key(self, split: Split) -> Record:
        return super().cache_key(split) | {"english": file_digest(shipped.STATISTICS)}

    def picks(self, split: Split, values: Params, changes: Changes) -> Picks:
        constants = NewsConstants(**{**values, **changes.get("constants", {})})
        goal = replace(constants.goal(), **changes.get("goal", {}))
        with np.errstate(all="ignore"):
            rates = _checked(self.model(split).rates(constants), goal)
        return select(self.texts(split), rates, goal, count=SENTENCES)


class FictionCoverage(CoverageSystem):
    """It learns from this corpus's training split, and reads no shipped statistics."""

    genre = "fiction"
    reach = 1.6
    implied: ClassVar = {"sweep.metric": "mean"}

    def __init__(self, data: Any, start: Params | None = None) -> None:
        super().__init__(data, start)
        self._words = self.settings.fiction.word_limit - 1

    def cache_key(self, split: Split) -> Record:
        learned_from = self.data.entry("train").fingerprint
        return super().cache_key(split) | {"learned from": learned_from, "words": self._words}

    def learned(self, **options: bool) -> Statistics:
        self.data.check_supervised()  # even if the cache has them
        stories = self.data.entry("train").fingerprint
        recipe = {"version": shipped.VERSION, "stories": stories, "options": options}
        entry = self.data.store.entry("term-statistics", **recipe)
        return Statistics(**entry.value(lambda: asdict(self._learn(options))))

    def picks(self, split: Split, values: Params, changes: Changes) -> Picks:
        options = changes.get("learning", {})
        texts, key = self.texts(split), ("rates", split, *options.items())
        model = self.data.shared(key, lambda: FictionRates(texts, self.learned(**options)))
        constants = FictionConstants(**{**values, **changes.get("constants", {})})
        goal = replace(constants.goal(), **changes.get("goal", {}))
        rates, goal = shipped.stretched(model.rates(constants), goal, self._words / WORDS)
        return select(self.texts(split), _checked(rates, goal), goal, words=self._words)

    def _learn(self, options: Mapping[str, bool]) -> Statistics:
        return learn(self.data.documents("train"), **options)


class _Variant(System):
    """The whole system with something changed, and not tuned again."""

    def __init__(self, whole: CoverageSystem, changes: Changes) -> None:
        super().__init__(whole.data)
        self._whole, self._changes = whole, changes

    def recipe(self, split: Split) -> Record:
        return self._whole.recipe(split) | {"changes": self._changes}

    def is_scored(self, split: Split) -> bool:
        return self._whole.is_tuned() and super().is_scored(split)

    def _summarize(self, split: Split) -> Summaries:
        picks = self._whole.picks(split, self._whole.constants(), self._changes)
        return extracts(self.data, split, picks)


class _MatchedLead(_Variant):
    def _summarize(self, split: Split) -> Summaries:
        pairs = zip(
            self.data.documents(split), self._whole.scored(split).more["words"], strict=True
        )
        return written([_opening(document.sentences, int(words)) for document, words in pairs])
