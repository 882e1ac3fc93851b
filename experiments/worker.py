"""One device's process under DDP. `training.launch` starts it, with the path of a job."""

import os
import platform
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from experiments.command import exit_status
from stas_core.files import read_json, write_json


def _work(path: Path) -> None:
    job = read_json(path)
    if job["parent"]["host"] == platform.node():  # other nodes end when this one does
        threading.Thread(target=_end_with, args=[job["parent"]["id"]], daemon=True).start()

    from experiments.config.settings import Settings
    from experiments.config.values import build
    from experiments.tracking.session import tracking
    from experiments.training.data import Articles, find_corpus
    from experiments.training.launch import HANDED_BACK
    from stas_core.store import Store

    settings, state = build(Settings, job["settings"]), job["watcher"]
    data = Articles(settings, find_corpus(settings, job["splits"]), Store(settings.cache_folder))
    data = data.for_row(settings, supervised=job["supervised"])
    work = getattr(import_module(job["work"][0]), job["work"][1])
    if state is None:
        work(data, path.parent, **job["arguments"])
        return
    with tracking([state["experiment"]], state["fallback"]) as session:
        work(data, path.parent, **job["arguments"])
    if session.state != state:
        write_json(path.with_name(HANDED_BACK), session.state)


def _end_with(parent_id: int) -> None:
    """A killed parent's lock is free, so nothing may go on writing where it was working."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(exit_status(lambda: _work(Path(sys.argv[1]))))
