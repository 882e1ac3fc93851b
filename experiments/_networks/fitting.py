"""One resumable training under Lightning, logged to W&B as it goes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pytorch_lightning import Callback, LightningDataModule

from experiments._networks.launch import resolve_devices
from experiments._tracking.live import live_logger
from experiments._tracking.trainings import Training
from lightning_modules.base import SummarizerModule
from lightning_modules.resume_files import resume_points
from lightning_modules.trainer import UpdateBar, running_trainer
from stas_core.console import notice


@contextmanager
def fitted(
    training: Training,
    module: SummarizerModule,
    datamodule: LightningDataModule,
    steps: int,
    callbacks: Sequence[Callback],
    folder: Path,
    *,
    title: str,
    section: str,
) -> Iterator[bool]:
    """Trains, then yields whether this process saves the result. The run stays open meanwhile.

    `section` is that of the settings which holds this training's micro_batch_size.
    """
    settings = training.settings
    devices, points = resolve_devices(settings), resume_points(folder)
    done = max(points, default=0)
    with (
        live_logger(training, module, done) as logger,
        running_trainer(
            devices,
            settings.trainer.precision,
            [UpdateBar(f"Training {title}"), *callbacks],
            memory_remedy=f"Lower {section}.micro_batch_size, which starts a new training",
            logger=logger,
            max_steps=steps,
            limit_val_batches=0,
            deterministic=settings.trainer.deterministic,
            default_root_dir=folder,
        ) as trainer,
    ):
        if done and trainer.is_global_zero:
            notice(f"Resuming {title} after step {done:,}.")
        trainer.fit(module, datamodule=datamodule, ckpt_path=points.get(done), weights_only=True)
        yield trainer.is_global_zero
