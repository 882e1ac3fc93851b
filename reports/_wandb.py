"""Logging to W&B through Lightning's logger. A failure there never stops a run."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pytorch_lightning.loggers import Logger, WandbLogger
from pytorch_lightning.utilities import rank_zero_only

from evaluation._rouge import METRICS
from stas_core._console import notice
from stas_core._files import user_path

Record = Mapping[str, Any]
_SAMPLE_NOTE = "Bundled, model-written sample: it shows the pipeline, not the paper."


class GuardedRun(Logger):
    """One W&B run, opened by the first process when it first has something to say."""

    def __init__(self, config: Record, name: str, job_type: str, group: str) -> None:
        super().__init__()
        self._config, self._name, self._job_type, self._group = config, name, job_type, group
        self._logger: WandbLogger | None = None
        self.is_off = config["wandb.mode"] == "disabled"

    @property
    def name(self) -> str:
        return self._name

    @property
    def version(self) -> str:
        return self._group

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The run opens with its whole configuration."""

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self._attempt(lambda logger: logger.log_metrics(metrics, step))

    def log_table(self, key: str, records: Sequence[Record]) -> None:
        columns = list(dict.fromkeys(column for record in records for column in record))
        cells = [[record.get(column) for column in columns] for record in records]
        self._attempt(lambda logger: logger.log_table(key, columns, cells))

    def finish(self, exit_code: int) -> None:
        """WandbLogger never finishes a run, and would add the next one's values to it."""
        if self._logger is not None:
            self._attempt(lambda logger: logger.experiment.finish(exit_code))

    @rank_zero_only
    def _attempt(self, action: Callable[[WandbLogger], object]) -> None:
        if self.is_off:
            return
        try:
            self._logger = self._logger or self._open()
            action(self._logger)
        except Exception as error:
            self.is_off = True
            notice(f"W&B is not recording '{self._name}': {error} The run goes on without it.")

    def _open(self) -> WandbLogger:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        config, mode = self._config, self._config["wandb.mode"]
        if mode == "online" and not wandb.login(prompt=False, verify=False):
            notice("W&B has no key, so this is logged offline. Run `wandb login` and `wandb sync`.")
            mode = "offline"
        folder = user_path(config["output"])
        folder.mkdir(parents=True, exist_ok=True)
        tags = [config["profile"], config["dataset"], f"seed-{config['seed']}"]
        run = wandb.init(
            name=self._name,
            dir=folder,
            project=config["wandb.project"],
            entity=config["wandb.entity"],
            mode=mode,
            reinit="finish_previous",
            group=self._group,  # each stretch of a resumed training is a run of its own
            job_type=self._job_type,
            tags=tags + ["bundled-sample"] * config["data.bundled"],
            notes=_SAMPLE_NOTE if config["data.bundled"] else None,
            config=dict(config),
            settings=wandb.Settings(silent=True, console="off", save_code=False),
        )
        run.define_metric("*", step_metric="trainer/global_step")
        return WandbLogger(experiment=run, save_dir=folder)


@contextmanager
def wandb_run(config: Record, name: str, job_type: str, group: str) -> Iterator[GuardedRun]:
    """`config` is the flat settings."""
    run, exit_code = GuardedRun(config, name, job_type, group), 1
    try:
        yield run
        exit_code = 0
    finally:
        run.finish(exit_code)


def log_results(config: Record, results: Record, trials: Sequence[Record]) -> bool:
    """Log a table's trials and results, and say whether that worked."""
    name = results["experiment"]
    measured = [row for row in results["rows"] if row["status"] == "measured"]
    with wandb_run(config, f"{name} {results['profile']}", "results", name) as run:
        for trial in trials:
            curve = f"sweep/{trial['dataset']}/{trial['row']}/seed-{trial['seed']}"
            run.log_metrics({curve: trial["value"]}, trial["number"])
        if trials:
            run.log_table(
                "trials", [{**t, "iterations": str(t.get("iterations", ""))} for t in trials]
            )
        if measured:
            run.log_table("results", list(map(_flat_row, measured)))
        for row in measured:
            place = f"{row['dataset']}/{row['split']}/{row['id']}"
            run.log_metrics({f"{place}/{metric}": row[metric] for metric in METRICS})
    return not run.is_off


def _flat_row(row: Record) -> Record:
    flat = {key: row[key] for key in ("id", "dataset", "split", "documents", "tied")}
    for metric in METRICS:
        flat[metric] = row[metric]
        flat[f"{metric}_low"], flat[f"{metric}_high"] = row["interval"][metric]
        flat[f"{metric}_published"] = (row["published"] or {}).get(metric)
    return flat
