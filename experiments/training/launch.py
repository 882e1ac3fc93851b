"""Where a network's work runs: here on one device, or in a process for each of several.

Lightning's DDP runs the whole command again for each device, so it gets a command of its own.
"""

import os
import platform
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from datamodules.text import stanza
from experiments.config.settings import Settings
from reports.wandb.client import child_environment
from stas_core import RunError, UserError
from stas_core.files import read_json, write_json

if TYPE_CHECKING:
    from pytorch_lightning.loggers import Logger

    from lightning_modules.devices import Devices

Size = Literal["small", "large"]  # of a network: a large one needs every core or GPU
HANDED_BACK = ".wandb.json"  # which a worker leaves beside its job if its watcher's state changed


class Watcher(Protocol):
    """What logs a command's trainings. Its `state` goes to each worker, and comes back."""

    state: dict[str, Any]

    def logger(
        self, training: Any, module: Any, steps_done: int
    ) -> "AbstractContextManager[Logger]": ...


watcher: ContextVar[Watcher | None] = ContextVar("the command's watcher", default=None)


def resolve_devices(settings: Settings) -> "Devices":
    from lightning_modules.devices import Devices

    trainer = settings.trainer
    launched = trainer.launcher is not None
    return Devices.resolve(trainer.accelerator, trainer.devices, trainer.num_nodes, launched)


def give_stanza_its_device(settings: Settings) -> None:
    stanza.device.set(lambda: resolve_devices(settings).accelerator)  # asked only if stanza runs


def threads_for(network: Size | None) -> AbstractContextManager[None]:
    """A small network always takes one thread, so it computes the same in a worker as alone."""
    from lightning_modules.threads import one_thread

    return one_thread() if network == "small" else nullcontext()


def run_on_devices(
    work: Callable[..., None],
    data: Any,
    splits: Sequence[str],
    folder: Path,
    devices: "Devices | None" = None,
    **arguments: Any,
) -> None:
    """Call `work(data, folder, **arguments)` in every device's process.

    `work` is a function of a module, `data` the `Articles` whose `splits` it reads, and `arguments`
    JSON values. It writes into `folder`, whose lock the caller holds.
    """
    settings, own = data.settings, watcher.get()
    devices = devices or resolve_devices(settings)
    if devices.count == 1 and not devices.launched:
        return work(data, folder, **arguments)
    job = folder / "job.json"
    (folder / HANDED_BACK).unlink(missing_ok=True)
    write_json(
        job,
        {
            "work": [work.__module__, work.__name__],
            "settings": settings.flat() | {"trainer.accelerator": devices.accelerator},
            "splits": list(splits),
            "supervised": data.supervised,
            "arguments": arguments,
            "watcher": own and own.state,
            "parent": {"host": platform.node(), "id": os.getpid()},
        },
    )
    launcher = shlex.split(settings.trainer.launcher or "")
    command = [*launcher, sys.executable, "-m", "experiments.worker", str(job.resolve())]
    # Unless Slurm stops them, the other ranks wait hours for one that has failed.
    environment = {"SLURM_KILL_BAD_EXIT": "1"} | child_environment()
    try:
        status = subprocess.run(command, stdout=2, env=environment, check=False).returncode
    except (FileNotFoundError, PermissionError):
        raise UserError(f"cannot run '{command[0]}'. Check trainer.launcher.") from None
    finally:
        job.unlink()
        if own and (left := folder / HANDED_BACK).exists():
            own.state = read_json(left)
            left.unlink()
    if status != 0:
        raise RunError(
            f"the processes for '{work.__name__}' stopped with status {status}. Their error "
            "message, if they printed one, is above. Run the same command to go on from the last "
            "saved point."
        )
