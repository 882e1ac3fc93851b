"""TextRank and PacSum, over tf-idf or over the last sentence encoder trained."""

from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from datamodules.subwords import HASHING, Limits, Reader, pretrained_identity
from experiments._config.settings import Profile
from experiments._networks.encoders import PACSUM_SENTENCES
from experiments._networks.models import CARD, WEIGHTS, encoder_place
from experiments._summarize.cached import Cached, Recipe
from experiments._summarize.choice import Choice, Method, best
from experiments._summarize.sentences import Passage
from experiments._summarize.settings import Length, SummarizeRequest
from experiments._summarize.texts import Notes
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import read_json
from stas_core.store import Entry
from summarizers.graphs import pacsum, textrank, tfidf_similarity

_MOST_SENTENCES = 8_000  # their similarities fill half a gigabyte
_METHODS: dict[str, tuple[Callable[..., np.ndarray], dict[str, float]]] = {
    "textrank": (textrank, {"beta": 0.0, "damping": 0.85}),
    "pacsum": (pacsum, {"beta": 0.6, "lambda1": 2 / 3}),
}


def load(name: str, request: SummarizeRequest) -> Method:
    return Method(GraphMethod(name, request).choose)


class GraphMethod:
    def __init__(self, name: str, request: SummarizeRequest, asked: str | None = None) -> None:
        """`asked` is the method that the user named, if this is only a part of it."""
        self._name, self._cached = asked or name, Cached(request)
        self._method, _, kind = name.partition("_")
        is_cut = request.settings().long == "truncate" and name in ("pacsum_bert", "pacsum_roberta")
        self._at_most = PACSUM_SENTENCES if is_cut else None
        self._weights: str | None = None
        self._similarity: Callable[[list[str]], tuple[np.ndarray, Notes]] = _tfidf
        if kind != "tfidf":
            self._load_encoder(kind, name, request)
        self._function, defaults = _METHODS[self._method]
        self._tuned = self._cached.tuned(lambda study: self.is_behind(study["objective"]), defaults)
        notice(f"{name} ranks with {self._tuned}.")

    def is_behind(self, basis: Recipe) -> bool:
        """Whether a system is this method over this similarity."""
        is_alike = basis.get("method") == self._method and not basis["like_stas"]
        return is_alike and basis["similarity"].get("weights") == self._weights

    def read(self, passage: Passage) -> tuple[np.ndarray, Notes]:
        sentences = passage.sentences[: self._at_most]
        if len(sentences) > _MOST_SENTENCES:
            raise UserError(
                f"method={self._name} compares every pair of sentences, and takes at most "
                f"{_MOST_SENTENCES:,}, not {len(sentences):,}. Split the text, or use coverage."
            )
        matrix, notes = self._similarity(sentences)
        return self._function(np.asarray(matrix, np.float64), **self._tuned.constants), notes

    def choose(self, passage: Passage, length: Length) -> Choice:
        scores, notes = self.read(passage)
        return Choice(best(passage, scores, length), scores, None, notes)

    def _load_encoder(self, kind: str, row: str, request: SummarizeRequest) -> None:
        objective = "skipthought" if kind == "skipthought" else "pacsum"
        key = "pacsum.roberta" if kind == "roberta" else "pacsum.bert"
        bases = _bases(key, request)
        for entry in self._cached.newest_first("encoder", lambda r: r["objective"] == objective):
            tokens = self._tokens(entry.recipe["inputs"])
            base = next((each for each, identity in bases if identity == tokens.get("encoder")), "")
            if base and self._may_serve(entry, is_roberta=kind == "roberta"):
                break
        else:
            more = f", with its {key}= if it set one"
            raise self._cached.lack(
                self._name, "a sentence encoder", ["run", "table1", f"rows={row}"], more
            )
        card, limits = read_json(entry.path / CARD), Limits(**tokens["limits"])
        sample = self._cached.sample_mark(tokens["documents"])
        notice(
            f"Using the last {kind} encoder trained{sample} ({base}, {card['steps']:,} steps, "
            f"seed {card['seed']}): {entry.path / WEIGHTS}"
        )

        from experiments._summarize.encoder_reader import EncoderReader  # which loads torch

        reader = Reader(base, entry.recipe["layers"], card["frozen"], limits)
        self._similarity = EncoderReader(entry, reader, request.settings()).similarity
        self._weights = entry.digest(WEIGHTS)

    def _tokens(self, inputs: str) -> Recipe:
        vectors = self._cached.recipe("vectors", inputs)
        return self._cached.recipe("tokens", vectors.get("tokens", inputs))

    def _may_serve(self, encoder: Entry, *, is_roberta: bool) -> bool:
        """Both of PacSum's may have one base. Then only RoBERTa's reading of 30 sentences tells."""
        weights = encoder.digest(WEIGHTS)
        uses = self._cached.recipes("similarity", lambda recipe: recipe["weights"] == weights)
        read = [self._tokens(use["inputs"]).get("limits", {}).get("sentences") for use in uses]
        return not read or is_roberta in (count == PACSUM_SENTENCES for count in read)


def _tfidf(sentences: list[str]) -> tuple[np.ndarray, Notes]:

    return tfidf_similarity(sentences), {}


def _bases(key: str, request: SummarizeRequest) -> list[tuple[str, Any]]:
    """The pre-trained encoders that `key` may stand for, each with its name in the cache."""
    names = {request.settings({"profile": profile}).flat()[key] for profile in get_args(Profile)}
    if key not in request.typed:
        names.add(HASHING)
    return [(place, pretrained_identity(place)) for place in map(encoder_place, sorted(names))]
