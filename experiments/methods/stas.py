"""STAS, and the three controls that are made from it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from datamodules.inputs import shuffled_order
from experiments.config.request import Request
from experiments.config.settings import Genre
from experiments.config.table import Row
from experiments.config.values import Written
from experiments.methods.base import TRAINING, Extractive, Method, Record, Setup, System
from experiments.methods.baselines import lead3
from experiments.methods.candidates import Candidates
from experiments.methods.stas_text import StasOnText, authors_ranking, position_only, search_of
from experiments.methods.stories import STORY_OPTIONS, FromArticles, ScoreAndSelect, story_settings
from experiments.methods.text import TextMethod
from experiments.methods.tuning import Ranker, Scorer
from experiments.training.checkpoint import FIXED_BY_CHECKPOINT, GivenModel
from experiments.training.costs import Stage
from experiments.training.evidence import SplitEvidence, TaskAccuracy
from experiments.training.stas import (
    PAPERS_SWITCHES,
    Model,
    TrainedModel,
    UntrainedModel,
    share_in_key,
    training_splits,
)
from stas_core import UserError
from summarizers.baselines import position_scores
from summarizers.selection import Selection, Selector
from summarizers.stas import ranking_of
from sweeps.searches import StasSearch
from sweeps.space import Params, Search

_CONSTANTS = ("gamma1", "gamma2", "iterations", "temperature")
_TRAINED_ANEW = (*FIXED_BY_CHECKPOINT, "trainer.", "data.skip_bylines", "seed")
_OF_THE_MODEL = ("model.", "loss.", "optim.", "validate.", "scale.share", *TRAINING)


class Stas(Method):
    uses_stas = is_trained = True

    def __init__(self, row: Row, request: Request[Any], genre: Genre | None) -> None:
        # The ranking's constants are tuned over cached evidence, in one study for them all.
        names = {key: key.removeprefix("rank.") for key in row.tune}
        inner = {key: f"space.{name}" for key, name in names.items() if name in _CONSTANTS}
        options = row.options | {inner[key]: row.tune[key] for key in inner}
        if inner and genre == "fiction":
            options["tuned"] = True
        tune = {key: each for key, each in row.tune.items() if key not in inner}
        super().__init__(replace(row, options=options, tune=tune), request, genre)
        self.custom = {key[6:]: each for key, each in self.options.items() if key[:6] == "space."}
        self.search = search_of(self.settings, self.custom)
        if self.custom and genre == "fiction" and not self.options.get("tuned"):
            raise UserError("on stories, `space` needs the option `tuned: true`. Add it.")

    def declared(self) -> dict[str, Any]:
        space = {f"space.{name}": Written for name in _CONSTANTS}
        return space | (STORY_OPTIONS if self.genre != "news" else {})

    def reads(self) -> tuple[str, ...]:
        if self.genre == "fiction":
            return (*_OF_THE_MODEL, "rank.", *story_settings(self))
        return (*_OF_THE_MODEL, "rank.", "sweep.", "long")

    def trained_by(self) -> tuple[str, ...]:
        return () if self.settings.checkpoint else _OF_THE_MODEL

    def splits(self) -> list[Split]:
        is_tuned = self.options.get("tuned") if self.genre == "fiction" else self.search.space
        tuning: list[Split] = ["validation"] if is_tuned else []
        return tuning + ([] if self.settings.checkpoint else training_splits(self.settings))

    def obstacle(self, checkpoint: GivenModel | None) -> str | None:
        if checkpoint is None:
            return None
        own, card = self.row.settings, checkpoint.card
        changed = {key: own[key] for key in own if key.startswith(_TRAINED_ANEW)}
        if tuned := [key for key in self.space if key.startswith(_TRAINED_ANEW)]:
            return f"It tunes {tuned[0]}, which a checkpoint has fixed. Leave checkpoint out."
        is_alike = (PAPERS_SWITCHES | changed) == card.switches
        if is_alike or (self.genre == "fiction" and not changed):
            return None
        profile = self.request.typed.get("profile", card.training["profile"])
        unset = dict.fromkeys(["checkpoint", "model.heads", "rows", "systems"])
        command = self.request.command("train", **unset | {"profile": profile} | changed)
        return (
            "It needs another variant of STAS than the one in the checkpoint. Train that variant "
            f"with this command, then pass the result as checkpoint=PATH: {command}"
        )

    def ranker(self, setup: Setup) -> "StasRanker":
        data = setup.data.articles
        if setup.checkpoint:  # which is the same for every seed
            data = data.for_row(self.settings, supervised=False)
        ranker = StasRanker(replace(setup, data=data), self.model(setup), self.search)
        is_validated = self.search.space or "validation" in self.settings.splits
        if self.genre == "news" and self.is_trained and is_validated:
            # The row may be an ablation, so the model is judged under the run's own ranking.
            run = self._asked.settings
            settings = replace(data.settings, rank=run.rank, sweep=run.sweep)
            plain = replace(setup, data=data.for_row(settings, supervised=False))
            ranker.learning = _Learning(StasRanker(plain, ranker.model, search_of(settings)), plain)
        return ranker

    def model(self, setup: Setup) -> Model:
        return setup.checkpoint or TrainedModel(setup.data.articles, setup.share)

    def system(self, setup: Setup) -> System:
        if self.genre == "news":
            return self.ranker(setup)
        defaults = asdict(authors_ranking(self.settings))
        if "gamma1" in self.search.space and "gamma2" not in self.search.fixed | self.search.space:
            del defaults["gamma2"]  # which is 1 − gamma1
        return ScoreAndSelect(self, setup, FromArticles(self.ranker(setup), defaults))

    def for_text(self, name: str) -> TextMethod:
        return StasOnText(name, self.row, self.request, self.custom).method()


class Untrained(Stas):
    """The profile's model before training."""

    genres, is_trained = ("news",), False

    def reads(self) -> tuple[str, ...]:
        initial = ("model.", "loss.vector", "scale.share", "seed", *TRAINING[3:])
        return (*initial, "rank.", "sweep.", "long")

    def trained_by(self) -> tuple[str, ...]:
        return ()

    def obstacle(self, checkpoint: GivenModel | None) -> str | None:
        reason = "It is the profile's model before training. Leave checkpoint out to measure it."
        return reason if checkpoint else None

    def model(self, setup: Setup) -> Model:
        return UntrainedModel(setup.data.articles)

    def for_text(self, name: str) -> TextMethod:
        return StasOnText(name, self.row, self.request, self.custom, kind="untrained").method()


