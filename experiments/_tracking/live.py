"""Lightning's logger for one stretch of a training. Only the first process logs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from experiments._tracking.session import current_session
from experiments._tracking.trainings import Training
from lightning_modules.base import SummarizerModule
from reports.stored import Record
from reports.wandb.client import OpenRun
from reports.wandb.runs import STEP, replayed


class _LiveLogger(Logger):
    """Lightning's WandbLogger would let a failure of W&B stop the training."""

    def __init__(self, training: Training, module: SummarizerModule, steps_done: int) -> None:
        super().__init__()
        session = current_session()
        self._run = training.live_run(session.experiment, steps_done)
        self._recorder, self._module = session.recorder(training.settings), module
        self._steps_done, self._has_begun = steps_done, False
        self._opened: OpenRun | None = None

    @property
    def name(self) -> str:
        return self._run.name

    @property
    def version(self) -> str:
        return self._run.subject

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The run opens with its whole configuration."""

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        history: list[Record] = [{STEP: step, **metrics}]
        if not self._has_begun:  # with the earlier steps, so that the last stretch is whole
            self._has_begun, self._opened = True, self._recorder.open(self._run)
            history = [*replayed(self._module.history[: self._steps_done]), *history]
        if self._opened and not self._recorder.log(self._opened, history):
            self._opened = None

    def close(self, *, is_whole: bool) -> None:
        if self._opened:
            self._recorder.close(self._run, self._opened, is_whole=is_whole)


@contextmanager
def live_logger(training: Training, module: SummarizerModule, steps_done: int) -> Iterator[Logger]:
    logger, is_whole = _LiveLogger(training, module, steps_done), False
    try:
        yield logger
        is_whole = True
    finally:
        logger.close(is_whole=is_whole)
