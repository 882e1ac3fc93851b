"""The fiction paper's eight scorers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from datamodules.fiction.english import load_english
from datamodules.fiction.tagging import tag_sentences
from experiments.config.request import Request
from experiments.config.settings import Genre, ScorerName
from experiments.config.table import Row
from experiments.methods.base import Method, Record, Setup, System
from experiments.methods.cached import Cached, Recipe, Tuned
from experiments.methods.stories import (
    STORY_OPTIONS,
    ScoreAndSelect,
    StoryScorer,
    selector_of,
    story_settings,
)
from experiments.methods.text import Choice, Length, Passage, TextMethod, best
from stas_core import UserError
from stas_core.console import notice, progress
from stas_core.document import English, Story
from stas_core.files import read_json, user_path
from stas_core.store import Entry, Store
from summarizers.fiction.constants import USES, Fitted
from summarizers.fiction.scorers import SCORERS, fit, score
from summarizers.fiction.selectors import select
from summarizers.fiction.words import has_words
from sweeps.searches import dimensions

_WITHOUT_ENGLISH = ("textrank", "kmeans", "kmeans_angular")
_TAGGED_AT_ONCE = 200


class FictionScorer(Method):
    genres = ("fiction",)  # they read tags and paragraphs, which only stories are given

    def __init__(self, row: Row, request: Request[Any], genre: Genre | None) -> None:
        if genre == "news" and row.id == "textrank":
            raise UserError(
                "this is the TextRank that is for fiction. For news, give textrank_tfidf."
            )
        super().__init__(row, request, genre)

    @property
    def scorer(self) -> str:
        return self.options.get("scorer", self.settings.fiction.scorer)

    @property
    def supervised(self) -> bool:
        return SCORERS[self.scorer].fit is not None

    def declared(self) -> dict[str, Any]:
        return {"scorer": ScorerName, **STORY_OPTIONS}

    def reads(self) -> tuple[str, ...]:
        chosen = () if "scorer" in self.options else ("fiction.scorer",)
        return (*(f"fiction.{key}" for key in USES[self.scorer]), *chosen, *story_settings(self))

    def splits(self) -> list[Split]:
        splits: list[Split] = ["train"] if self.supervised else []
        return [*splits, "validation"] if self.options.get("tuned") else splits

    def system(self, setup: Setup) -> System:
        return ScoreAndSelect(self, setup, PapersScorer(self.scorer, setup.data))

    def for_text(self, name: str) -> TextMethod:
        """With what the last `fiction` run fitted and tuned."""
        name, selector = self.scorer, selector_of(self)
        request = self.request.implying({"fiction.seed": self.settings.seed})
        settings, cached = request.settings, Cached(request)
        text = request.typed.get("text", "builtin")
        typed = {
            key: getattr(settings.fiction, key)
            for key in (*USES[name], *USES[selector])
            if f"fiction.{key}" in request.typed
        }
        model, tuned = _model_and_constants(name, selector, cached, typed)
        if model:
            sample = cached.sample_mark(model.recipe["learned from"])
            notice(f"Using the last {name} fitted{sample}: {model.path}")
        constants = replace(settings.fiction, **tuned.constants)
        notice(
            f"{name} uses {Tuned({k: getattr(constants, k) for k in USES[name]}, tuned.origin)}."
        )
        fitted, english = None, English("none", {}, 0)
        if model and (known := _english_of(model, cached)):
            fitted, counts = (read_json(each.path / "value.json") for each in (model, known))
            english = English(known.recipe["source"], counts, sum(counts.values()))
        elif name not in _WITHOUT_ENGLISH:
            brown = user_path(settings.data.brown) if settings.data.brown else None
            english = load_english(Store(cached.root), brown, text)

        def choose(passage: Passage, length: Length) -> Choice:
            story = _story(passage, text)
            scores = score(name, fitted, story, english, constants)
            worded = zip(passage.sizes, has_words(story), strict=True)
            if length.words and any(has and size <= length.words for size, has in worded):
                own = replace(constants, word_limit=length.words + 1)  # which the paper stays under
                return Choice(select(selector, scores, story, own).picks, scores)
            return Choice(best(passage, scores, length, passage.sentences), scores)

        return TextMethod(choose, supervised=("news", "fiction") if self.supervised else ())


class PapersScorer(StoryScorer):
    def __init__(self, name: str, stories: Any) -> None:
        constants = stories.settings.fiction
        self._name, self._stories, self._constants = name, stories, constants
        self.defaults = {key: getattr(constants, key) for key in USES[name]}
        self.space = dimensions(name, constants)

    def cache_key(self, split: Split) -> Record:
        learns = SCORERS[self._name].fit is not None
        return {
            "scorer": self._name,
            "version": 1,
            "english": self._stories.english_entry.fingerprint,
            "learned from": self._stories.entry("train").fingerprint if learns else None,
        }

    def fitted(self, values: Mapping[str, Any], *, keep: bool = True) -> Fitted:
        if SCORERS[self._name].fit is None:
            return None
        self._stories.check_supervised()  # even if the cache has the model
        stories, own = self._stories, {key: values[key] for key in self.defaults}

        def learn() -> Fitted:
            constants = replace(self._constants, **own)
            return fit(self._name, stories.summarized("train"), stories.english, constants)

        entry = stories.store.entry("fitted", constants=own, **self.cache_key("train"))
        return entry.value(learn) if keep else learn()

    def scores(self, split: Split, values: Mapping[str, Any], *, keep: bool) -> list[np.ndarray]:
        fitted, constants = self.fitted(values, keep=keep), replace(self._constants, **values)
        stories = self._stories
        return [
            score(self._name, fitted, s, stories.english, constants) for s in stories.stories(split)
        ]


def _story(passage: Passage, text: str) -> Story:
    sentences = passage.sentences
    firsts = progress(range(0, len(sentences), _TAGGED_AT_ONCE), "Tagging", leave=False)
    parts = (tag_sentences(sentences[first : first + _TAGGED_AT_ONCE], text) for first in firsts)
    tagged = tuple(sentence for part in parts for sentence in part)
    return Story(passage.document, tuple(passage.paragraph_starts), tagged)


def _agrees(values: dict[str, Any], wanted: dict[str, Any]) -> bool:
    return all(values.get(key, value) == value for key, value in wanted.items())


def _english_of(model: Entry, cached: Cached) -> Entry | None:
    entry = Entry(cached.root, "english", cached.recipe("english", model.recipe["english"]))
    return entry if entry.is_ready() else None


def _last_fitted(name: str, cached: Cached, typed: dict[str, Any]) -> Entry:
    entries = cached.newest_first(
        "fitted", lambda recipe: recipe["scorer"] == name and _agrees(recipe["constants"], typed)
    )
    model = next((entry for entry in entries if _english_of(entry, cached)), None)
    if model is None:
        raise cached.lack(name, "a fitted scorer", ["run", "fiction", f"rows={name}"])
    return model


def _model_and_constants(
    name: str, selector: str, cached: Cached, typed: dict[str, Any]
) -> tuple[Entry | None, Tuned]:
    """The last study that agrees with what was typed, and a scorer fitted with its constants."""
    last = _last_fitted(name, cached, typed) if SCORERS[name].fit else None
    wanted: Recipe = {"scorer": name}
    if last:
        wanted |= {key: last.recipe[key] for key in ("english", "learned from")}

    def is_wanted(study: Recipe) -> bool:
        return (wanted | {"selector": selector}).items() <= study["objective"].items()

    for tuned in cached.studies(is_wanted):
        recipe = last and last.recipe | {"constants": {k: tuned.constants[k] for k in USES[name]}}
        model = Entry(cached.root, "fitted", recipe) if recipe else None
        if _agrees(tuned.constants, typed) and (model is None or model.is_ready()):
            return model, tuned
    return last, Tuned(last.recipe["constants"] if last else {}, "as given, or else the defaults")
