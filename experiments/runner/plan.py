"""The stages that a command needs, which of them are cached, and what the others will cost."""

import gc
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from datamodules.corpora.corpus import Split
from experiments.config.table import Row
from experiments.methods.base import System
from experiments.methods.tuning import Tuning
from experiments.runner.jobs import Crew
from experiments.runner.pipeline import Pipeline, Unavailable
from experiments.training.costs import Cost, Probe, Stage, documents_stage
from experiments.training.data import SAMPLE_WARNING, Articles, Data, Stories
from experiments.training.launch import threads_for
from reports.conditions import DATASETS
from reports.page import Grid
from stas_core import UserError
from stas_core.console import notice, printable, progress

_SEED = re.compile(r", seed -?\d+")
_UNITS = {"days": 86_400, "h": 3_600, "min": 60}


class Plan:
    def __init__(self, data: Data, splits: Sequence[Split], stages: Iterable[Stage] = ()) -> None:
        self._data, self._splits = data, splits
        self._stages: dict[object, Stage] = {}  # by result, so shared work counts once
        self._notes: list[str] = []
        self._crew: Callable[[], Crew] = Crew
        self._listed: dict[str, bool] = {}  # work on stories that has no estimate: is it cached?
        if isinstance(data, Stories):
            self._listed = {f"Tag {s} stories": data.entry(s).is_ready() for s in splits}
        else:
            self._add(documents_stage(data, split) for split in splits)
        self._add(stages)

    @classmethod
    def of_rows(cls, pipeline: Pipeline) -> "Plan":
        plan = cls(pipeline.data, pipeline.splits)
        for row in pipeline.rows:
            systems = pipeline.systems(row)
            if isinstance(systems, Unavailable):
                plan._notes.append(f"{row.label} is unavailable. {systems.reason}")
                continue
            plan._add(stage for system in systems for stage in system.stages(pipeline.reported))
            scores = _scores_stage(row, systems, pipeline.reported)
            if pipeline.genre == "fiction":
                plan._listed[f"Score {row.id}"] = scores.is_cached
            else:
                plan._add([scores])
        return plan

    def announce(self, dry_run: bool, crew: Callable[[], Crew] | None = None) -> bool:
        """Show the estimate if it was asked for or the work is long. Returns whether to go on.

        `crew` says who will do the work, for a command that has jobs to share out.
        """
        data, self._crew = self._data, crew or Crew
        on_slurm = data.settings.slurm.tasks is not None
        if on_slurm and crew is None:
            raise UserError(
                "slurm.tasks distributes a table's rows for the `run` command, but this command "
                "has one job. Leave slurm.tasks out, and submit the command itself with sbatch."
            )
        if dry_run:
            print(self._for_stories(data) if isinstance(data, Stories) else self._estimate())
            return False
        if isinstance(data, Stories):  # a probe needs their sentences
            for split in self._splits:
                data.file(split)
        is_long = any(stage.is_long and not stage.is_cached for stage in self._stages.values())
        if is_long and not on_slurm:  # a login node is no place to time a network
            notice(f"{self._estimate()}\nStarting. Ctrl-C stops, and the same command resumes.\n")
        if isinstance(data, Articles):  # a fault in any file is found before the long work
            for split in self._splits:
                data.documents(split)
        return True

    def _add(self, stages: Iterable[Stage]) -> None:
        for stage in stages:
            self._stages.setdefault(stage.key, stage)

    def _for_stories(self, data: Stories) -> str:
        rows = [[label, "cached" if done else "to do"] for label, done in self._listed.items()]
        grid = Grid(f"Fiction: {data.corpus.name}", ["Stage", "State"], rows, text_columns=2)
        if not self._stages:
            return grid.as_text()
        if all(data.entry(split).is_ready() for split in self._splits):
            return f"{grid.as_text()}\n{self._estimate()}"
        later = (
            "The cost of the neural models can be estimated only after the stories are tagged. A "
            "run with rows=random tags them."
        )
        return f"{grid.as_text()}\n{later}"

    def _estimate(self) -> str:
        data, stages = self._data.articles, list(self._stages.values())
        notes = [SAMPLE_WARNING] if data.corpus.is_sample else []
        notes += dict.fromkeys(self._notes)
        if all(stage.is_cached for stage in stages):
            rows = [[label, "cached"] for label, _ in _by_label(stages, [None] * len(stages))]
            grid = Grid("Every stage is cached", ["Stage", "State"], rows, text_columns=2)
        else:
            grid, more = _probed(data, stages, self._crew())
            notes += more
        corpus = getattr(data.corpus, "name", DATASETS[data.settings.dataset])
        return "\n".join([f"{corpus}: {grid.as_text()}", *map(printable, notes)])


