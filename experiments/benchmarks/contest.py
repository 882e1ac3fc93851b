"""Timing each contender in a fresh process, and the table that compares them."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from reports.page import Grid
from stas_core import UserError
from stas_core.console import notice


@dataclass
class Timing:
    name: str
    seconds: float | None = None
    peak_bytes: int | None = None
    note: str = ""


@dataclass
class Comparison:
    """Each time is also shown as a multiple of the first contender's."""

    title: str
    timings: list[Timing]
    notes: list[str] = field(default_factory=list)

    def as_text(self) -> str:
        unit, rows = self.timings[0].seconds, []
        for each in self.timings:
            cells = ["unavailable", "", ""]
            if each.seconds and each.peak_bytes and unit:
                cells = [
                    f"{each.seconds:.2f}",
                    f"{each.seconds / unit:.2f}×",
                    f"{each.peak_bytes / 1e6:,.0f}",
                ]
            rows.append([each.name, *cells])
        grid = Grid(self.title, ["Contender", "Seconds", "Relative time", "Peak MB"], rows)
        own = [f"{each.name}: {each.note}" for each in self.timings if each.note]
        return "\n".join([grid.as_text(), *own, *self.notes])


class Stopwatch:
    """Adds up the time spent in `running` blocks, so that set-up can be left out."""

    def __init__(self) -> None:
        self.seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - start


class PeerMissing(UserError):
    """A peer that is not installed. Its row says so, and the others still run."""


def contend(
    name: str, work: Callable[..., Any], *arguments: Any, start: str = "spawn"
) -> tuple[Timing, Any]:
    """Call `work(stopwatch, *arguments)` in a fresh process, with nothing memoised."""
    notice(f"Measuring {name}")
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
        try:
            seconds, peak, result = pool.submit(_measured, work, arguments).result()
        except PeerMissing as error:
            return Timing(name, note=str(error)), None
    return Timing(name, seconds, peak), result


def take_turns(
    rounds: int, work: Callable[..., Any], contenders: dict[str, tuple[Any, ...]]
) -> list[tuple[Timing, Any]]:
    """Each contender's fastest round. Turns spread a shared machine's slow spells over them all."""
    each_round = [
        [contend(name, work, *arguments) for name, arguments in contenders.items()]
        for _ in range(rounds)
    ]
    return [min(own, key=lambda run: run[0].seconds or 0) for own in zip(*each_round, strict=True)]


def _measured(work: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[float, int, Any]:
    stopwatch = Stopwatch()
    result = work(stopwatch, *arguments)
    return stopwatch.seconds, _peak_bytes(), result


def _peak_bytes() -> int:
    """Of this process, or of a program that it ran if that was larger."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    if (status := Path("/proc/self/status")).exists():  # on Linux ru_maxrss includes the parent's
        own = int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