class PositionOnly(Stas):
    """Gives every article the mean score that STAS gives each position on validation."""

    genres = ("news",)

    def splits(self) -> list[Split]:
        return ["validation", *super().splits()]

    def system(self, setup: Setup) -> System:
        return _PositionOnly(self.ranker(setup))

    def for_text(self, name: str) -> TextMethod:
        return position_only(name, self.request)


class Shuffled(Stas):
    """The model reads the same candidates in a random order. The constants stay as tuned."""

    genres = ("news",)

    def system(self, setup: Setup) -> System:
        return _Shuffled(self.ranker(setup))

    def for_text(self, name: str) -> TextMethod:
        return StasOnText(name, self.row, self.request, self.custom).method(shuffled=True)


class StasRanker(Ranker):
    search: StasSearch
    learning: "_Learning | None" = None

    def __init__(self, setup: Setup, model: Model, search: StasSearch) -> None:
        super().__init__(setup.data)
        self.model, self.search, self.candidates = model, search, Candidates(setup)

    def evidence(self, split: Split, *, shuffled: bool = False) -> SplitEvidence:
        return SplitEvidence(self.data, self.model, split, shuffled)

    def cache_key(self, split: Split) -> Record:
        evidence, blocking = self.evidence(split).fingerprints, self.settings.rank.blocking
        return {"method": "stas", "evidence": evidence, "blocking": blocking}

    def needs_training(self) -> bool:
        return not self.model.is_ready()

    def constants_of(self, search: Search, params: Mapping[str, Any]) -> Params:
        assert isinstance(search, StasSearch)
        return asdict(search.ranking(params))

    def scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        stas, windows = self.evidence(split).scorer(), self.candidates.windows(split)

        def score(constants: Mapping[str, Any]) -> np.ndarray:
            return windows.join(stas.scores(ranking_of(constants)))

        return score, windows.candidates

    def selector(self, split: Split, candidates: Sequence[int]) -> Selector:
        return self.candidates.selector(split, rounded=True)

    story_scorer = scorer

    def story_cache_key(self, split: Split) -> Record:
        return {"scorer": "stas", "evidence": self.evidence(split).fingerprints}

    def networks(self) -> list[Any]:
        return [] if isinstance(self.model, UntrainedModel) else [self.model]

    def facts(self, split: Split) -> Record:
        return super().facts(split) | {
            **self.model_facts(),
            "ranking": self.constants() | {"attention": self.settings.rank.attention},
            "precision": self.evidence(split).precision,
        }

    def model_facts(self) -> Record:
        learned = {"learning": self.learning.facts()} if self.learning else {}
        return {"model": self.model.weights} | learned

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        checks = self.learning.stages() if self.learning else []
        return self.stages_on(self.splits_read(reported)) + checks

    def stages_on(self, splits: Sequence[Split], *, shuffled: bool = False) -> list[Stage]:
        evidence = [self.evidence(split, shuffled=shuffled) for split in splits]
        return self.model.stages() + [stage for each in evidence for stage in each.stages()]


