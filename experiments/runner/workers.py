"""Starting a run's workers, here or as a Slurm array, and waiting for each table's jobs."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from experiments.config.settings import Settings
from experiments.runner.board import Board
from experiments.runner.jobs import Crew, Job
from experiments.runner.slurm import slurm_array
from experiments.training.launch import watcher
from reports.wandb.client import child_environment
from stas_core import RunError
from stas_core.console import forget_notices, notice, notice_once, status_lines
from stas_core.cores import default_cores

Check = Callable[[], None]  # raises if the workers cannot finish
# A worker is deaf to Ctrl-C, so that only the command answers it. Windows has few signals.
STOP = getattr(signal, "SIGUSR1", signal.SIGTERM)
_KILLED = -9
_GRACE = 5  # seconds for a worker to close its W&B run


@contextmanager
def working_on(
    jobs: Sequence[Job], crew: Crew, settings: Settings
) -> Iterator[Callable[[str], None]]:
    """Yields a way to wait for a table's jobs. Meanwhile the workers go on to the next table's."""
    if not crew.workers:
        yield lambda table: None
        return
    with ExitStack() as stack:
        if crew.on_slurm:
            (shared := settings.cache_folder.resolve() / "slurm").mkdir(parents=True, exist_ok=True)
            folder = tempfile.mkdtemp(dir=shared, prefix=time.strftime("%Y%m%d-%H%M%S-"))
        else:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="stas-jobs-"))
        board = Board(Path(folder), is_remote=crew.on_slurm)
        stack.callback(forget_notices)
        board.post(jobs, has_networks=crew.has_networks)
        start = partial(slurm_array, settings.slurm) if crew.on_slurm else _processes
        yield partial(_wait, board, jobs, stack.enter_context(start(board, crew)))


def _wait(board: Board, jobs: Sequence[Job], check: Check, table: str) -> None:
    own = {number for number, job in enumerate(jobs) if job.table == table}
    with status_lines() as show:
        while True:
            done, failed = board.numbers("done"), board.numbers("failed")
            for message in board.new_notices():
                notice_once(message)
            if session := watcher.get():
                board.fallback = session.state["fallback"]
                session.state = {"fallback": board.fallback}
            if own <= done:
                return
            if failed and min(failed) <= max(own):
                raise board.failure(min(failed))
            try:
                check()
            except RunError:
                if (done, failed) == (board.numbers("done"), board.numbers("failed")):
                    raise
            total = f"{table}: {len(own & done)} of {len(own)} jobs done"
            total += f" ({len(done)} of {len(jobs)} in all)" if len(own) < len(jobs) else ""
            show([total, *(" | ".join(filter(None, a)) for a in board.activities().values())])
            time.sleep(board.pause)


@contextmanager
def _processes(board: Board, crew: Crew) -> Iterator[Check]:
    processes: list[subprocess.Popen[bytes]] = []

    def check() -> None:
        statuses = [process.poll() for process in processes]
        for number, status in enumerate(statuses):
            if status:
                raise RunError(_how_it_ended(status, board.activities().get(number)))
        if None not in statuses:
            raise RunError("the workers ended with jobs left. Run the same command to go on.")

    each = f", which share {crew.gpus} GPU{'s' * (crew.gpus > 1)}" if crew.gpus else ""
    notice(f"Starting {crew.workers} workers{each}. jobs=N sets their number.")
    cores = max(crew.workers, default_cores())
    try:
        for number in range(crew.workers):
            arguments = map(str, [board.folder, number, cores, os.getpid()])
            command = [sys.executable, "-P", "-m", "experiments.worker", *arguments]
            environment = worker_environment(number, crew.gpus)
            with _holding_ctrl_c():
                processes.append(
                    subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=2, env=environment)
                )
        yield check
    finally:
        _stop(processes)


def worker_environment(number: int, gpus: int) -> dict[str, str]:
    """It finds the same code as the command, and sees one of the command's GPUs."""
    environment = child_environment()
    environment["PYTHONPATH"] = os.pathsep.join(path or str(Path.cwd()) for path in sys.path)
    if gpus:
        visible = environment.get("CUDA_VISIBLE_DEVICES")
        names = visible.split(",") if visible else list(map(str, range(gpus)))
        environment["CUDA_VISIBLE_DEVICES"] = names[number % gpus].strip()
    return environment


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A process that is started meanwhile never gets the signal. This one gets it afterwards."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _stop(processes: Sequence["subprocess.Popen[bytes]"]) -> None:
    deadline = time.monotonic() + _GRACE
    try:
        for process in processes:
            process.send_signal(STOP)
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.0, deadline - time.monotonic()))
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _how_it_ended(status: int, activity: Sequence[str] | None) -> str:
    who = f"the worker for the row {activity[0]}" if activity else "a worker"
    if status == _KILLED:
        how = "was killed, perhaps for lack of memory. Lower jobs=, or free some memory"
    else:
        how = f"stopped with status {status}. Its error message, if it printed one, is above"
    return f"{who} {how}. Finished stages are kept: run the same command to go on."
