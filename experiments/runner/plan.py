"""The stages that a command needs, which of them are cached, and what the others will cost."""

import gc
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from datamodules.corpora.corpus import Split
from experiments.config.table import Row
from experiments.methods.base import System
from experiments.methods.tuning import Tuning
from experiments.runner.pipeline import Pipeline, Unavailable
from experiments.training.costs import Probe, Stage, documents_stage
from experiments.training.data import SAMPLE_WARNING, Articles, Data, Stories
from reports.page import Grid
from reports.scale import DATASETS
from stas_core.console import notice, printable, progress

_UNITS = {"days": 86_400, "h": 3_600, "min": 60}


class Plan:
    def __init__(self, data: Data, splits: Sequence[Split], stages: Iterable[Stage] = ()) -> None:
        self._data, self._splits = data, splits
        self._stages: dict[object, Stage] = {}  # by result, so shared work counts once
        self._notes: list[str] = []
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

    def announce(self, dry_run: bool) -> bool:
        """Show the estimate if it was asked for or the work is long. Returns whether to go on."""
        data = self._data
        if dry_run:
            print(self._for_stories(data) if isinstance(data, Stories) else self._estimate())
            return False
        if isinstance(data, Stories):  # a probe needs their sentences
            for split in self._splits:
                data.file(split)
        if any(stage.is_long and not stage.is_cached for stage in self._stages.values()):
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
        later = "The networks' cost is estimated once the stories are tagged, as by rows=random."
        return f"{grid.as_text()}\n{later}"

    def _estimate(self) -> str:
        data, stages = self._data.articles, list(self._stages.values())
        notes = [SAMPLE_WARNING] if data.corpus.is_sample else []
        notes += dict.fromkeys(self._notes)
        if all(stage.is_cached for stage in stages):
            rows = [[stage.label, "cached"] for stage in stages]
            grid = Grid("Every stage is cached", ["Stage", "State"], rows, text_columns=2)
        else:
            grid, more = _probed(data, stages)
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


def _probed(data: Articles, stages: Sequence[Stage]) -> tuple[Grid, list[str]]:
    """The table of what each stage will cost, and its notes."""
    import torch

    notice("Timing a few articles on this machine, for an estimate.")
    with tempfile.TemporaryDirectory() as folder:
        probe = Probe(data, Path(folder))
        probing = progress(stages, "Probing", leave=False)
        costs = [None if stage.is_cached else stage.cost(probe) for stage in probing]
    gc.collect()
    torch.cuda.empty_cache()  # the workers need the memory that the probe took
    pending = [cost for cost in costs if cost]
    size = sum(cost.size for cost in pending) + max(cost.passing_size for cost in pending)
    rows = [
        [stage.label, "to do", _duration(cost.seconds), _bytes(cost.size + cost.passing_size)]
        if cost
        else [stage.label, "cached", "", ""]
        for stage, cost in zip(stages, costs, strict=True)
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
