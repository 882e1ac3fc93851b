"""Expected coverage as a system of the tables, on news and on fiction, and its ablations."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, ClassVar, Literal

from datamodules.corpora.corpus import Split
from evaluation.scoring import SelectionScorer
from experiments._config.settings import Settings
from experiments._systems.base import Documents, Record, Summaries, System, extracts
from experiments._systems.tuning import Tuning
from stas_core.files import file_digest
from summarizers.coverage import shipped as shipped
from summarizers.coverage.fiction import WORDS, FictionConstants, FictionRates, learn
from summarizers.coverage.news import SENTENCES, NewsConstants, NewsRates
from summarizers.coverage.selector import Texts, select
from summarizers.coverage.terms import Statistics
from sweeps.objective import Objective, picks_objective
from sweeps.searches import coverage_search
from sweeps.space import Params, Search

Picks = list[list[int]]
Changes = Mapping[str, Mapping[str, Any]]  # to the `constants`, the `goal` or the `learning`


class Coverage(Tuning[Documents]):
    """With the shipped constants, or else tuned from `start`.

    Each split is read into arrays once, for all trials and rows.
    """

    genre: Literal["news", "fiction"]
    reach: float
    implied: ClassVar[dict[str, str]]  # settings for tuning, unless they are typed

    def __init__(self, settings: Settings, data: Documents, start: Params | None = None) -> None:
        super().__init__(settings, data)
        if start is None:
            self.search = Search(shipped.constants(self.genre), {}, [])
        else:
            self.search = coverage_search(start, self.reach)
        self._texts: dict[Split, Texts] = {}

    @abstractmethod
    def picks(self, split: Split, values: Params, changes: Changes) -> Picks: ...

    def texts(self, split: Split) -> Texts:
        if split not in self._texts:
            self._texts[split] = Texts([each.sentences for each in self.data.documents(split)])
        return self._texts[split]

    def basis(self, split: Split) -> Record:
        documents = self.data.entry(split).fingerprint
        return {"method": "coverage", "version": shipped.VERSION, "documents": documents}

    def knows_basis(self) -> bool:
        return True

    def objective(self, search: Search) -> Objective:
        def pick(params: Mapping[str, Any]) -> Picks:
            return self.picks("validation", self.constants_of(search, params), {})

        scorer = SelectionScorer(self.data.documents("validation"))
        return picks_objective(pick, scorer, self.settings.sweep.metric)

    def _summarize(self, split: Split) -> Summaries:
        return extracts(self.data, split, self.picks(split, self.constants(), {}))


class NewsCoverage(Coverage):
    genre = "news"
    reach = 1.25  # eleven constants overfit a wider search
    implied: ClassVar = {"sweep.metric": "rouge2"}

    def __init__(self, settings: Settings, data: Documents, start: Params | None = None) -> None:
        super().__init__(settings, data, start)
        self._models: dict[Split, NewsRates] = {}

    def basis(self, split: Split) -> Record:
        return super().basis(split) | {"english": file_digest(shipped.STATISTICS)}

    def picks(self, split: Split, values: Params, changes: Changes) -> Picks:
        if split not in self._models:
            self._models[split] = NewsRates(self.texts(split), shipped.statistics())
        constants = NewsConstants(**{**values, **changes.get("constants", {})})
        goal = replace(constants.goal(), **changes.get("goal", {}))
        rates = self._models[split].rates(constants)
        return select(self.texts(split), rates, goal, count=SENTENCES)


class FictionCoverage(Coverage):
    """It learns from this corpus's training split, and reads no shipped statistics."""

    genre = "fiction"
    reach = 1.6
    implied: ClassVar = {"sweep.metric": "mean"}

    def __init__(self, settings: Settings, data: Documents, start: Params | None = None) -> None:
        super().__init__(settings, data, start)
        self._words = settings.fiction.word_limit - 1
        self._models: dict[object, FictionRates] = {}

    def basis(self, split: Split) -> Record:
        learned_from = self.data.entry("train").fingerprint
        return super().basis(split) | {"learned from": learned_from, "words": self._words}

    def learned(self, **options: bool) -> Statistics:
        stories = self.data.entry("train").fingerprint
        recipe = {"version": shipped.VERSION, "stories": stories, "options": options}
        entry = self.data.store.entry("term-statistics", **recipe)
        return Statistics(**entry.value(lambda: asdict(self._learn(options))))

    def picks(self, split: Split, values: Params, changes: Changes) -> Picks:
        options = changes.get("learning", {})
        if (key := (split, *options.items())) not in self._models:
            self._models[key] = FictionRates(self.texts(split), self.learned(**options))
        constants = FictionConstants(**{**values, **changes.get("constants", {})})
        goal = replace(constants.goal(), **changes.get("goal", {}))
        rates, goal = shipped.stretched(
            self._models[key].rates(constants), goal, self._words / WORDS
        )
        return select(self.texts(split), rates, goal, words=self._words)

    def _learn(self, options: Mapping[str, bool]) -> Statistics:
        return learn(self.data.documents("train"), **options)


class Variant(System[Documents]):
    """The whole system with something changed, and not tuned again."""

    def __init__(self, whole: Coverage, changes: Changes) -> None:
        super().__init__(whole.settings, whole.data)
        self._whole, self._changes = whole, changes

    def recipe(self, split: Split) -> Record:
        return self._whole.recipe(split) | {"changes": self._changes}

    def is_scored(self, split: Split) -> bool:
        return self._whole.is_tuned() and super().is_scored(split)

    def _summarize(self, split: Split) -> Summaries:
        picks = self._whole.picks(split, self._whole.constants(), self._changes)
        return extracts(self.data, split, picks)


class MatchedLead(Variant):
    """Each article's opening, cut to as many words as the whole system picked from it."""

    def __init__(self, whole: Coverage) -> None:
        super().__init__(whole, {"matched lead": {}})

    def _summarize(self, split: Split) -> Summaries:
        lengths, summaries = self._whole.scored(split).more["words"], []
        for document, length in zip(self.data.documents(split), lengths, strict=True):
            summary, room = [], int(length)
            for words in map(str.split, document.sentences):
                if room > 0:
                    summary.append(" ".join(words[:room]))
                room -= len(words)
            summaries.append(summary)
        return summaries, {"picks": [None] * len(summaries), "tied": [False] * len(summaries)}
