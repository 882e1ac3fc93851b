"""STAS on a user's text: which model and constants to use, and reading in overlapping windows."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.inputs import TokenDocument, shuffled_order
from datamodules.subwords import Limits, load_tokenizer
from datamodules.text.processor import TextRecipe, text_processor
from experiments.config.request import Request
from experiments.config.settings import Genre, Settings
from experiments.config.table import Row
from experiments.config.values import as_typed
from experiments.methods.cached import Cached, Recipe, Tuned
from experiments.methods.text import (
    Attention,
    Choice,
    Length,
    Passage,
    TextMethod,
    best,
    capped_ids,
)
from experiments.training.base import CARD, WEIGHTS
from experiments.training.checkpoint import checkpoint_path, checkpoint_reader
from experiments.training.launch import resolve_devices
from experiments.training.stas import PAPERS_SWITCHES
from stas_core import Evidence, UserError
from stas_core.console import notice, progress
from stas_core.files import file_digest, read_json
from stas_core.settings import flatten
from summarizers.baselines import position_scores
from summarizers.stas import PlusRanking, Ranking, StasScorer, departures, passes, ranked_attention
from sweeps.searches import StasSearch, stas_search

_TRAINING = ("model.", "loss.", "optim.")
_OF_ANY_VARIANT = ("stas", "stas_one_pass", "stas_plus", "stas_pacsum")  # of a checkpoint
_PASSES = ("rank.attention", "rank.prior")  # what makes a row the one-pass approximation


def _fixed_constants(settings: Settings) -> dict[str, Any]:
    values = {field.name: getattr(settings.rank, field.name) for field in fields(PlusRanking)}
    return departures({name: value for name, value in values.items() if value is not None})


def search_of(settings: Settings, custom: Mapping[str, Any] | None = None) -> StasSearch:
    return stas_search(_fixed_constants(settings), settings.sweep.temperatures, custom or {})


def authors_ranking(settings: Settings) -> Ranking:
    """With nothing to tune on, what is not set is what the authors' released scores imply."""
    fixed = {"iterations": 2, "temperature": 1.0} | _fixed_constants(settings)
    if not fixed.keys() & {"gamma1", "gamma2"}:
        fixed["gamma1"] = 0.92
    return stas_search(fixed).ranking({})


