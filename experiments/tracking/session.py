"""What one command knows of W&B: the experiment that it is working on, and any failure so far."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from experiments.config.settings import Settings
from experiments.runner.column import Column
from experiments.tracking.runs import live_run, table_runs
from experiments.training.base import Training
from experiments.training.launch import watcher
from reports.stored import Experiment
from reports.wandb.recorder import Health, Recorder
from reports.wandb.runs import Destination, Mode, Run


@dataclass
class Session:
    """A model is trained when first needed, so it belongs to the first unfinished experiment."""

    unfinished: list[str] = field(default_factory=list)
    health: Health = field(default_factory=Health)

    @property
    def experiment(self) -> str:
        return next(iter(self.unfinished), "train")

    def recorder(self, settings: Settings) -> Recorder:
        own = settings.wandb
        to = Destination(settings.output_folder, own.mode, own.project, own.entity, own.timeout)
        return Recorder(to, self.health)

    def record(self, settings: Settings, runs: Callable[[], Sequence[Run]]) -> None:
        recorder = self.recorder(settings)
        if recorder.mode != "disabled":
            with recorder.guard(is_servers_fault=False):
                recorder.record(runs())

    def record_table(self, experiment: Experiment, columns: Sequence[Column]) -> None:
        self.record(columns[0].pipeline.settings, lambda: table_runs(experiment, columns))
        self.unfinished.remove(experiment.results["experiment"])

    @property
    def state(self) -> dict[str, Any]:
        return {"experiment": self.experiment, "fallback": self.health.fallback}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        self.health.fallback = state["fallback"]

    @contextmanager
    def logger(self, training: Training, module: Any, steps_done: int) -> Iterator[Any]:
        from experiments.tracking.live import LiveLogger  # which loads Lightning

        run = live_run(training, training.caveats(module), self.experiment, steps_done)
        logger = LiveLogger(self.recorder(training.settings), run, module, steps_done)
        is_whole = False
        try:
            yield logger
            is_whole = True
        finally:
            logger.close(is_whole=is_whole)


@contextmanager
def tracking(experiments: Sequence[str], fallback: Mode | None = None) -> Iterator[Session]:
    """`experiments` are in the order that they will run."""
    session = Session(list(experiments), Health(fallback))
    token = watcher.set(session)
    try:
        yield session
    finally:
        watcher.reset(token)
