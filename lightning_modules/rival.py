"""What the six comparison systems share: recipes, a stored vocabulary, and phases of training."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from datamodules.examples import Examples, ExampleTask
from datamodules.sample import Sample
from datamodules.vocabularies import START, STOP, Words, words_of
from lightning_modules.builtin import SHARED_SETTINGS, BuiltLate, renamed, without_dropout
from lightning_modules.checkpoint import FORMAT, KEY
from lightning_modules.nn.beam import Search
from lightning_modules.recipes import (
    Precision,
    Seed,
    Splitter,
    check_hyperparameters,
    hyperparameters,
    own_recipe,
    profile_settings,
)
from stas_core import Document, UserError

_OF_THE_TASK = ("batch_size", "micro_batch_size", "seed", "text", "ptb", "skip_bylines")
_ANY_VALUE = ("seed", "micro_batch_size", "precision", "text", "ptb", "skip_bylines")


class Departure(NamedTuple):
    """Why even the paper profile is not the published system, which is then never graded."""

    label: str
    reason: str


class Rival(BuiltLate):
    """A system that STAS is compared with. A constructor's defaults are the published recipe."""

    title: ClassVar[str]
    published_parameters: ClassVar[int | None] = None
    departure: ClassVar[Departure | None] = None
    # Hyperparameters that have a say only if another has a certain value.
    needs: ClassVar[Mapping[str, tuple[str, str]]] = {}
    forced_phase: str | None = None  # for timing one

    def __init__(
        self,
        *,
        text: Splitter = "builtin",
        ptb: bool = False,
        skip_bylines: bool = False,
        precision: Precision = "auto",
        seed: Seed = 1,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        known = hyperparameters(type(self))
        check_hyperparameters(type(self), {k: v for k, v in self.hparams.items() if k in known})
        if self.hparams.get("min_length", 0) > self.hparams.get("max_length", 0):
            raise UserError(f"{self.title}'s min_length is above its max_length. Change one.")
        for name, (other, value) in self.needs.items():
            if self.hparams[name] != known[name].default and self.hparams[other] != value:
                raise UserError(
                    f"{self.title} uses {name} only with {other}={value}. Set {other}={value}, or "
                    f"leave {name} out."
                )
        self.inventory: dict[str, Any] = {}  # its vocabulary and its encoder's sizes

    @classmethod
    def from_profile(cls, profile: str = "quick", *, bundled: bool = False, **more: Any) -> Self:
        """The recipe that the commands use with profile= and data.bundled=."""
        of_text = renamed(profile_settings(profile, "cnndm", bundled), SHARED_SETTINGS)
        recipe = own_recipe(cls, profile, ["offline", "bundled"] * bundled)
        return super().from_profile(profile, **of_text | recipe | more)

    @classmethod
    def caveat(cls, values: Mapping[str, Any]) -> str | None:
        """What a row's label must add, so that no stand-in passes for the published system."""
        defaults = {name: each.default for name, each in hyperparameters(cls).items()}
        free = (*_ANY_VALUE, *cls.prediction_only)
        changed = [k for k in defaults if k not in free and values.get(k) != defaults[k]]
        sizes = (
            k for k in changed if k in (*cls.structure, "max_steps") and type(values[k]) is int
        )
        if any(values[k] < (defaults[k] or math.inf) for k in sizes):
            return "small"
        if set(changed) - {"word_vectors"}:
            return "another recipe"
        return cls.departure.label if cls.departure else None

    @classmethod
    def facts(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """For results.json. Only a system that is `published` is graded."""
        caveat = cls.caveat(values)
        return {
            "system": cls.title,
            "caveat": caveat,
            "departure": cls.departure and cls.departure.reason,
            "published": not caveat,
            "published_parameters": cls.published_parameters,
        }

    @classmethod
    def input_files(cls, values: Mapping[str, Any]) -> Any:
        """The contents of the files that its hyperparameters name, for a cache key."""
        return None

    # What a system writes

    def gather(self, sample: Sample) -> dict[str, Any]:
        """Its `inventory`, in plain values, from the training sample."""
        raise NotImplementedError

    def build(self) -> None:
        """Make the networks, to suit the `inventory`."""
        raise NotImplementedError

    def start_weights(self) -> None:
        """Load whatever is pre-trained. A checkpoint has no need of it."""

    def loss(self, batch: Examples) -> Tensor:
        """The mean over the batch's documents."""
        raise NotImplementedError

    def summarize(self, documents: Sequence[Document]) -> list[Any]:
        raise NotImplementedError

    def shares(self) -> dict[str, float]:
        """Each phase of the training in turn, with its share of the steps."""
        return {"training": 1.0}

    def resting(self) -> Iterable[nn.Parameter]:
        """Those that this update leaves alone, along with their optimiser's state."""
        return ()

    def clip(self) -> None:
        """Limit the update's gradients."""

    def unread(self, document: Document) -> str | None:
        """In a sentence, what it leaves out of a long text."""
        return None

    # What they all do

    @property
    def task(self) -> ExampleTask:
        return ExampleTask(**self.task_options)

    @property
    def task_options(self) -> dict[str, Any]:
        return {name: self.hparams[name] for name in _OF_THE_TASK} | {"supervised": self.supervised}

    def first_steps(self) -> dict[str, int]:
        """The updates that come before each phase."""
        shares, steps = self.shares(), self.hparams["max_steps"]
        before = accumulate([0.0, *shares.values()])
        return {name: round(share * steps) for name, share in zip(shares, before, strict=False)}

    @property
    def phase(self) -> str:
        shares, done = self.shares(), self.updates_done
        begun = [name for name, first in self.first_steps().items() if first <= done]
        return self.forced_phase or [name for name in begun if shares[name]][-1]

    def initialise(self, sample: Sample) -> None:
        if not self.is_built:
            self.inventory = self.gather(sample)
            torch.manual_seed(self.hparams["seed"])
            self.build()
            self.start_weights()
            self.is_built = True

    def search(self, starts_word: Tensor, **own: Any) -> Search:
        """The beam search that its hyperparameters ask for."""
        width, least, most = (self.hparams[k] for k in ("beam", "min_length", "max_length"))
        blocked = starts_word if self.hparams["blocking"] else None
        return Search(START, STOP, width, least, most, starts_word=blocked, **own)

    def commonest_words(self, sample: Sample, lower: bool) -> list[str]:
        task, size = self.task, self.hparams["vocabulary"]

        def count() -> list[str]:
            return Words.commonest((words_of(text, lower) for text in task.texts(sample)), size)

        return task.cached(sample, "vocabulary", count, words=size, lower=lower)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint[KEY]["inventory"] = self.inventory

    def restore(self, stored: dict[str, Any], tensors: Mapping[str, Tensor]) -> None:
        if stored["format"] > FORMAT:
            raise UserError(
                f"the checkpoint has format {stored['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade stas-suite."
            )
        if not self.is_built:
            self.inventory = stored["inventory"]
            self.build()
            self.is_built = True
        elif stored["inventory"] != self.inventory:
            raise UserError(
                f"the checkpoint has another vocabulary than this {self.title}, so it learned from "
                "other articles. Open it with load_from_checkpoint."
            )

    def training_step(self, batch: Examples, batch_idx: int = 0) -> Tensor:
        loss = self.loss(batch)
        if self._trainer is None or self._trainer.world_size == 1:
            return loss
        # DDP waits for a gradient of every weight, even in a phase that has no use for it.
        return loss + 0 * sum(each.flatten()[0] for each in self.parameters() if each.requires_grad)

    def log_parts(self, **parts: Tensor) -> None:
        if self._in_step == "train":
            for name, value in parts.items():
                self.log(f"train/{name}", value)

    def finish_update(self, optimizer: Optimizer | None, values: dict[str, float]) -> None:
        for parameter in self.resting():
            parameter.grad = None
        super().finish_update(optimizer, values)
        self.clip()

    def forward(self, document: Document) -> Any:
        """One score for each sentence, with NaN for those not read, or the summary's sentences."""
        return self.outputs([document])[0]

    def outputs(self, documents: Sequence[Document]) -> list[Any]:
        self._require_network()
        for document in (each for each in documents if not "".join(each.sentences).strip()):
            raise UserError(f"document '{document.id}' has no text. Give it at least one sentence.")
        with without_dropout(self), torch.no_grad():
            return self.summarize(documents)


def scheduled(optimizer: Optimizer, *factors: Callable[[int], float]) -> Any:
    """For `configure_optimizers`. Each group's rate is scaled by its factor of the updates done."""
    scheduler = LambdaLR(optimizer, list(factors))
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


def noam(warmup: int) -> Callable[[int], float]:
    """Up in a line to 1 at update `warmup`, and then down as 1 / √update."""
    return lambda done: min((done + 1) / warmup, math.sqrt(warmup / (done + 1)))


def with_decay(factor: Callable[[int], float], share: float, steps: int) -> Callable[[int], float]:
    """And in a line towards 0 over the last `share` of the steps."""
    return lambda done: factor(done) * min(1, max(1, steps - done) / max(1, share * steps))


def steady(done: int) -> float:
    return 1.0


def read_only(read: int, whole: int, unit: str) -> str | None:
    return f"The model read only the first {read:,} of {whole:,} {unit}." if read < whole else None