class StasOnText:
    """With `checkpoint=`, or else the last model in the cache that is the row's variant."""

    def __init__(
        self,
        name: str,
        row: Row,
        request: Request[Any],
        space: Mapping[str, Any],
        kind: str = "model",
    ) -> None:
        self._cached = Cached(request)
        if request.settings.checkpoint and kind == "model":
            path = checkpoint_path(request.settings)
        else:
            path = self._last_trained(name, row.settings, kind, request.settings.scale.share)
            training = read_json(path.with_name(CARD))["training"]
            request = request.implying({"dataset": training["dataset"]})
            notice(
                f"Using the last model trained ({training['profile']}, {training['dataset']}, "
                f"{training['steps']:,} steps, seed {training['seed']}): {path}"
            )
        if name == "stas_one_pass":
            notice("stas_one_pass is an approximation of STAS: unmasked attention and a uniform r̃.")
        ranking = {key: value for key, value in row.settings.items() if key.startswith("rank.")}
        request = request.implying(ranking).overriding(
            {k: ranking[k] for k in _PASSES if k in ranking}
        )
        self._settings = settings = request.settings
        self.reader, self._weights = _Reader(path, request), file_digest(path)
        for key, value in row.settings.items() if name not in _OF_ANY_VARIANT else ():
            if self.reader.switches.get(key, value) != value:
                raise UserError(
                    f"method={name} needs a model trained with {key}={as_typed(value)}, and {path} "
                    "was not. Give such a checkpoint, or use method=stas."
                )
        search = search_of(settings, space)
        tuned = self._cached.tuned(
            lambda study: (
                self.is_behind(study["objective"])
                and study["search"]["fixed"] == search.fixed
                and study["search"]["space"].keys() == search.space.keys()
            ),
            {},
        )
        if tuned.constants:
            self._ranking = search.ranking(tuned.constants)
        else:
            self._ranking = authors_ranking(settings)
            untuned = "as given, or else the authors'; untuned for this model"
            tuned = tuned._replace(origin=untuned if search.space else "all fixed")
        notice(f"Ranking with {Tuned(asdict(self._ranking), tuned.origin)}.")

    def method(self, *, shuffled: bool = False) -> TextMethod:
        def choose(passage: Passage, length: Length) -> Choice:
            read = self._read_shuffled(passage) if shuffled else self.read(passage)
            return self.picked(passage, read, length)

        return self.reader.method(choose)

    def is_behind(self, key: Recipe) -> bool:
        """Whether a system's evidence came from these weights, by the same passes."""
        if key.get("method") != "stas":
            return False
        evidence = [self._cached.recipe("evidence", name) for name in key["evidence"]]
        made = [(each["model"]["weights"], each["masked"]) for each in evidence if each]
        return made == [
            (self._weights, masked)
            for masked in passes(self._settings.rank.attention, self._settings.rank.prior)
        ]

    def read(self, passage: Passage) -> Choice:
        """With nothing picked yet."""
        return self.reader.read(self._words(passage), self._ranking)

    def picked(self, passage: Passage, read: Choice, length: Length) -> Choice:
        blocking_on = self._words(passage) if self._settings.rank.blocking else None
        return replace(read, picks=best(passage, read.scores, length, blocking_on))

    def _read_shuffled(self, passage: Passage) -> Choice:
        words = self._words(passage)
        words = words[: len(self.reader.read(words, self._ranking).scores)]
        order = shuffled_order(self._settings.data.seed, 0, len(words))
        read = self.reader.read([words[i] for i in order], self._ranking)
        return Choice([], read.scores[np.argsort(order)], None, read.notes)

    def _words(self, passage: Passage) -> list[str]:
        sentences = passage.sentences
        return sentences if passage.is_ready_split else self.reader.as_in_training(sentences)

    def _last_trained(self, name: str, own: dict[str, Any], kind: str, share: float) -> Path:
        own = ({"scale.share": share} if share < 1 else {}) | own
        wanted = PAPERS_SWITCHES | own
        entry = next(self._cached.newest_first(kind, lambda recipe: _follows(recipe, wanted)), None)
        if entry is None and kind == "untrained":
            raise self._cached.lack(name, "an initial model", ["run", "controls", "rows=untrained"])
        if entry is None:
            changes = [f"{key}={as_typed(value)}" for key, value in _departs(own).items()]
            command = ["train", *changes]
            raise self._cached.lack(name, "a trained model", command, ", or a checkpoint=FILE")
        return entry.path / WEIGHTS


def position_only(name: str, request: Request[Any]) -> TextMethod:
    cached, share = Cached(request), request.settings.scale.share
    entry = next(cached.newest_first("positions", lambda key: key.get("share", 1) == share), None)
    if entry is None:
        command = ["run", "controls", "rows=position_only", *[f"scale.share={share}"] * (share < 1)]
        raise cached.lack(name, "STAS's mean score at each position", command)
    notice(
        f"Using the last cached table of STAS's mean score at each sentence position: {entry.path}"
    )
    means = np.array([read_json(entry.path / "value.json")])

    def choose(passage: Passage, length: Length) -> Choice:
        [scores] = position_scores(means, [len(passage.sentences)])
        blocking_on = passage.sentences if request.settings.rank.blocking else None
        return Choice(best(passage, scores, length, blocking_on), scores)

    return TextMethod(choose)


def _departs(settings: dict[str, Any]) -> dict[str, Any]:
    """Those of a row's settings that make its training differ from the paper's."""
    own = {key: value for key, value in settings.items() if not key.startswith("rank.")}
    return {key: value for key, value in own.items() if (key, value) not in PAPERS_SWITCHES.items()}


def _follows(recipe: Recipe, settings: dict[str, Any]) -> bool:
    if recipe.get("share", 1) != settings.get("scale.share", 1):
        return False
    trained = flatten(recipe)
    return all(trained.get(k) == value for k, value in settings.items() if k.startswith(_TRAINING))


