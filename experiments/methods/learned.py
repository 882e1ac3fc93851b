"""Expected coverage with rates that are learned from the training split's summaries."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from datamodules.corpora.corpus import Split
from experiments.config.request import Request
from experiments.config.settings import Genre
from experiments.config.table import Row
from experiments.methods.base import Method, Record, Setup, Summaries, System, extracts
from experiments.methods.cached import Cached
from experiments.methods.text import Choice, Length, Passage, TextMethod
from experiments.training.costs import Cost, Probe, Stage
from experiments.training.learned import FILE, KIND, FittedCoverage
from stas_core import UserError
from stas_core.console import notice, progress
from stas_core.files import user_path
from summarizers.coverage.learned import VERSION, Choosing, Fitting, Learned
from summarizers.coverage.selector import Texts, densities

T = TypeVar("T", Fitting, Choosing)

_AT_ONCE = 200  # documents
_SECONDS = 0.008  # for an article on one core, by which --dry-run estimates
_LIMITS = {
    "trees": (1, 5000),
    "learning_rate": (0.001, 1),
    "articles": (1, np.inf),
    "pair_weight": (0, 100),
    "length_share": (0.01, 100),
}


class CoverageLearned(Method):
    def __init__(self, row: Row, request: Request[Any], genre: Genre | None) -> None:
        super().__init__(row, request, genre)
        for key, value in self.options.items():
            least, most = _LIMITS[key]
            if not least <= value <= most:
                raise UserError(f"{key}={value} is not valid. Give {least} to {most}.")

    @property
    def supervised(self) -> bool:
        return True

    @property
    def takes_checkpoint(self) -> bool:
        return True

    def declared(self) -> dict[str, Any]:
        return {each.name: each.type for each in (*fields(Fitting), *fields(Choosing))}

    def default(self, key: str) -> Any:
        return (asdict(Fitting()) | asdict(Choosing())).get(key, super().default(key))

    def reads(self) -> tuple[str, ...]:
        return ("fiction.word_limit",) if self.genre == "fiction" else ("data.train",)

    def description(self) -> Record:
        return super().description() | {"version": VERSION}

    def splits(self) -> list[Split]:
        return ["train"]

    def part(self, kind: type[T]) -> T:
        return kind(
            **{f.name: self.options[f.name] for f in fields(kind) if f.name in self.options}
        )

    def system(self, setup: Setup) -> System:
        words = self.settings.fiction.word_limit - 1 if self.genre == "fiction" else None
        return _OfCorpus(setup.data, self.part(Fitting), self.part(Choosing), words)

    def for_text(self, name: str) -> TextMethod:
        """With `checkpoint=`, or else the last one fitted."""
        for key in (each.name for each in fields(Fitting) if each.name in self.options):
            raise UserError(
                f"{key} was fixed when the model was fitted, and cannot be changed now. Leave "
                f"options.{key} out."
            )
        model, choosing = Learned.load(self._file(name)), self.part(Choosing)

        def choose(passage: Passage, length: Length) -> Choice:
            texts = Texts([passage.sentences])
            rates = model.rates(texts)
            [picks] = model.picks(
                texts, rates, choosing, count=length.sentences, words=length.words
            )
            return Choice(picks, densities(texts, rates, model.goal(choosing)))

        return TextMethod(choose, length=Length(), supervised=("news", "fiction"))

    def _file(self, name: str) -> Path:
        if given := self.settings.checkpoint:
            if not (path := user_path(given)).is_file():
                raise UserError(
                    f"checkpoint={given} is not a file. Give the one that `python -m "
                    "experiments.train method=coverage_learned` printed."
                )
            return path
        cached = Cached(self.request)
        if (entry := next(cached.newest_first(KIND, lambda _: True), None)) is None:
            command = ["train", "method=coverage_learned"]
            raise cached.lack(name, "a fitted model", command, ", or a checkpoint=FILE")
        sample = " on the bundled sample" if entry.recipe["sample"] else ""
        notice(f"Using the last {name} fitted{sample}: {entry.path / FILE}")
        return entry.path / FILE


class _OfCorpus(System):
    is_seeded = False

    def __init__(self, data: Any, fitting: Fitting, choosing: Choosing, words: int | None) -> None:
        super().__init__(data)
        self._fitted, self._choosing, self._words = FittedCoverage(data, fitting), choosing, words

    def recipe(self, split: Split) -> Record:
        model = self._fitted.entry.fingerprint
        return {"model": model, "words": self._words, **asdict(self._choosing)}

    def stages(self, reported: Any) -> list[Stage]:
        def summarizing(split: Split) -> Stage:
            def cost(probe: Probe) -> Cost:
                return Cost(_SECONDS * probe.count(split), 0)

            key, label = (
                self._scores_entry(split).fingerprint,
                f"Summarize {split}: coverage_learned",
            )
            return Stage(key, label, self.is_scored(split), cost)

        return [*self._fitted.stages(), *map(summarizing, reported)]

    def _summarize(self, split: Split) -> Summaries:
        model, picks = self._fitted.model, []
        documents: Iterator[Any] = iter(
            progress(self.data.documents(split), "Summarizing", unit="doc", leave=False)
        )
        while batch := [document.sentences for document in islice(documents, _AT_ONCE)]:
            texts = Texts(batch)
            picks += model.picks(texts, model.rates(texts), self._choosing, words=self._words)
        return extracts(self.data, split, picks)
