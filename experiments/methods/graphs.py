"""TextRank and PacSum over any sentence similarity, and PacSum mixed with STAS."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from datamodules.corpora.corpus import Split
from experiments.config.request import Request
from experiments.config.settings import Genre
from experiments.config.table import Row
from experiments.methods.base import CANDIDATES, SWEEP, TRAINING, Method, Record, Setup, System
from experiments.methods.cached import Cached, Recipe, Tuned
from experiments.methods.candidates import Candidates
from experiments.methods.graphs_text import CENTRALITIES, GraphOnText
from experiments.methods.stas import Stas, StasRanker
from experiments.methods.stas_text import StasOnText
from experiments.methods.stories import STORY_OPTIONS, FromArticles, ScoreAndSelect, story_settings
from experiments.methods.text import Choice, Length, Passage, TextMethod
from experiments.methods.tuning import Ranker, Scorer
from experiments.training.costs import Stage
from experiments.training.encoders import EncoderName, TrainedEncoder
from experiments.training.similarity import Similarity
from stas_core import UserError
from stas_core.console import notice
from summarizers.baselines import random_scores, with_ties_drawn
from summarizers.graphs import Graphs, combined
from summarizers.selection import Selector
from sweeps.searches import combination_search, pacsum_search, textrank_search
from sweeps.space import Params, Search

# An encoder's training has its own length and batches, and these say only how it is carried out.
_OF_ANY_ENCODER = (*TRAINING[:2], "trainer.precision", *TRAINING[3:])
_PACSUM = tuple(
    f"pacsum.{key}" for key in ("frozen", "steps", "batch_size", "micro_batch_size", "lr")
)
_OF_ITS_PACSUM = ("similarity", "sentences", "beta", "lambda1")
_OF_ENCODERS = {
    "bert": ("pacsum.bert", *_PACSUM),
    "roberta": ("pacsum.roberta", "pacsum.roberta_layers", "pacsum.roberta_articles", *_PACSUM),
    "skipthought": ("pacsum.bert", "skipthought."),
}


class _Graph(Method):
    """With no `similarity` it uses tf-idf. `like_stas` lends it STAS's candidates and blocking."""

    centrality: ClassVar[str]
    whole_grid: ClassVar[Callable[[], Search]]

    def __init__(self, row: Row, request: Request[Any], genre: Genre | None) -> None:
        super().__init__(row, request, genre)
        options = self.options
        self.similarity: EncoderName | None = options.get("similarity")
        if options.get("sentences") is not None and (
            options["sentences"] < 1 or options.get("like_stas")
        ):
            raise UserError("`sentences` must be 1 or more, and cannot go with `like_stas`.")
        if genre == "fiction" and (options.get("sentences") or self.similarity == "roberta"):
            raise UserError(
                "as configured, this method reads only a text's opening, but stories must be read "
                "whole. Set the option `sentences: null`, with any similarity but roberta."
            )
        for name in self.constants:
            if not 0 <= options.get(name, 0) <= 1 or options.get("damping") == 1:
                raise UserError(
                    f"{name}={options[name]} is out of range. Give 0 to 1, and a damping under 1."
                )

    @property
    def constants(self) -> dict[str, float]:
        """Their values where nothing tunes them."""
        return CENTRALITIES[self.centrality][1]

    @property
    def fixed(self) -> Params:
        return {name: self.options[name] for name in self.constants if name in self.options}

    def declared(self) -> dict[str, Any]:
        own = {"similarity": EncoderName, "sentences": int | None}
        of_genre = STORY_OPTIONS if self.genre == "fiction" else {"like_stas": bool}
        return own | dict.fromkeys(self.constants, float) | of_genre

    def default(self, key: str) -> Any:
        return self.constants.get(key, super().default(key))

    def reads(self) -> tuple[str, ...]:
        lent = CANDIDATES if self.options.get("like_stas") else ()
        selection = story_settings(self) if self.genre == "fiction" else SWEEP
        return (*self.trained_by(), *lent, *selection)

    def trained_by(self) -> tuple[str, ...]:
        name = self.options.get("similarity")
        return (*_OF_ENCODERS[name], *_OF_ANY_ENCODER) if name else ()

    def splits(self) -> list[Split]:
        is_tuned = self.options.get("tuned") if self.genre == "fiction" else self._search().space
        splits: list[Split] = ["validation"] if is_tuned else []
        return [*splits, "train"] if self.similarity else splits

    def ranker(self, setup: Setup) -> "_GraphRanker":
        data, name = setup.data.articles, self.similarity
        return _GraphRanker(
            data,
            self.centrality,
            self._search(),
            TrainedEncoder(data, name, setup.share) if name else None,
            self.options.get("sentences"),
            Candidates(setup) if self.options.get("like_stas") else None,
        )

    def system(self, setup: Setup) -> System:
        if self.genre == "news":
            return self.ranker(setup)
        return ScoreAndSelect(
            self, setup, FromArticles(self.ranker(setup), self.constants | self.fixed)
        )

    def on_text(self, name: str) -> GraphOnText:
        if self.options.get("like_stas"):
            raise UserError(
                f"method={name} is an experimental control, which can only be used as a row of a "
                "table. Use method=pacsum_bert."
            )
        at_most = self.options.get("sentences") if self.settings.long == "truncate" else None
        return GraphOnText(
            name, self.request, self.centrality, self.similarity, at_most, self.fixed
        )

    def for_text(self, name: str) -> TextMethod:
        return TextMethod(self.on_text(name).choose)

    def _search(self) -> Search:
        whole = type(self).whole_grid()
        space = {name: each for name, each in whole.space.items() if name not in self.fixed}
        points = dict.fromkeys(tuple(point[name] for name in space) for point in whole.grid)
        return Search(self.fixed, space, [dict(zip(space, each, strict=True)) for each in points])