class _Reader:
    """STAS's scores and attention for one text at a time, straight from a checkpoint."""

    def __init__(self, path: Path, request: Request[Any]) -> None:
        from lightning_modules.checkpoint import check_reader, load_checkpoint

        settings = request.settings
        self._settings, self._devices = settings, resolve_devices(settings)
        network, card = load_checkpoint(path, settings.model.heads)
        self._network, self.text = network.to(self._devices.accelerator), card.text
        self._reader, self.switches = checkpoint_reader(request, card), card.switches
        self._devices.prepare()
        check_reader(card, self._reader, self._devices.accelerator)
        self._tokenizer = load_tokenizer(self._reader.encoder)
        self._is_supervised = card.training.get("supervised")
        if card.training.get("sample"):
            notice(
                "This model learned from the bundled sample of invented texts, so its summaries "
                "only demonstrate the pipeline, not the paper's model."
            )

    def method(self, choose: Callable[[Passage, Length], Choice]) -> TextMethod:
        genres: tuple[Genre, ...] = ("news", "fiction") if self._is_supervised else ()
        return TextMethod(choose, self.text.splitter, supervised=genres)

    def as_in_training(self, sentences: list[str]) -> list[str]:
        words = text_processor(TextRecipe("builtin", self.text.form.tokenised)).words(sentences)
        return [each.lower() for each in words] if self.text.form.lower_cased else words

    def read(self, sentences: list[str], ranking: Ranking) -> Choice:
        """The scores sum to 1."""
        limits, is_whole = self._reader.limits.for_ranking(), self._settings.long == "windows"
        wanted = sentences if is_whole else sentences[: limits.sentences]
        ids, notes = capped_ids(wanted, self._tokenizer, limits.sentence_tokens)
        windows = overlapping_windows(list(map(len, ids)), limits)[: None if is_whole else 1]
        overlaps = _Overlaps(windows[-1].stop)
        for window in progress(windows, "Reading", leave=False):
            overlaps.add(window, *self._ranked(ids[window.start : window.stop], ranking))
        return Choice([], overlaps.scores(), overlaps.attention(), notes)

    def _ranked(self, ids: list[np.ndarray], ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
        """One window's scores [n] and attention [n, n]."""
        evidence = self._evidence(ids)
        [scores] = StasScorer([evidence], lambda _: ids).scores(ranking)
        return scores, ranked_attention(evidence, ranking, ids)

    def _evidence(self, ids: list[np.ndarray]) -> Evidence:
        from lightning_modules.devices import autocast
        from lightning_modules.nn.pretrained import load_frozen_encoder
        from lightning_modules.nn.stas import joint_evidence

        vectors = None
        if self._reader.frozen:
            vectors = load_frozen_encoder(self._reader, self._devices.accelerator)(ids)
        with autocast(self._devices, self._settings.rank.precision):
            document, masks = (
                TokenDocument(ids, vectors),
                passes(self._settings.rank.attention, self._settings.rank.prior),
            )
            return joint_evidence(self._network, document, self._tokenizer.vocabulary.mask, masks)


def overlapping_windows(sizes: Sequence[int], limits: Limits) -> list[range]:
    """The first is the tables' first. Each other starts in the middle of the one before it."""
    windows: list[range] = []
    start = 0
    while not windows or windows[-1].stop < len(sizes):
        totals = accumulate(sizes[start : start + limits.sentences])
        window = range(start, start + sum(total <= limits.document_tokens for total in totals))
        if not windows or window.stop > windows[-1].stop:  # else it would read nothing new
            windows.append(window)
        start += max(1, len(window) // 2)
    return windows


class _Overlaps:
    """A mean over the windows that hold a sentence, weighted by its distance from their ends.

    The model takes every window for an article and favours its opening. So the first sentence of
    a window has little say beside the same sentence in the middle of the window before.
    """

    def __init__(self, sentences: int) -> None:
        self._weights, self._scores = np.zeros(sentences), np.zeros(sentences)
        self._attention: Attention = [defaultdict(float) for _ in range(sentences)]

    def add(self, window: range, scores: np.ndarray, attention: np.ndarray) -> None:
        n = len(window)
        weights = np.minimum(np.arange(1, n + 1), np.arange(n, 0, -1))
        self._weights[window] += weights
        self._scores[window] += weights * scores * n  # 1 is average in a window of any size
        for i, row in zip(window, (attention * weights[:, None]).tolist(), strict=True):
            for j, value in zip(window, row, strict=True):
                self._attention[i][j] += value

    def scores(self) -> np.ndarray:
        means = self._scores / self._weights
        return means / means.sum()

    def attention(self) -> Attention:
        pairs = zip(self._attention, self._weights.tolist(), strict=True)
        return [{j: value / weight for j, value in row.items() if value} for row, weight in pairs]
