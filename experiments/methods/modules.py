"""A LightningModule as a method, whether a user's own or one in the registry."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from datamodules.corpora.corpus import Split
from datamodules.subwords import HASHING
from experiments.config.request import Request
from experiments.config.settings import Genre
from experiments.config.table import Row
from experiments.methods.base import TRAINING, Record, Setup, Summaries, System, extracts, written
from experiments.methods.cached import Cached
from experiments.methods.own import OnStories, Output, Outputs, OwnMethod
from experiments.methods.stories import story_settings
from experiments.methods.text import Choice, Length, Passage, TextMethod
from experiments.training.base import CARD
from experiments.training.checkpoint import checkpoint_path
from experiments.training.code import Code
from experiments.training.costs import Stage
from experiments.training.launch import resolve_devices
from experiments.training.modules import (
    LENT,
    OF_THE_RUN,
    TrainedModule,
    built,
    read_checkpoint,
    restore,
    summarizer_class,
    values_of,
)
from lightning_modules.builtin import BuiltIn
from lightning_modules.recipes import hyperparameters
from lightning_modules.rival import Rival
from lightning_modules.seeding import seeded
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import read_json
from stas_core.summary import read_output

# The settings that a subclass of one of our modules takes its hyperparameters from.
_INHERITED = {
    "stas": ("model.", "loss.", "optim.", "rank.", "long"),
    "pacsum": ("pacsum.",),
    "skipthought": ("pacsum.bert", "skipthought."),
}


class Module(OwnMethod):
    def __init__(self, row: Row, request: Request[Any], genre: Genre | None, code: Code) -> None:
        self.kind = summarizer_class(code)
        super().__init__(row, request, genre, code)
        chosen = {*self.options, *self.space}
        for name in (
            name for name in chosen & LENT.keys() if LENT[name] in {*row.settings, *self.space}
        ):
            raise UserError(
                f"{name} and {LENT[name]} are two names for the same setting. Leave out one of the "
                "two."
            )
        if genre and not self.space:
            _ = self.values

    @cached_property
    def values(self) -> dict[str, Any]:
        given = {key for key in self.settings.flat() if self.request.is_given(key)}
        return values_of(self.kind, self.settings, given, self.arguments)

    @property
    def supervised(self) -> bool:
        return bool(self.kind.supervised)

    @property
    def takes_checkpoint(self) -> bool:
        return True

    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return {k: each for k, each in hyperparameters(self.kind).items() if k not in OF_THE_RUN}

    def default(self, key: str) -> Any:
        if key not in self.parameters():
            return super().default(key)
        try:
            return self.values[key]
        except UserError:  # a hyperparameter with no default, which is only tuned
            return None

    def description(self) -> Record:
        return super().description() | {"hyperparameters": self.values}

    def reads(self) -> tuple[str, ...]:
        blocking = () if issubclass(self.kind, BuiltIn) else ("rank.blocking",)  # STAS has its own
        selection = story_settings(self) if self.genre == "fiction" else blocking
        return (*TRAINING, *_INHERITED.get(getattr(self.kind, "kind", ""), ()), *selection)

    def trained_by(self) -> tuple[str, ...]:
        own = (name for name in self.parameters() if name not in self.kind.prediction_only)
        inherited = _INHERITED.get(getattr(self.kind, "kind", ""), ())
        return (*TRAINING, *own, *(key for key in inherited if key not in ("rank.", "long")))

    @property
    def seeds(self) -> int:
        """No claim rests on a comparison system, so the profile's many seeds are not for it."""
        is_single = issubclass(self.kind, Rival) and not self.request.is_given("seeds")
        return 1 if is_single else super().seeds

    def splits(self) -> list[Split]:
        return ["train"]

    def system(self, setup: Setup) -> System:
        trained = TrainedModule(setup.data.articles, self.code.reference, self.values, setup.share)
        outputs = _OfModule(trained)
        return (
            OnStories(self, setup, outputs) if self.genre == "fiction" else _OnNews(setup, outputs)
        )

    def for_text(self, name: str) -> TextMethod:
        """With `checkpoint=`, or else the last one trained from this very code."""
        if fixed := [key for key in self.arguments if key not in self.kind.prediction_only]:
            raise UserError(
                f"{fixed[0]} was fixed when the model was trained, and cannot be changed now. "
                f"Leave options.{fixed[0]} out."
            )
        is_rival = issubclass(self.kind, Rival)
        if is_rival and self.request.is_given("long") and self.settings.long == "windows":
            raise UserError(f"method={name} reads only a text's opening. Leave long=windows out.")
        tuned = {} if self.settings.checkpoint else self.last_tuned()
        path = (
            checkpoint_path(self.settings) if self.settings.checkpoint else self._last(name, tuned)
        )
        checkpoint = read_checkpoint(path)
        with self.code.blamed():
            if self.request.is_given("rank.blocking"):
                tuned["blocking"] = self.settings.rank.blocking
            module = built(
                self.kind, {**checkpoint.get("hyper_parameters", {}), **tuned, **self.arguments}
            )
            restore(module, checkpoint, path)
        module.to(resolve_devices(self.settings).accelerator)

        def choose(passage: Passage, length: Length) -> Choice:
            with self.code.blamed(), seeded(module.hparams.get("seed", 1)), torch.no_grad():
                [result] = module.outputs([passage.document])
            output = read_output(result, passage.document, self.code.name)
            if not isinstance(output, list):
                output = output[: module.count_candidates(output)]
                if not np.isfinite(output).all():
                    raise UserError(
                        f"{self.code.name} gave a score that is not finite. Check {path}."
                    )
            choice = self.choice(output, passage, length, module.hparams.get("blocking", True))
            if not isinstance(module, Rival):
                return choice
            unread = module.unread(passage.document)
            picks = [
                pick for pick in choice.picks if choice.scores[pick] >= 0
            ]  # the rest are unread
            return replace(choice, picks=picks, notes={"truncated": unread} if unread else {})

        is_supervised = self.supervised or checkpoint.get("supervised")
        count = module.hparams.get("picks") if is_rival else None
        return TextMethod(
            choose,
            length=Length(count) if count else None,
            supervised=("news", "fiction") if is_supervised else (),
        )

    def _last(self, name: str, tuned: Mapping[str, Any]) -> Any:
        def is_wanted(recipe: Record) -> bool:
            own = recipe["hyperparameters"]
            agrees = all(own.get(key, value) == value for key, value in tuned.items())
            return recipe["method"] == self.identity() and agrees

        cached = Cached(self.request)
        if (entry := next(cached.newest_first("module", is_wanted), None)) is None:
            command = [
                "run",
                "rivals" if issubclass(self.kind, Rival) else "table2",
                f"rows={name}",
            ]
            raise cached.lack(
                name, "a model trained from this code", command, ", or a checkpoint=FILE"
            )
        card, path = read_json(entry.path / CARD), entry.path / TrainedModule.file
        sample = " on the bundled sample" if card["sample"] else ""
        notice(f"Using the last {self.code.name} trained{sample} ({card['steps']:,} steps): {path}")
        return path