class TextRank(_Graph):
    centrality, whole_grid = "textrank", textrank_search


class PacSum(_Graph):
    centrality, whole_grid = "pacsum", pacsum_search


class Combination(Stas):
    """Each part keeps the constants tuned for it alone. Only the weight between them is tuned."""

    genres = ("news",)

    def __init__(self, row: Row, request: Request[Any], genre: Genre | None) -> None:
        own = {key: value for key, value in row.options.items() if key in _OF_ITS_PACSUM}
        part = Row(row.id, row.label, "pacsum", options=own)
        self._pacsum = PacSum(part, request.overriding(row.settings) if genre else request, genre)
        super().__init__(row, request, genre)
        self._fixed = {key: value for key, value in self.options.items() if key == "weight"}
        if not 0 <= self._fixed.get("weight", 0) <= 1:
            raise UserError(f"weight={self._fixed['weight']} is out of range. Give 0 to 1.")

    def declared(self) -> dict[str, Any]:
        return (
            super().declared()
            | {"weight": float}
            | {key: self._pacsum.declared()[key] for key in _OF_ITS_PACSUM}
        )

    def reads(self) -> tuple[str, ...]:
        return (*super().reads(), *self._pacsum.reads())

    def trained_by(self) -> tuple[str, ...]:
        return (*super().trained_by(), *self._pacsum.trained_by())

    def splits(self) -> list[Split]:
        return ["validation", *super().splits(), *self._pacsum.splits()]

    def system(self, setup: Setup) -> System:
        search = Search(self._fixed, {}, []) if self._fixed else combination_search()
        return _Mixed(self.ranker(setup), self._pacsum.ranker(setup), search)

    def for_text(self, name: str) -> TextMethod:
        request = self.request
        pacsum, stas = self._pacsum.on_text(name), StasOnText(name, self.row, request, self.custom)

        def is_theirs(study: Recipe) -> bool:
            first, second = study["objective"]["parts"]
            return stas.is_behind(first) and pacsum.is_behind(second)

        tuned = Cached(request).tuned(is_theirs, {"weight": 0.9})
        tuned = Tuned(self._fixed, "as given") if self._fixed else tuned
        notice(f"Combining the STAS and PacSum scores, with STAS's {tuned}.")

        def choose(passage: Passage, length: Length) -> Choice:
            (centrality, notes), read = pacsum.read(passage), stas.read(passage)
            [scores] = combined(read.scores[None], centrality[None], **tuned.constants)
            return stas.picked(
                passage, replace(read, scores=scores, notes=notes | read.notes), length
            )

        return stas.reader.method(choose)


