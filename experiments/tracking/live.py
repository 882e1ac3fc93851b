"""Lightning's logger for one stretch of a training. Only the first process logs."""

from collections.abc import Mapping
from typing import Any

from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from reports.stored import Record
from reports.wandb.client import OpenRun
from reports.wandb.recorder import Recorder
from reports.wandb.runs import STEP, Run, replayed


class LiveLogger(Logger):
    """Lightning's WandbLogger would let a failure of W&B stop the training."""

    def __init__(self, recorder: Recorder, run: Run, module: Any, steps_done: int) -> None:
        super().__init__()
        self._recorder, self._run, self._module = recorder, run, module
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