class _OfModule(Outputs):
    def __init__(self, trained: TrainedModule) -> None:
        super().__init__()
        self.trained = trained
        if issubclass(kind := trained.code.value, Rival):
            self.encoder = kind.caveat(trained.values)
        elif (name := trained.values.get("encoder")) and trained.values.get("frozen") is True:
            self.encoder = "hashed words" if name == HASHING else f"frozen {Path(str(name)).name}"

    def cache_key(self, split: Split) -> Record:
        return {"outputs": self.trained.outputs_entry(split).fingerprint}

    def needs_training(self) -> bool:
        return not self.trained.is_ready()

    def of(self, split: Split) -> list[Output]:
        outputs = self.trained.outputs(split)
        return [
            np.array(each["scores"]) if each["scores"] else each["generated"] for each in outputs
        ]

    def networks(self) -> list[Any]:
        return [self.trained]

    def stages(self, splits: Sequence[Split]) -> list[Stage]:
        return self.trained.stages() + [self.trained.outputs_stage(split) for split in splits]


class _OnNews(System):
    """The module's own picks, so that a row's figure is what `Trainer.test` logs."""

    def __init__(self, setup: Setup, outputs: _OfModule) -> None:
        super().__init__(setup.data)
        self._outputs = outputs

    @property
    def encoder(self) -> str | None:
        return self._outputs.encoder

    def recipe(self, split: Split) -> Record:
        return self._outputs.cache_key(split)

    def networks(self) -> list[Any]:
        return self._outputs.networks()

    def facts(self, split: Split) -> Record:
        return {"model": self._outputs.trained.weights}

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        return self._outputs.stages(reported)

    def is_scored(self, split: Split) -> bool:
        return not self._outputs.needs_training() and super().is_scored(split)

    def _summarize(self, split: Split) -> Summaries:
        if texts := self._outputs.texts(split):
            return written(texts)
        outputs = self._outputs.trained.outputs(split)
        picks, tied = [each["picks"] for each in outputs], [bool(each["tied"]) for each in outputs]
        return extracts(self.data, split, picks, tied=tied)
