"""What our own modules share: a network that is built late, and recipes from settings."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from datamodules.inputs import TokenDocument
from datamodules.modules import SummarizationDataModule
from datamodules.subwords import Limits, Reader, document_windows, load_tokenizer
from datamodules.tasks import Task
from lightning_modules.base import SummarizerModule
from lightning_modules.checkpoint import FORMAT, KEY
from lightning_modules.hooks import data_of
from lightning_modules.nn.pretrained import load_frozen_encoder
from lightning_modules.recipes import check_hyperparameters, own_recipes, profile_settings
from lightning_modules.seeding import seeded
from stas_core import Document, UserError

SHARED_SETTINGS = {
    "seed": "seed",
    "precision": "trainer.precision",
    "text": "text",
    "ptb": "data.ptb",
    "skip_bylines": "data.skip_bylines",
}


class BuiltLate(SummarizerModule):
    """Its network depends on the data, so `initialise` or a checkpoint builds it."""

    kind: ClassVar[str]  # what its checkpoints say they hold
    structure: ClassVar[tuple[str, ...]]  # the hyperparameters that a built network fixes

    def __init__(self) -> None:
        super().__init__()
        self.is_built = False

    def check_task(self, task: Task, is_fitting: bool) -> None:
        super().check_task(task, is_fitting)
        own = self.task
        if not isinstance(task, type(own)):
            raise self._other_task("kind")
        for name in vars(own) if is_fitting else ("reader", "whole", "sentences", "ptb"):
            if getattr(task, name, None) != getattr(own, name, None):
                raise self._other_task(name)

    def begin_stage(self, data: SummarizationDataModule, is_fitting: bool) -> None:
        # Such processes hand back only weights, which would find no network to go into.
        is_spawned = hasattr(self.trainer.strategy.launcher, "_start_method")
        if is_fitting and is_spawned and not self.is_built:
            raise UserError(
                "this strategy trains copies of the module, which has no network yet. Call "
                "model.initialise(data.sample) before fit, or give strategy='ddp'."
            )
        super().begin_stage(data, is_fitting)
        if is_fitting:
            self.train()  # Hugging Face's models and our files load in evaluation mode

    def configure_model(self) -> None:
        if self._trainer is not None and data_of(self._trainer) is None:
            raise self._no_data()

    def count_candidates(self, scores: np.ndarray) -> int:
        """`forward` gives NaN for the sentences that the model does not read."""
        return len(scores) - int(np.isnan(scores)[::-1].argmin())

    @property
    def fuses(self) -> bool:
        """Whether Adam may be fused. Under mixed precision, Lightning will not clip for one."""
        is_mixed = self.trainer.precision != "32-true"
        return not self.scales_loss and not (is_mixed and self.trainer.gradient_clip_val)

    def add_sums(self, sums: Tensor) -> None:
        """Keep a micro-batch's sums for `finish_update`."""
        if self._in_step == "train":
            self._open_update.add_sums(sums)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint[KEY] = {"format": FORMAT, "model": self.kind, "structure": self._structure()}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        stored = checkpoint.get(KEY, {})
        if not stored and self.is_built:  # a resume point of the first release
            return
        if stored.get("model") != self.kind:
            raise UserError(
                f"the checkpoint holds {stored.get('model', 'another kind of model')}, not "
                f"{self.kind}. Load it with the class that was trained."
            )
        self.check_structure(stored["structure"])
        self.restore(stored, checkpoint["state_dict"])

    def restore(self, stored: dict[str, Any], tensors: Mapping[str, Tensor]) -> None:
        """Build the network that a checkpoint's tensors fit, with no data at hand."""
        raise NotImplementedError

    def check_structure(self, stored: Mapping[str, Any]) -> None:
        for name, value in self._structure().items():
            if stored.get(name, value) != value:
                raise UserError(
                    f"the checkpoint was trained with {name}={stored[name]!r}, so it cannot have "
                    f"{name}={value!r}. Leave that out."
                )

    def _structure(self) -> dict[str, Any]:
        return {name: self.hparams[name] for name in self.structure}

    def _require_network(self) -> None:
        if not self.is_built:
            raise UserError(
                f"this {self._class_name} has no network yet. Fit it on one of our DataModules, "
                "call initialise(data.sample), or load a checkpoint."
            )


