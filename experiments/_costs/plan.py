"""The stages that a command needs, which of them are cached, and what the others will cost."""

from collections.abc import Iterable, Sequence

from datamodules.corpora.corpus import Split
from experiments._costs.stage import Stage
from experiments._costs.stas_stages import documents_stage, model_stages
from experiments._data import SAMPLE_WARNING, Data
from experiments._networks.models import TrainedModel, training_splits
from experiments._pipeline import Pipeline
from experiments._row_source import Unavailable
from experiments._systems.base import System
from experiments._systems.tuning import Tuning
from experiments._tables import Row
from reports.page import Grid
from reports.scale import DATASETS
from stas_core.console import notice, printable


class Plan:
    def __init__(self, data: Data, splits: Sequence[Split], stages: Iterable[Stage] = ()) -> None:
        self._data, self._splits = data, splits
        self._stages: dict[object, Stage] = {}  # by result, so shared work counts once
        self._notes: list[str] = []
        self._add(documents_stage(data, split) for split in splits)
        self._add(stages)

    @property
    def is_empty(self) -> bool:
        return not self._stages

    @classmethod
    def of_model(cls, data: Data, model: TrainedModel) -> "Plan":
        return cls(data, training_splits(model.settings), model_stages(data, model))

    @classmethod
    def of_system(cls, pipeline: Pipeline, system: System) -> "Plan":
        return cls(pipeline.data, pipeline.splits, system.stages(["validation"]))

    @classmethod
    def of_rows(cls, pipeline: Pipeline) -> "Plan":
        plan = cls(pipeline.data, pipeline.splits)
        for row in pipeline.rows:
            systems = pipeline.systems(row)
            if isinstance(systems, Unavailable):
                plan._notes.append(f"{row.label} is unavailable. {systems.reason}")
                continue
            plan._add(stage for system in systems for stage in system.stages(pipeline.reported))
            plan._add([_scores_stage(row, systems, pipeline.reported)])
        return plan

    def announce(self, dry_run: bool) -> bool:
        """Show the estimate if it was asked for or the work is long. Returns whether to go on."""
        if dry_run:
            print(self._estimate())
            return False
        if any(stage.is_long and not stage.is_cached for stage in self._stages.values()):
            notice(f"{self._estimate()}\nStarting. Ctrl-C stops, and the same command resumes.\n")
        for split in self._splits:  # a fault in any file is found before the long work
            self._data.documents(split)
        return True

    def _add(self, stages: Iterable[Stage]) -> None:
        for stage in stages:
            self._stages.setdefault(stage.key, stage)

    def _estimate(self) -> str:
        stages = list(self._stages.values())
        notes = [SAMPLE_WARNING] if self._data.corpus.is_sample else []
        notes += dict.fromkeys(self._notes)
        if all(stage.is_cached for stage in stages):
            rows = [[stage.label, "cached"] for stage in stages]
            grid = Grid("Every stage is cached", ["Stage", "State"], rows, text_columns=2)
        else:
            from experiments._costs.estimate import estimate

            grid, more = estimate(
                self._data, [(s.label, None if s.is_cached else s.cost) for s in stages]
            )
            notes += more
        corpus = getattr(self._data.corpus, "name", DATASETS[self._data.settings.dataset])
        return "\n".join([f"{corpus}: {grid.as_text()}", *map(printable, notes)])


def _scores_stage(row: Row, systems: Sequence[System], reported: Sequence[Split]) -> Stage:
    is_cached = all(system.is_scored(split) for system in systems for split in reported)
    tuned = [system for system in systems if isinstance(system, Tuning) and system.search.space]
    trials = sum(max(each.settings.sweep.trials, len(each.search.grid)) for each in tuned)
    label = f"{'Tune and score' if tuned else 'Score'} {row.id}"
    return Stage(label, label, is_cached, lambda p: p.scores(trials, len(systems), reported))
