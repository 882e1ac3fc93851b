"""What one command knows of W&B: the experiment that it is working on, and any failure so far."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from experiments._config.settings import Settings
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

    def finish(self, experiment: str) -> None:
        self.unfinished = [name for name in self.unfinished if name != experiment]

    def recorder(self, settings: Settings) -> Recorder:
        own = settings.wandb
        to = Destination(settings.output_folder, own.mode, own.project, own.entity, own.timeout)
        return Recorder(to, self.health)

    def record(self, settings: Settings, runs: Callable[[], Sequence[Run]]) -> None:
        recorder = self.recorder(settings)
        if recorder.mode != "disabled":
            with recorder.guard(is_servers_fault=False):
                recorder.record(runs())


_current: ContextVar[Session] = ContextVar("the command's W&B session")


def current_session() -> Session:
    return _current.get(None) or Session()


@contextmanager
def tracking(experiments: Sequence[str], fallback: Mode | None = None) -> Iterator[Session]:
    """`experiments` are in the order that they will run."""
    session = Session(list(experiments), Health(fallback))
    token = _current.set(session)
    try:
        yield session
    finally:
        _current.reset(token)
