"""Checkpoints for resuming.

The contract: wherever a training is killed, on the same hardware it resumes to the weights of an
unbroken run. Batches and dropout depend only on the update's number, so no random state is saved.
"""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from lightning_modules.recorded import RecordedTraining
from lightning_modules.resume_files import resume_path, resume_points
from lightning_modules.updates import AfterUpdate
from stas_core import RunError
from stas_core.files import atomic_file

_KEPT = 2  # so that one damaged file does not cost the whole training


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
    def __init__(self, folder: Path, every: int) -> None:
        self.folder, self.every = folder, every

    def after_update(self, trainer: Trainer, module: RecordedTraining) -> None:
        step = trainer.global_step
        if step == trainer.max_steps or step % self.every == 0:
            check_weights(module, step)
        if step < trainer.max_steps and step % self.every == 0:
            trainer.save_checkpoint(resume_path(self.folder, step), weights_only=False)
            if trainer.is_global_zero:
                for old in list(resume_points(self.folder).values())[_KEPT:]:
                    old.unlink()

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        # The resumed loader begins at this update, so Lightning must count its batches from 0.
        counters = checkpoint["loops"]["fit_loop"]["epoch_loop.batch_progress"]
        for span in ("current", "total"):
            counters[span] = dict.fromkeys(counters[span], 0)


def check_weights(module: RecordedTraining, step: int) -> None:
    if not all(parameter.isfinite().all() for parameter in module.parameters()):
        raise RunError(
            f"the weights are not finite after step {step}. They were not saved, and the last "
            f"checkpoint is intact. If it happens again, train anew with {module.lower_rates}."
        )