class BuiltIn(BuiltLate):
    """STAS or a sentence encoder. Its hyperparameters are among the commands' settings."""

    loss_is_share = True

    def __init__(self) -> None:
        super().__init__()
        self.profile: str | None = None  # that it was made from

    @classmethod
    def hyperparameters_of(cls, settings: Mapping[str, Any], **more: Any) -> dict[str, Any]:
        """From dotted settings. One that is absent keeps its default, and `more` wins."""
        raise NotImplementedError

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], **more: Any) -> Self:
        """From the commands' settings, by dotted key. `more` goes to the constructor."""
        values = cls.hyperparameters_of(settings, **more)
        check_hyperparameters(cls, values)
        with seeded(values.get("seed", 1)):  # for any layers that a subclass adds
            module = cls(**values)
        module.profile = settings.get("profile")
        return module

    @classmethod
    def from_profile(
        cls,
        profile: str = "quick",
        *,
        dataset: str = "cnndm",
        bundled: bool = False,
        **overrides: Any,
    ) -> Self:
        """The recipe that the commands use with profile=, dataset= and data.bundled=."""
        settings = profile_settings(profile, dataset, bundled) | {"profile": profile}
        return cls.from_settings(settings, **cls.own_hyperparameters(profile) | overrides)

    @classmethod
    def own_hyperparameters(cls, profile: str) -> dict[str, Any]:
        """What a user's subclass lays over our recipe: its own defaults, then its `recipes`."""
        values: dict[str, Any] = {}
        for each in reversed(cls.__mro__[: cls.__mro__.index(BuiltIn)]):
            if "__init__" in vars(each) and not each.__module__.startswith(f"{__package__}."):
                named = inspect.signature(vars(each)["__init__"]).parameters.values()
                values |= {p.name: p.default for p in named if p.default is not p.empty}
        return values | dict(own_recipes(cls).get(profile, {}))

    @property
    def reader(self) -> Reader:
        raise NotImplementedError

    def _task_options(self) -> dict[str, Any]:
        names = ("batch_size", "micro_batch_size", "seed", "text", "ptb", "skip_bylines")
        return {name: self.hparams[name] for name in names} | {"supervised": self.supervised}

    @property
    def _reads_stories(self) -> bool:
        data = None if self._evaluated is None else data_of(self.trainer)
        return data is not None and data.dataset == "fiction"

    def _windows(self, document: Document, limits: Limits, whole: bool) -> list[TokenDocument]:
        """From the cache under a Trainer, as in the tables, and otherwise made here."""
        self._require_network()
        batch = self._evaluated
        if batch is not None and batch.inputs is not None and document in batch:
            return batch.inputs[batch.index(document)]
        if not document.sentences:
            raise UserError(f"document '{document.id}' has no sentences. Give it at least one.")
        reader, windows = self.reader, []
        tokenizer = load_tokenizer(reader.encoder)
        for window in document_windows([document.sentences], tokenizer, limits, whole=whole)[0]:
            ids = list(map(np.array, window))
            embed = load_frozen_encoder(reader, self.device.type) if reader.frozen else None
            windows.append(TokenDocument(ids, embed(ids) if embed else None))
        return windows


@contextmanager
def without_dropout(network: torch.nn.Module) -> Iterator[None]:
    was_training = network.training
    try:
        network.eval()
        yield
    finally:
        network.train(was_training)


def padded_scores(scores: np.ndarray, document: Document) -> np.ndarray:
    return np.pad(scores, (0, len(document.sentences) - len(scores)), constant_values=np.nan)


def renamed(settings: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    return {name: settings[key] for name, key in keys.items() if key in settings}
