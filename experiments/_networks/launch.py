"""Where a network's work runs: here on one device, or in a process for each of several.

Lightning's DDP runs the whole command again for each device, so it gets a command of its own.
"""

import os
import platform
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from experiments._config.settings import Settings
from experiments._data import Data
from experiments._tracking.session import current_session
from lightning_modules.trainer import Devices
from reports.wandb.client import child_environment
from stas_core import RunError, UserError
from stas_core.files import read_json, write_json

Stage = Literal["train", "evidence", "encoder", "similarity"]
FALLBACK = ".wandb.json"  # which a worker leaves beside its job if W&B failed


def resolve_devices(settings: Settings) -> Devices:
    trainer = settings.trainer
    launched = trainer.launcher is not None
    return Devices.resolve(trainer.accelerator, trainer.devices, trainer.num_nodes, launched)


def run_on_devices(
    stage: Stage, settings: Settings, data: Data, folder: Path, **arguments: Any
) -> None:
    """`arguments` are JSON values. The stage writes into `folder`, whose lock the caller holds."""
    devices = resolve_devices(settings)
    if devices.count == 1 and not devices.launched:
        return perform(stage, settings, data, folder, arguments)
    job, session = folder / "job.json", current_session()
    (folder / FALLBACK).unlink(missing_ok=True)
    write_json(
        job,
        {
            "stage": stage,
            "settings": settings.flat(),
            "arguments": arguments,
            "wandb": {"experiment": session.experiment, "fallback": session.health.fallback},
            "parent": {"host": platform.node(), "id": os.getpid()},
        },
    )
    launcher = shlex.split(settings.trainer.launcher or "")
    command = [*launcher, sys.executable, "-m", "experiments._worker", str(job.resolve())]
    try:
        status = subprocess.run(command, stdout=2, env=child_environment(), check=False).returncode
    except (FileNotFoundError, PermissionError):
        raise UserError(f"cannot run '{command[0]}'. Check trainer.launcher.") from None
    finally:
        job.unlink()
        if (left := folder / FALLBACK).exists():
            session.health.fallback = read_json(left)
            left.unlink()
    if status != 0:
        raise RunError(
            f"the processes for '{stage}' stopped with status {status}, for a cause given above if "
            "they had time to give one. Run the same command to go on from the last saved point."
        )


def perform(
    stage: Stage, settings: Settings, data: Data, folder: Path, arguments: dict[str, Any]
) -> None:
    from experiments._networks.encoder_work import train_encoder, write_similarities
    from experiments._networks.reading import write_evidence
    from experiments._networks.training import train

    work: dict[Stage, Callable[..., None]] = {
        "train": train,
        "evidence": write_evidence,
        "encoder": train_encoder,
        "similarity": write_similarities,
    }
    work[stage](settings, data, folder, **arguments)
