"""One device's process under DDP. `_networks.launch` starts it, with the path of a job."""

import os
import platform
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from experiments._command import exit_status
from stas_core.files import read_json, write_json


def _work(path: Path) -> None:
    job = read_json(path)
    if job["parent"]["host"] == platform.node():  # other nodes end when this one does
        threading.Thread(target=_end_with, args=[job["parent"]["id"]], daemon=True).start()

    from experiments._config.overrides import apply
    from experiments._config.settings import Settings
    from experiments._data import Data, find_corpus
    from experiments._networks.launch import FALLBACK, perform
    from experiments._networks.models import training_splits
    from experiments._tracking.session import tracking
    from stas_core.store import Store

    settings, arguments = apply(Settings, job["settings"]), job["arguments"]
    is_stas = job["stage"] == "train"
    splits = training_splits(settings) if is_stas else [arguments.get("split", "train")]
    data = Data(settings, find_corpus(settings, splits), Store(settings.cache_folder))
    with tracking([job["wandb"]["experiment"]], job["wandb"]["fallback"]) as session:
        perform(job["stage"], settings, data, path.parent, arguments)
    if session.health.fallback != job["wandb"]["fallback"]:
        write_json(path.with_name(FALLBACK), session.health.fallback)


def _end_with(parent_id: int) -> None:
    """A killed parent's lock is free, so nothing may go on writing where it was working."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(exit_status(lambda: _work(Path(sys.argv[1]))))
