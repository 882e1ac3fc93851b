"""The table of what each stage will cost."""

import gc
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from experiments._costs.stas_probe import Cost, Probe
from experiments._data import Data
from reports.page import Grid
from stas_core.console import notice, progress

_UNITS = {"days": 86_400, "h": 3_600, "min": 60}


def estimate(
    data: Data, stages: Sequence[tuple[str, Callable[[Probe], Cost] | None]]
) -> tuple[Grid, list[str]]:
    """The table and its notes. A stage with no way to cost it is cached."""
    notice("Timing a few articles on this machine, for an estimate.")
    with tempfile.TemporaryDirectory() as folder:
        probe = Probe(data, Path(folder))
        probing = progress(stages, "Probing", leave=False)
        costs = [cost(probe) if cost else None for _, cost in probing]
    gc.collect()
    torch.cuda.empty_cache()  # the workers need the memory that the probe took
    pending = [cost for cost in costs if cost]
    size = sum(cost.size for cost in pending) + max(cost.passing_size for cost in pending)
    rows = [
        [label, "to do", _duration(cost.seconds), _bytes(cost.size + cost.passing_size)]
        if cost
        else [label, "cached", "", ""]
        for (label, _), cost in zip(stages, costs, strict=True)
    ]
    rows.append(["Total", "", _duration(sum(cost.seconds for cost in pending)), _bytes(size)])
    devices = probe.devices
    title = f"Estimate for {devices.count} × {devices.accelerator}, from a short probe"
    root = data.store.root.resolve()
    free = shutil.disk_usage(next(path for path in [root, *root.parents] if path.exists())).free
    notes = [
        "A training's disk includes its resume points, which go when it ends. "
        f"{_bytes(free)} is free for {data.store.root}."
    ]
    if size > free:
        notes.append("WARNING: that is too little. Free some space, or set cache=PATH.")
    if devices.count > 1:
        notes.append("One device was timed, and the others are assumed to add their whole speed.")
    return Grid(title, ["Stage", "State", "Time", "Disk"], rows, text_columns=2), notes


def _duration(seconds: float) -> str:
    for unit, length in _UNITS.items():
        if seconds >= 2 * length:
            decimals = 1 if seconds < 10 * length else 0
            return f"{seconds / length:,.{decimals}f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "<1 s"


def _bytes(size: float) -> str:
    if size >= 1e9:
        return f"{size / 1e9:,.1f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else "<1 MB"
