"""The LightningModule that every trained summarizer builds on."""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer
from torch import Tensor
from torch.optim import Optimizer

from datamodules.modules import DocumentBatch, FictionDataModule, SummarizationDataModule
from datamodules.sample import Sample
from datamodules.tasks import DocumentTask, Task
from lightning_modules.hooks import (
    RESUME_FORMAT,
    Hooks,
    Update,
    data_of,
    loss_of,
    weighted,
)
from lightning_modules.recipes import (
    check_hyperparameters,
    check_name,
    hyperparameters,
    own_recipes,
)
from lightning_modules.seeding import derived_seed, keeping_generators, seed_all, seeded
from lightning_modules.summaries import Outcome, Summaries, Tally
from stas_core import Document, UserError
from stas_core.errors import Diverged
from stas_core.summary import Summary, read_output
from summarizers.fiction.constants import Constants
from summarizers.fiction.selectors import select
from summarizers.selection import Selection, Selector

_OF_THE_TASK = ("batch_size", "micro_batch_size", "seed", "text", "ptb", "skip_bylines")
_HOW_IT_RUNS = ("precision", "compile")
_EVALUATION = 101  # a random stream, apart from training's


class SummarizerModule(LightningModule):
    """The base of every module. Write `training_step`, `configure_optimizers` and `forward`.

    `training_step` returns its micro-batch's mean loss. `forward` takes a `Document` without its
    references, and returns one score for each sentence or the summary as text.
    """

    supervised: ClassVar[bool] = False
    """Set it to receive the training summaries. Its rows are then marked as supervised."""
    recipes: ClassVar[Mapping[str, Mapping[str, Any]] | str | Path | None] = None
    """Each profile's hyperparameters, or the name of a YAML file of them beside the class."""
    prediction_only: ClassVar[tuple[str, ...]] = ("blocking",)
    """The hyperparameters that can change without training again."""
    lower_rates = "a lower learning rate"  # the remedy for a training that diverges
    loss_is_share = False  # whether a micro-batch's loss is already its part of the update's
    checks_resume = True  # False where a cache key already vouches for the resume point

    def __init__(self) -> None:
        super().__init__()
        self.history: list[dict[str, float]] = []  # each update's losses, over all devices
        self._open_update, self._tally = Update(), Tally()
        self._in_step: str | None = None  # "train" or "val", while a training_step runs
        self._evaluated: DocumentBatch | None = None
        self._was_supervised = False  # in the training that its weights were loaded from

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        step = cls.training_step
        if step is not LightningModule.training_step and not hasattr(step, "is_weighted"):
            cls.training_step = weighted(step)  # type: ignore[method-assign]
        if not hasattr(cls.initialise, "keeps_generators"):
            cls.initialise = keeping_generators(cls.initialise)  # type: ignore[method-assign]

    @classmethod
    def from_profile(cls, profile: str = "quick", **overrides: Any) -> Self:
        """Make one with that profile's entry in `recipes`, and weights drawn from its seed."""
        recipes = own_recipes(cls)
        check_name("profile", profile, recipes)
        values = {**recipes[profile], **overrides}
        check_hyperparameters(cls, values)
        default = hyperparameters(cls).get("seed")
        seed = values.get("seed", default and default.default)
        with seeded(seed if isinstance(seed, int) else 1):
            return cls(**values)

    @property
    def learned_from_summaries(self) -> bool:
        return bool(self.supervised) or self._was_supervised

    def training_hyperparameters(self) -> dict[str, Any]:
        """Those that say what is trained."""
        others = (*self.prediction_only, *_HOW_IT_RUNS)
        return {name: value for name, value in self.hparams.items() if name not in others}

    @property
    def task(self) -> Task:
        """How documents become its batches. To train on tensors, return your own `DocumentTask`."""
        given = {name: self.hparams[name] for name in _OF_THE_TASK if name in self.hparams}
        return DocumentTask(supervised=self.supervised, **given)

    @keeping_generators
    def initialise(self, sample: Sample) -> None:
        """Build what depends on `sample.documents("train")`. It runs before every stage."""

    def check_task(self, task: Task, is_fitting: bool) -> None:
        """Refuse a DataModule's task if it would train something else than this module says."""
        if task.supervised and not self.supervised:
            raise UserError(
                f"the task reads training summaries. Set `supervised = True` on {self._class_name}."
            )
        own = self.task
        for name in ("supervised", *_OF_THE_TASK) if is_fitting else ():
            is_stated = name == "supervised" or name in self.hparams
            if is_stated and getattr(task, name) != getattr(own, name):
                raise self._other_task(name)

    def _other_task(self, name: str) -> UserError:
        return UserError(
            f"the DataModule's task and this {self._class_name} differ in {name}. Make the "
            "DataModule with task=model.task."
        )

    def _no_data(self) -> UserError:
        return UserError(
            f"{self._class_name} runs on one of our DataModules. Give one, such as "
            "OwnDataModule(path, task=model.task), and not only its loader."
        )

    def begin_stage(self, data: SummarizationDataModule, is_fitting: bool) -> None:
        self.check_task(data.task, is_fitting)
        seed_all(data.task.seed)
        self.initialise(data.sample.training_only())

    @property
    def _class_name(self) -> str:
        return type(self).__name__

    @property
    def trainer(self) -> Trainer:
        return super().trainer

    @trainer.setter
    def trainer(self, trainer: Trainer | None) -> None:
        LightningModule.trainer.fset(self, trainer)  # type: ignore[attr-defined]
        if isinstance(trainer, Trainer):
            Hooks.join(trainer)

    # Training

    @property
    def updates_done(self) -> int:
        """In manual optimisation, `global_step` counts the steps of every optimiser."""
        return self.global_step if self.automatic_optimization else len(self.history)

    def log(self, name: str, value: Any, *arguments: Any, **options: Any) -> None:
        """What a training_step logs is averaged over its whole update, and joins `history`."""
        if self._in_step == "val":
            return
        if self._in_step == "train" and isinstance(value, Tensor | int | float | np.number):
            self._open_update.add_mean(name, value)
            self._open_update.options[name] = options | dict(
                zip(("prog_bar", "logger"), arguments, strict=False)
            )
        else:
            super().log(name, value, *arguments, **options)

    def _scaled_loss(self, loss: Tensor, factor: float) -> Tensor:
        return factor * loss

    def manual_backward(self, loss: Tensor, *arguments: Any, **options: Any) -> None:
        super().manual_backward(self._open_update.factor * loss, *arguments, **options)

    def finish_update(self, optimizer: Optimizer | None, values: dict[str, float]) -> None:
        """After the last backward pass, and before the step. `values` become the history's."""
        gradients = [each.grad for each in self.parameters() if each.grad is not None]
        dense = [each.coalesce().values() if each.is_sparse else each for each in gradients]
        self.check_finite(values.get("train/loss", 0), float(torch.nn.utils.get_total_norm(dense)))

    def check_finite(self, loss: float, gradient_norm: float) -> None:
        if not math.isfinite(loss) or not (math.isfinite(gradient_norm) or self.scales_loss):
            when = "before that update" if self.automatic_optimization else "there"
            raise Diverged(
                f"the {'gradient' if math.isfinite(loss) else 'loss'} is not finite at step "
                f"{self.updates_done + 1}. Training stopped {when}, and its last "
                f"checkpoint is intact. If it happens again, train anew with {self.lower_rates} "
                "or trainer.precision=32-true."
            )

    @property
    def scales_loss(self) -> bool:
        """In fp16 an overflow only skips an update, and a fused Adam hides the true gradients."""
        return self.trainer.precision == "16-mixed"

    def record(self, values: dict[str, float]) -> None:
        """Add to the latest update's history."""
        self.history[-1] |= values

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["supervised"] = self.learned_from_summaries  # weights alone skip the callbacks

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if (version := checkpoint.get("format", 1)) > RESUME_FORMAT:  # the first points have none
            path = self._trainer.ckpt_path if self._trainer else "the checkpoint"
            raise UserError(
                f"{path} has resume format {version}, and this release reads up "
                f"to {RESUME_FORMAT}. Upgrade stas-suite, or give another cache= to train anew."
            )
        self._was_supervised = bool(checkpoint.get("supervised"))
        if self._trainer is None or self._trainer.state.fn == "fit":
            self.history = checkpoint.get("history", [])

    # Validation, test and prediction

    def outputs(self, documents: Sequence[Document]) -> list[Any]:
        """What `forward` gives for each document. Override it to work on a whole batch."""
        return [self(document) for document in documents]

    def count_candidates(self, scores: np.ndarray) -> int:
        """How many of a document's first sentences may be chosen."""
        return len(scores)

    def select_sentences(self, document: Document, scores: np.ndarray) -> Selection:
        """An article's best three candidates."""
        blocking = self.hparams.get("blocking", True)
        selector = Selector([document], [len(scores)], blocking=blocking, decimals=None)
        return selector.select(scores[None])

    def validation_loss(self, batch: Any) -> Tensor | None:
        """The `val/loss` of a batch, or None. Override it if `training_step` keeps state."""
        if not self.automatic_optimization or not hasattr(self.training_step, "is_weighted"):
            return None
        self._in_step = "val"
        try:
            wants_index = len(inspect.signature(self.training_step).parameters) > 1
            return loss_of(self.training_step(batch, *[0] * wants_index))
        finally:
            self._in_step = None

    def validation_step(self, batch: DocumentBatch, *_: Any) -> None:
        outcomes = self.outcomes(batch)
        loss = None if batch.held_out is None else self.validation_loss(batch.held_out)
        if not batch.is_filler:
            more = {} if loss is None else {"loss": float(loss)}
            self._tally.add(batch.rows, batch, outcomes, **more)

    def test_step(self, batch: DocumentBatch, *_: Any) -> None:
        if not getattr(batch, "is_filler", False):
            outcomes = self.outcomes(batch)
            self._tally.add(batch.rows, batch, outcomes)

    def predict_step(self, batch: DocumentBatch, *_: Any) -> list[Summary]:
        pairs = zip(self.outcomes(batch), batch, strict=True)
        genre = "fiction" if batch.stories else "news"
        supervised = self.learned_from_summaries
        return Summaries(each.summary(document, genre, supervised) for each, document in pairs)

    def outcomes(self, batch: DocumentBatch) -> list[Outcome]:
        data = data_of(self.trainer)
        if data is None or not isinstance(batch, DocumentBatch):
            raise self._no_data()
        seed_all(derived_seed(data.task.seed, _EVALUATION, batch.rows.start))
        blind = self._evaluated = DocumentBatch(replace(each, references=()) for each in batch)
        blind.inputs = batch.inputs
        try:
            outputs = list(self.outputs(blind))
        finally:
            self._evaluated = None
        if len(outputs) != len(batch):
            raise UserError(
                f"{self._class_name}.outputs returned {len(outputs)} items for {len(batch)} "
                "documents. Return one for each."
            )
        return [self._outcome(output, batch, i, data) for i, output in enumerate(outputs)]

    def _outcome(
        self, output: Any, batch: DocumentBatch, i: int, data: SummarizationDataModule
    ) -> Outcome:
        scores = read_output(output, batch[i], self._class_name)
        if isinstance(scores, list):
            return Outcome(generated=scores)
        scores = scores[: self.count_candidates(scores)]
        if batch.stories and isinstance(data, FictionDataModule):
            constants = Constants(seed=data.task.seed, word_limit=data.word_limit)
            chosen = select("greedy", scores - scores.min(initial=0), batch.stories[i], constants)
            return Outcome(scores.tolist(), chosen.picks, chosen.tied)
        selection = self.select_sentences(batch[i], scores)
        picks = [pick for pick in selection.picks[0].tolist() if pick >= 0]
        return Outcome(scores.tolist(), picks, float(selection.tied[0]))