def _scores_stage(row: Row, systems: Sequence[System], reported: Sequence[Split]) -> Stage:
    is_cached = all(system.is_scored(split) for system in systems for split in reported)
    tuned = [system for system in systems if isinstance(system, Tuning) and system.search.space]
    trials = sum(max(each.settings.sweep.trials, len(each.search.grid)) for each in tuned)
    label = f"{'Tune and score' if tuned else 'Score'} {row.id}"
    return Stage(
        (label, row.place), label, is_cached, lambda p: p.scores(trials, len(systems), reported)
    )


def _probed(data: Articles, stages: Sequence[Stage], crew: Crew) -> tuple[Grid, list[str]]:
    """The table of what each stage will cost, and its notes."""
    import torch

    notice("Timing a few articles on this machine, for an estimate.")
    with tempfile.TemporaryDirectory() as folder:
        probe = Probe(data, Path(folder), crew.workers)
        costs = [_cost(stage, probe) for stage in progress(stages, "Probing", leave=False)]
    gc.collect()
    torch.cuda.empty_cache()  # the workers need the memory that the probe took
    pending, at_once = [cost for cost in costs if cost], max(1, crew.workers)
    passing = sorted(cost.passing_size for cost in pending)[-at_once:]
    size = sum(cost.size for cost in pending) + sum(passing)
    rows = [
        [label, "to do", _duration(cost.seconds), _bytes(cost.size + cost.passing_size)]
        if cost
        else [label, "cached", "", ""]
        for label, cost in _by_label(stages, costs)
    ]
    seconds, devices = sum(cost.seconds for cost in pending), probe.devices
    rows.append(["Total", "", _duration(seconds), _bytes(size)])
    if at_once > 1:
        # One training or ranking cannot be divided. Embedding and a row's seeds can.
        whole = (
            c.seconds for s, c in zip(stages, costs, strict=True) if c and _SEED.search(s.label)
        )
        shared = max(seconds / at_once, max(whole, default=0))
        rows.append([f"Shared among {at_once} workers", "", _duration(shared), ""])
    each = "each worker on " if crew.workers else ""
    title = f"Estimate for {each}{devices.count} × {devices.accelerator}, from a short probe"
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
    if crew.on_slurm:
        notes.append(
            "This machine was timed, and not Slurm's nodes. Time in the queue is left out."
        )
    return Grid(title, ["Stage", "State", "Time", "Disk"], rows, text_columns=2), notes


def _cost(stage: Stage, probe: Probe) -> Cost | None:
    with threads_for(stage.network):
        return None if stage.is_cached else stage.cost(probe)


def _by_label(
    stages: Sequence[Stage], costs: Sequence[Cost | None]
) -> Iterator[tuple[str, Cost | None]]:
    """Stages that differ only in their seed make one line, with the cost of them all."""
    groups: dict[object, list[tuple[str, Cost | None]]] = {}
    for place, (stage, cost) in enumerate(zip(stages, costs, strict=True)):
        key = (_SEED.sub("", stage.label), cost is None) if _SEED.search(stage.label) else place
        groups.setdefault(key, []).append((stage.label, cost))
    for group in groups.values():
        label, own = group[0][0], [cost for _, cost in group if cost]
        if (seeds := len({name for name, _ in group})) > 1:
            label = _SEED.sub(f", {seeds} seeds", label)
        seconds, size = sum(cost.seconds for cost in own), sum(cost.size for cost in own)
        yield label, Cost(seconds, size, own[0].passing_size) if own else None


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
