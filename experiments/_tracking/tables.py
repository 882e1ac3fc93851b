"""Logging a table that has just been written."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from experiments._column import Column
from experiments._figures import Record
from experiments._results import trials_of
from experiments._settings import Settings
from stas_core._files import fingerprint, write_text


def track(settings: Settings, results: Record, columns: Sequence[Column], folder: Path) -> None:
    if settings.wandb.mode == "disabled":
        return
    logged = fingerprint([results["experiment"], results["rows"], asdict(settings.wandb)])
    marker = settings.output_folder / "wandb" / "logged" / logged
    if marker.exists():
        return
    from reports._wandb import log_results

    if log_results(settings.flat(), results, trials_of(columns)):
        write_text(marker, "")