class _Learning:
    """Whether a model is a fair test of the paper's claims, judged on validation alone."""

    def __init__(self, stas: StasRanker, setup: Setup) -> None:
        self._stas, self._accuracy = stas, TaskAccuracy(stas.data, stas.model)
        self._systems: dict[str, System] = {}
        if stas.model.reader.frozen:  # the paper's network would take hours to rank again
            self._systems = {
                "rouge1": stas,
                "position_only": _PositionOnly(stas),
                "lead3": lead3(setup),
            }

    def facts(self) -> Record:
        rouge = {name: each.scored("validation").rouge for name, each in self._systems.items()}
        return self._accuracy.value() | {name: float(r[:, 0].mean()) for name, r in rouge.items()}

    def stages(self) -> list[Stage]:
        ranking = self._stas.stages(["validation"]) if self._systems else []
        return ranking + self._accuracy.stages()


class _FromStas(Extractive):
    def __init__(self, stas: StasRanker) -> None:
        super().__init__(stas.data)
        self._stas = stas

    def networks(self) -> list[Any]:
        return self._stas.networks()

    def facts(self, split: Split) -> Record:
        return self._stas.model_facts()

    def is_scored(self, split: Split) -> bool:
        return self._stas.is_tuned() and super().is_scored(split)


class _PositionOnly(_FromStas):
    def recipe(self, split: Split) -> Record:
        learned = {"method": "position only", "version": 1, "stas": self._stas.recipe("validation")}
        return learned | self._stas.candidates.identity(split)

    def select(self, split: Split) -> Selection:
        stas, candidates = self._stas, self._stas.candidates
        recipe = {"version": 1, "stas": stas.recipe("validation")} | share_in_key(self.settings)
        entry = self.data.store.entry("positions", **recipe)
        means = entry.value(lambda: np.nanmean(stas.scores("validation"), axis=0).tolist())
        scores = position_scores(np.array([means]), candidates.counts(split))
        return candidates.selector(split).select(scores)

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self._stas.stages(["validation"]) + self._stas.candidates.stages(reported)


class _Shuffled(_FromStas):
    def recipe(self, split: Split) -> Record:
        return {
            "method": "shuffled stas",
            "evidence": self._stas.evidence(split, shuffled=True).fingerprints,
            "constants": self._stas.constants(),
            "blocking": self.settings.rank.blocking,
        }

    def select(self, split: Split) -> Selection:
        stas = self._stas
        evidence = stas.evidence(split, shuffled=True)
        scores = evidence.scorer().scores(ranking_of(stas.constants()))
        for window, n in enumerate(evidence.inputs.open_tokens().sentence_counts):
            order = shuffled_order(self.settings.data.seed, window, n)
            scores[window, order] = scores[window, :n].copy()
        # Unrounded, as a tie would fall to the sentence that came first before the shuffling.
        return stas.candidates.selector(split).select(stas.candidates.windows(split).join(scores))

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self._stas.stages([]) + self._stas.stages_on(reported, shuffled=True)
