"""TextRank and PacSum on a user's text, over tf-idf or over the last sentence encoder trained."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np

from datamodules.inputs import TokenDocument
from datamodules.subwords import (
    HASHING,
    Limits,
    Reader,
    encoder_place,
    load_tokenizer,
    pretrained_identity,
)
from experiments.config.request import Request
from experiments.config.settings import Profile, Settings
from experiments.methods.cached import Cached, Recipe
from experiments.methods.text import Choice, Length, Notes, Passage, best, capped_ids
from experiments.training.base import CARD, WEIGHTS
from experiments.training.encoders import blank_encoder
from experiments.training.launch import resolve_devices
from experiments.training.similarity import PACSUM_SENTENCES
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import read_json
from stas_core.store import Entry
from summarizers.graphs import in_place, pacsum, textrank

_MOST_SENTENCES = 8_000  # their similarities fill half a gigabyte
_MANY_SENTENCES = 1_000  # from which that matrix is never copied
# Each with the constants that it has where no study has tuned them.
CENTRALITIES: dict[str, tuple[Callable[..., np.ndarray], dict[str, float]]] = {
    "textrank": (textrank, {"beta": 0.0, "damping": 0.85}),
    "pacsum": (pacsum, {"beta": 0.6, "lambda1": 2 / 3}),
}


class GraphOnText:
    def __init__(
        self,
        name: str,
        request: Request[Any],
        centrality: str,
        encoder: str | None,
        at_most: int | None,
        fixed: dict[str, Any],
    ) -> None:
        self._name, self._cached = name, Cached(request)
        self._method, self._at_most = centrality, at_most
        self._weights: str | None = None
        self._similarity: Callable[[list[str]], tuple[np.ndarray, Notes]] = _tfidf
        row = f"{centrality}_{encoder or 'tfidf'}"
        if encoder:
            self._load_encoder(encoder, row, request)
        self._function, defaults = CENTRALITIES[centrality]
        self._tuned = self._cached.tuned(
            lambda study: self.is_behind(study["objective"]) and study["search"]["fixed"] == fixed,
            defaults | fixed,
        )
        notice(f"{row} ranks with {self._tuned}.")

    def is_behind(self, key: Recipe) -> bool:
        """Whether a system is this method over this similarity."""
        is_alike = key.get("method") == self._method and not key["like_stas"]
        return is_alike and key["similarity"].get("weights") == self._weights

    def read(self, passage: Passage) -> tuple[np.ndarray, Notes]:
        sentences = passage.sentences[: self._at_most]
        if len(sentences) > _MOST_SENTENCES:
            raise UserError(
                f"method={self._name} compares every pair of sentences, and takes at most "
                f"{_MOST_SENTENCES:,}, not {len(sentences):,}. Split the text, or use coverage."
            )
        matrix, notes = self._similarity(sentences)
        score = (
            self._function if len(matrix) < _MANY_SENTENCES else partial(in_place, self._function)
        )
        return score(np.asarray(matrix, np.float64), **self._tuned.constants), notes

    def choose(self, passage: Passage, length: Length) -> Choice:
        scores, notes = self.read(passage)
        return Choice(best(passage, scores, length), scores, None, notes)

    def _load_encoder(self, kind: str, row: str, request: Request[Any]) -> None:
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

        reader = Reader(base, entry.recipe["layers"], card["frozen"], limits)
        self._similarity = _Reader(entry, reader, request.settings).similarity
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
    from summarizers.graphs import tfidf_similarity

    return tfidf_similarity(sentences), {}


def _bases(key: str, request: Request[Any]) -> list[tuple[str, Any]]:
    """The pre-trained encoders that `key` may stand for, each with its name in the cache."""
    names = {
        request.overriding({"profile": profile}).settings.flat()[key]
        for profile in get_args(Profile)
    }
    if key not in request.typed:
        names.add(HASHING)
    return [(place, pretrained_identity(place)) for place in map(encoder_place, sorted(names))]


class _Reader:
    """A trained sentence encoder's similarities for one text at a time."""

    def __init__(self, entry: Entry, reader: Reader, settings: Settings) -> None:
        import safetensors.torch

        self._reader, self._tokenizer = reader, load_tokenizer(reader.encoder)
        self._device, sizes = resolve_devices(settings).accelerator, entry.recipe["recipe"]
        weights = safetensors.torch.load_file(entry.path / WEIGHTS)
        network = blank_encoder(
            entry.recipe["objective"], reader, sizes, len(weights.get("mean", ()))
        )
        network.load_state_dict(weights)
        self._network = network.eval().to(self._device)

    def similarity(self, sentences: list[str]) -> tuple[np.ndarray, Notes]:
        from lightning_modules.nn.pretrained import load_frozen_encoder
        from lightning_modules.nn.sentence_encoders import similarity_matrix

        reader, vectors = self._reader, None
        limits = reader.limits.for_ranking() if reader.frozen else reader.limits  # as in the tables
        ids, notes = capped_ids(sentences, self._tokenizer, limits.sentence_tokens)
        if reader.frozen:
            vectors = load_frozen_encoder(reader, self._device)(ids)
        return similarity_matrix(self._network, TokenDocument(ids, vectors)), notes
