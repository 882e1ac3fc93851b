"""Lightning's Trainer, set up for the devices at hand and made to fail visibly."""

import logging
import os
import signal
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.environments import (
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import SIGTERMException

from lightning_modules.devices import Devices
from lightning_modules.resume import AtomicCheckpointIO
from stas_core import RunError, UserError

_PATIENCE = timedelta(hours=2)  # for the slowest device to finish its share of a split
_HARMLESS = (
    ".*does not have many workers",
    ".*available but not used",
    ".*predict returned None",
    ".*Total length of .* across ranks is zero",
    ".*`srun` command is available",
    ".*resuming from a checkpoint that ended before the epoch ended",
    ".*LeafSpec",
)


class _DieOnSigterm(Callback):
    """Lightning's handler exits with status 0, and under DDP it can hang."""

    def on_train_start(self, *_: Any) -> None:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def on_predict_start(self, *_: Any) -> None:
        self.on_train_start()


@contextmanager
def running_trainer(
    devices: Devices,
    precision: str,
    callbacks: Sequence[Callback] = (),
    memory_remedy: str = "Free some",
    **options: Any,
) -> Iterator[Trainer]:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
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
    with warnings.catch_warnings():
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
            callbacks=[_DieOnSigterm(), *callbacks],
            use_distributed_sampler=False,  # it would repeat documents to even out the devices
            enable_progress_bar=False,
            enable_model_summary=False,
            logger=options.pop("logger", False),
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
