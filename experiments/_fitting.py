"""One resumable training under Lightning, logged as one W&B run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pytorch_lightning import Callback, LightningDataModule, LightningModule

from datamodules._schedule import Schedule
from experiments._launch import resolve_devices
from experiments._settings import Settings
from lightning_modules._devices import running_trainer
from lightning_modules._resume_files import resume_points
from lightning_modules._updates import UpdateBar
from reports._wandb import wandb_run
from stas_core._console import notice


@contextmanager
def fitted(
    settings: Settings,
    module: LightningModule,
    datamodule: LightningDataModule,
    schedule: Schedule,
    callbacks: Sequence[Callback],
    folder: Path,
    *,
    title: str,
    group: str,
    section: str,
) -> Iterator[bool]:
    """Trains, then yields whether this process saves the result. The run stays open meanwhile.

    `section` is that of the settings which holds this training's micro_batch_size.
    """
    devices, points = resolve_devices(settings), resume_points(folder)
    done = max(points, default=0)
    with (
        wandb_run(settings.flat(), f"train {title}", "train", group) as logger,
        running_trainer(
            devices,
            settings.trainer.precision,
            [UpdateBar(f"Training {title}"), *callbacks],
            memory_remedy=f"Lower {section}.micro_batch_size, which starts a new training",
            logger=logger,
            max_steps=schedule.updates,
            max_epochs=1,
            accumulate_grad_batches=schedule.accumulation(devices.count),
            deterministic=settings.trainer.deterministic,
            log_every_n_steps=1,
            default_root_dir=folder,
        ) as trainer,
    ):
        if done and trainer.is_global_zero:
            notice(f"Resuming {title} after step {done:,}.")
        trainer.fit(module, datamodule=datamodule, ckpt_path=points.get(done), weights_only=True)
        yield trainer.is_global_zero
