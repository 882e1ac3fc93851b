"""STAS and its variants: which model to use, with which constants."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from experiments._config.spelling import as_typed
from experiments._networks.evidence import passes
from experiments._networks.models import CARD, PAPERS_SWITCHES, WEIGHTS, checkpoint_path
from experiments._summarize.cached import Cached, Recipe, Tuned
from experiments._summarize.choice import Choice, Method, best
from experiments._summarize.sentences import Passage
from experiments._summarize.settings import Length, SummarizeRequest
from experiments._systems.stas import authors_ranking, search_of
from experiments._tables import shared_row
from stas_core.console import notice
from stas_core.files import file_digest, read_json
from stas_core.nested import flatten

_ONE_PASS = {"rank.attention": "unmasked", "rank.prior": "uniform"}
_TRAINING = ("model.", "loss.", "optim.")


def load(name: str, request: SummarizeRequest) -> Method:
    stas = StasMethod(name, request)
    return Method(stas.choose, stas.reader.text.splitter)


class StasMethod:
    def __init__(self, name: str, request: SummarizeRequest) -> None:
        self._cached = Cached(request)
        row = shared_row("stas_plus" if name == "stas_plus" else "stas")
        if request.settings().checkpoint:
            path = checkpoint_path(request.settings())
        else:
            path = self._last_trained(name, row.settings)
            training = read_json(path.with_name(CARD))["training"]
            request = request.implying({"dataset": training["dataset"]})
            notice(
                f"Using the last model trained ({training['profile']}, {training['dataset']}, "
                f"{training['steps']:,} steps, seed {training['seed']}): {path}"
            )
        if name == "stas_one_pass":
            notice("stas_one_pass is an approximation of STAS: unmasked attention and a uniform r̃.")
        ranking = {key: value for key, value in row.settings.items() if key.startswith("rank.")}
        request = request.implying(ranking)
        self._settings = settings = request.settings(_ONE_PASS if name == "stas_one_pass" else {})

        from experiments._summarize.stas_reader import StasReader  # which loads torch

        self.reader, self._weights = StasReader(path, request, settings), file_digest(path)
        search = search_of(settings, row.options.get("space"))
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

    def is_behind(self, basis: Recipe) -> bool:
        """Whether a system's evidence came from these weights, by the same passes."""
        if basis.get("method") != "stas":
            return False
        evidence = [self._cached.recipe("evidence", name) for name in basis["evidence"]]
        made = [(each["model"]["weights"], each["masked"]) for each in evidence if each]
        return made == [(self._weights, masked) for masked in passes(self._settings.rank)]

    def read(self, passage: Passage) -> Choice:
        """With nothing picked yet."""
        return self.reader.read(self._words(passage), self._ranking)

    def picked(self, passage: Passage, read: Choice, length: Length) -> Choice:
        blocking_on = self._words(passage) if self._settings.rank.blocking else None
        return replace(read, picks=best(passage, read.scores, length, blocking_on))

    def choose(self, passage: Passage, length: Length) -> Choice:
        return self.picked(passage, self.read(passage), length)

    def _words(self, passage: Passage) -> list[str]:
        sentences = passage.sentences
        return sentences if passage.is_ready_split else self.reader.as_in_training(sentences)

    def _last_trained(self, name: str, own: dict[str, Any]) -> Path:
        plus = shared_row("stas_plus").settings
        has_own_model = any(key.startswith(_TRAINING) for key in _departs(plus))

        def is_wanted(recipe: Recipe) -> bool:
            is_rival = name != "stas_plus" and has_own_model and _follows(recipe, plus)
            return _follows(recipe, PAPERS_SWITCHES | own) and not is_rival

        entry = next(self._cached.newest_first("model", is_wanted), None)
        if entry is None:
            changes = [f"{key}={as_typed(value)}" for key, value in _departs(own).items()]
            command = ["train", *changes]
            raise self._cached.lack(name, "a trained model", command, ", or a checkpoint=FILE")
        return entry.path / WEIGHTS


def _departs(settings: dict[str, Any]) -> dict[str, Any]:
    """Those of a row's settings that make its training differ from the paper's."""
    own = {key: value for key, value in settings.items() if not key.startswith("rank.")}
    return {key: value for key, value in own.items() if (key, value) not in PAPERS_SWITCHES.items()}


def _follows(recipe: Recipe, settings: dict[str, Any]) -> bool:
    trained = flatten(recipe)
    return all(trained.get(k) == value for k, value in settings.items() if k.startswith(_TRAINING))