class _GraphRanker(Ranker):
    """The best three of the first `at_most` sentences, with no blocking and ties drawn by lot."""

    def __init__(
        self,
        data: Any,
        method: str,
        search: Search,
        encoder: TrainedEncoder | None,
        at_most: int | None,
        like_stas: Candidates | None,
    ) -> None:
        super().__init__(data)
        self._method, self.search, self._encoder = method, search, encoder
        self._at_most, self._like_stas = at_most, like_stas

    @property
    def encoder(self) -> str | None:
        return self._encoder.label if self._encoder else None

    def cache_key(self, split: Split) -> Record:
        similarity = Similarity(self._encoder, split).identity() if self._encoder else {"tf-idf": 1}
        return {
            "method": self._method,
            "version": 1,
            "documents": self.data.entry(split).fingerprint,
            "similarity": similarity,
            "at_most": self._at_most,
            "like_stas": self._like_stas and self._like_stas.identity(split),
            "seed": self.seed,
        }

    def needs_training(self) -> bool:
        return self._encoder is not None and not self._encoder.is_ready()

    def scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        graphs = self._graphs(split)
        draws = random_scores(self.data.documents(split), graphs.candidates, self.settings.seed)
        return lambda values: with_ties_drawn(self._apply(graphs, values), draws), graphs.candidates

    def scores(self, split: Split) -> np.ndarray:
        """The centralities themselves, where `scorer` gives only their order."""
        return self._apply(self._graphs(split), self.constants())

    def story_cache_key(self, split: Split) -> Record:
        return {"scorer": self.cache_key(split)}

    def story_scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        graphs = self._graphs(split)
        return partial(self._apply, graphs), graphs.candidates

    def selector(self, split: Split, candidates: Sequence[int]) -> Selector:
        if self._like_stas:
            return self._like_stas.selector(split)
        documents = list(self.data.documents(split))
        return Selector(documents, candidates, blocking=False, by_score=True)

    def networks(self) -> list[Any]:
        return [self._encoder] if self._encoder else []

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self.stages_on(self.splits_read(reported))

    def stages_on(self, splits: Sequence[Split]) -> list[Stage]:
        own = self._encoder.stages() if self._encoder else []
        for split in splits if self._encoder else ():
            own += Similarity(self._encoder, split).stages()  # type: ignore[arg-type]
        return own + (self._like_stas.stages(splits) if self._like_stas else [])

    def _apply(self, graphs: Graphs, constants: Mapping[str, Any]) -> np.ndarray:
        return graphs.scores(partial(CENTRALITIES[self._method][0], **constants))

    def _graphs(self, split: Split) -> Graphs:
        matrices: Iterable[np.ndarray]
        if self._encoder is None:
            from summarizers.graphs import tfidf_similarity

            matrices = (tfidf_similarity(d.sentences) for d in self.data.documents(split))
        else:
            matrices = Similarity(self._encoder, split).matrices()
        if self._like_stas:
            counts = self._like_stas.counts(split)
            matrices = (m[:n, :n] for m, n in zip(matrices, counts, strict=True))
        return Graphs(matrices, self._at_most)


class _Mixed(Ranker):
    def __init__(self, stas: StasRanker, pacsum: _GraphRanker, search: Search) -> None:
        super().__init__(stas.data)
        self._stas, self._pacsum, self.search = stas, pacsum, search

    @property
    def seed(self) -> int | None:
        return self._pacsum.seed

    @property
    def encoder(self) -> str | None:
        return self._pacsum.encoder

    def cache_key(self, split: Split) -> Record:
        parts = [self._stas.recipe(split), self._pacsum.recipe(split)]
        return {"method": "combination", "version": 1, "parts": parts}

    def needs_training(self) -> bool:
        return not (self._stas.is_tuned() and self._pacsum.is_tuned())

    def scorer(self, split: Split) -> tuple[Scorer, list[int]]:
        parts = self._stas.scores(split), self._pacsum.scores(split)
        return lambda constants: combined(*parts, **constants), self._stas.candidates.counts(split)

    def selector(self, split: Split, candidates: Sequence[int]) -> Selector:
        return self._stas.candidates.selector(split, by_score=True)

    def networks(self) -> list[Any]:
        return self._stas.networks() + self._pacsum.networks()

    def facts(self, split: Split) -> Record:
        return super().facts(split) | self._stas.model_facts()

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        splits = self.splits_read(reported)
        return self._stas.stages(splits) + self._pacsum.stages(splits)
