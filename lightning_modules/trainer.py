"""The Trainer that our own runner uses: its resume points, its logging and its progress bar.

Wherever a training is killed, on the same hardware it resumes to the weights of an unbroken run.
Batches and dropout depend only on the update's number, so no random state is saved.
"""

import logging
import math
import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import (
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import SIGTERMException

from lightning_modules.devices import Devices
from lightning_modules.resume_files import resume_path, resume_points
from stas_core import RunError, UserError
from stas_core.console import progress
from stas_core.errors import Diverged
from stas_core.files import atomic_file

_KEPT = 2  # so that one damaged file does not cost the whole training
_PATIENCE = timedelta(hours=2)  # for the slowest device to finish its share of a split
_HARMLESS = (
    ".*does not have many workers",
    ".*available but not used",
    ".*predict returned None",
    ".*Total length of .* across ranks is zero",
    ".*`srun` command is available",
    ".*LeafSpec",
)


class AfterUpdate(Callback):
    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if (batch_idx + 1) % trainer.accumulate_grad_batches == 0:
            self.after_update(trainer, pl_module)

    def after_update(self, trainer: Trainer, module: Any) -> None:
        raise NotImplementedError


class UpdateBar(AfterUpdate):
    """Lightning's own bar counts micro-batches, and writes to standard output."""

    def __init__(self, description: str) -> None:
        self.description = description

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar = progress(
            None,
            self.description,
            total=trainer.max_steps,
            initial=trainer.global_step,
            unit="step",
            disable=not trainer.is_global_zero,
        )

    def after_update(self, trainer: Trainer, module: Any) -> None:
        if (loss := module.history[-1].get("train/loss")) is not None:
            self._bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
        self._bar.update()

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.close()

    def on_exception(self, *_: Any) -> None:
        if hasattr(self, "_bar"):  # left open, it would push later bars and messages aside
            self._bar.close()


class _LogHistory(AfterUpdate):
    """Gives a logger each update's history, unrounded, with updates counted from 1."""

    def __init__(self, logger: Logger) -> None:
        self._logger = logger
        self._sent: set[str] = set()  # of this update's values

    def on_before_optimizer_step(self, trainer: Trainer, module: Any, optimizer: Any) -> None:
        if module.automatic_optimization:  # at once, as a later callback may fail
            self._send(module.history)

    def after_update(self, trainer: Trainer, module: Any) -> None:
        self._send(module.history)  # what other callbacks have recorded since
        self._sent.clear()

    def _send(self, history: list[dict[str, float]]) -> None:
        if new := {name: value for name, value in history[-1].items() if name not in self._sent}:
            self._sent |= new.keys()
            self._logger.log_metrics(new, len(history))


class AtomicCheckpointIO(TorchCheckpointIO):
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        with atomic_file(Path(path)) as file:
            try:
                torch.save(checkpoint, file)
            except RuntimeError as error:  # torch buries a full disk under its own complaint
                cause = error.__context__
                raise cause if isinstance(cause, OSError) else error from None


class ResumePoints(AfterUpdate, Checkpoint):
    def __init__(
        self, folder: Path, every: int | None, length: int | None = None, minutes: float = math.inf
    ) -> None:
        """One is left after `every` steps, and after `minutes` without one.

        A Trainer that stops short of the training's `length` also leaves one where it stops.
        """
        self.folder, self.every, self.length, self.minutes = folder, every, length, minutes

    def on_train_start(self, *_: Any) -> None:
        self._last = time.monotonic()

    def after_update(self, trainer: Trainer, module: Any) -> None:
        step = trainer.global_step
        # Every device must save at the same step, so the first one's clock decides.
        is_time = trainer.strategy.broadcast(time.monotonic() - self._last >= 60 * self.minutes)
        if not (is_time or step == trainer.max_steps or (self.every and step % self.every == 0)):
            return
        check_weights(module, step)
        if step < (self.length or trainer.max_steps):
            trainer.save_checkpoint(resume_path(self.folder, step), weights_only=False)
            if trainer.is_global_zero:
                for old in list(resume_points(self.folder).values())[_KEPT:]:
                    old.unlink()
        self._last = time.monotonic()


def check_weights(module: Any, step: int) -> None:
    if not all(parameter.isfinite().all() for parameter in module.parameters()):
        raise Diverged(
            f"the weights are not finite after step {step}. They were not saved, and the last "
            f"checkpoint is intact. If it happens again, train anew with {module.lower_rates}."
        )


class _DieOnSigterm(Callback):
    """Lightning's handler exits with status 0, and under DDP it can hang."""

    def on_train_start(self, *_: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def on_predict_start(self, *_: Any) -> None:
        self.on_train_start()


@contextmanager
def _quiet_for_now() -> Iterator[None]:
    """Silence Lightning, and afterwards undo that and the flags that a Trainer sets in torch."""
    with ExitStack() as undo:
        undo.callback(torch.set_deterministic_debug_mode, torch.get_deterministic_debug_mode())
        undo.callback(setattr, torch.backends.cudnn, "benchmark", torch.backends.cudnn.benchmark)
        for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield


@contextmanager
def running_trainer(
    devices: Devices,
    precision: str,
    callbacks: Sequence[Callback] = (),
    memory_remedy: str = "Free some",
    logger: Logger | Literal[False] | None = None,
    **options: Any,
) -> Iterator[Trainer]:
    """A training's length is `max_steps`, or else the module's own."""
    if "max_epochs" in options:
        raise TypeError("give max_steps: an epoch is only one pass over the sample")
    plugins: list[Any] = [AtomicCheckpointIO()]
    if not devices.launched:
        plugins.append(LightningEnvironment())  # even inside a Slurm job
    elif "SLURM_PROCID" in os.environ and not TorchElasticEnvironment.detect():
        # Lightning's own detection says no inside salloc, where each task would then work alone.
        if (tasks := os.environ.get("SLURM_NTASKS")) != str(devices.count):
            raise UserError(
                f"Slurm started {tasks} tasks for {devices.count} devices. Make --nodes and "
                "--ntasks-per-node equal trainer.num_nodes and trainer.devices."
            )
        plugins.append(SLURMEnvironment(auto_requeue=False))  # a requeued job resumes by itself
    with warnings.catch_warnings(), _quiet_for_now():
        for message in _HARMLESS:
            warnings.filterwarnings("ignore", message)
        trainer = Trainer(
            accelerator=devices.accelerator,
            devices=devices.per_node,
            num_nodes=devices.nodes,
            strategy=DDPStrategy(timeout=_PATIENCE, gradient_as_bucket_view=True)
            if devices.count > 1
            else "auto",
            precision=devices.precision(precision),  # type: ignore[arg-type]
            plugins=plugins,
            callbacks=[_DieOnSigterm(), *callbacks, *([_LogHistory(logger)] if logger else [])],
            use_distributed_sampler=False,  # it would repeat documents to even out the devices
            enable_progress_bar=False,
            enable_model_summary=False,
            logger=False,
            enable_checkpointing=any(isinstance(each, Checkpoint) for each in callbacks),
            **options,
        )
        try:
            yield trainer
        except SIGTERMException:
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit as error:
            if isinstance(error.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise
        except torch.OutOfMemoryError:
            raise RunError(
                f"the device ran out of memory. {memory_remedy}, or use a larger device."
            ) from None
