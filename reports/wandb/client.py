"""Every call that logs through W&B's client. Any of them may raise."""

import json
import os
import re
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from reports.stored import Record
from reports.wandb.runs import AXES, Artifact, Content, Destination, Run

_SLOWEST_UPLOAD = 500_000  # bytes a second that an artifact is given
_SYNCED = "*.wandb.synced"
_GAVE_UP = re.compile('"msg":"(?:filestream: fatal error|sender: failed to log artifact): ([^"]*)')
_PRIVATE = {
    "console": "off",
    "save_code": False,
    "disable_code": True,
    "disable_git": True,
    "label_disable": True,
    "sagemaker_disable": True,
    "x_disable_meta": True,  # which holds the command line, and so any database's password
    "x_save_requirements": False,
}


class NoKeyError(Exception):
    pass


class UploadError(Exception):
    """An online run is whole on the disk, and not on the server."""


def load(timeout: int) -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_HTTP_TIMEOUT", str(timeout))
    import wandb

    wandb.setup(wandb.Settings(silent=True))
    return wandb


def connect(timeout: int) -> None:
    """Check that there is a key and that the server takes it. Nothing prompts."""
    if not load(timeout).login(prompt=False, verify=True):
        raise NoKeyError("no key was found, or W&B's own settings say offline")


def upload_seconds(artifact_bytes: int) -> float:
    return artifact_bytes / _SLOWEST_UPLOAD


def sync(folders: Sequence[Path], to: Destination, seconds: float) -> list[str]:
    """`wandb sync`, which marks the folder of each run that it has uploaded. Returns its errors."""
    command = [sys.executable, "-m", "wandb", "sync", "--include-online"]
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [*command, *(str(folder.resolve()) for folder in folders)],
                cwd=to.folder,
                env=child_environment() | {"WANDB_SILENT": "false"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=seconds,
                check=False,
            )
        output.seek(0)
        errors = [line.partition("ERROR")[2].strip() for line in output if "ERROR" in line]
    if any("fatal error" in error.lower() for error in errors):  # it marks such runs all the same
        for mark in (mark for folder in folders for mark in folder.glob(_SYNCED)):
            mark.unlink()
    return errors


def child_environment() -> dict[str, str]:
    """A child starts its own W&B service, as it may run on another machine or be killed."""
    return {name: value for name, value in os.environ.items() if name != "WANDB_SERVICE"}


def cause_of(error: Exception) -> str:
    """In one line, without the client's advice on settings that are not ours."""
    text = " ".join(str(error).split()).partition(" Consider increasing")[0]
    text = re.sub("Failed to execute API request: .*in time", "no answer in time", text)
    return text.rstrip(".") or type(error).__name__


def is_synced(folder: Path) -> bool:
    return any(folder.glob(_SYNCED))


class OpenRun:
    def __init__(
        self, run: Run, to: Destination, *, is_copy: bool, is_live: bool, artifact_bytes: int = 0
    ) -> None:
        """Only a live run, which lasts as long as its training, samples the devices' load."""
        self._wandb = wandb = load(to.timeout)
        self._run = wandb.init(
            id=uuid.uuid4().hex[:12],  # or a WANDB_RUN_ID would make all our runs one
            name=run.name,
            dir=to.folder,
            project=to.project,
            entity=to.entity,
            mode=to.mode,
            reinit="create_new",
            group=run.group,
            job_type=run.job_type,
            tags=[*run.tags, "copy"] if is_copy else run.tags,
            notes=run.notes or None,
            config={**run.config(), "copy": is_copy},
            settings=wandb.Settings(
                silent=True,
                init_timeout=to.timeout,
                finish_timeout=to.timeout + upload_seconds(artifact_bytes),
                finish_timeout_raises=True,
                x_disable_stats=not is_live,
                x_disable_machine_info=not is_live,
                **_PRIVATE,
            ),
        )
        self.folder = Path(self._run.dir).parent
        self.is_online, self.artifact_bytes = to.mode == "online", artifact_bytes
        for metrics, axis in AXES.items():
            self._run.define_metric(metrics, step_metric=axis)

    def log(self, values: Record) -> None:
        self._run.log(dict(values))

    def write(self, content: Content) -> None:
        for values in content.history:
            self.log(values)
        media = {key: self._table(rows) for key, rows in content.tables.items() if rows}
        media |= {f"figures/{path.stem}": self._wandb.Image(path) for path in content.images}
        if last := {**content.summary, **media}:
            self.log(last)  # a run's summary is the last value of each key
        if content.artifact:
            self._run.log_artifact(self._artifact(content.artifact))

    def finish(self, exit_code: int = 0) -> None:
        try:
            self._run.finish(exit_code)
        except TimeoutError as error:
            raise UploadError("a run's upload did not end in time") from error
        # The client raises nothing when the server refuses a run's data. Only its log tells.
        log = Path(self._run.settings.log_internal)
        text = log.read_text(errors="replace") if self.is_online and log.exists() else ""
        if refusal := _GAVE_UP.search(text):
            raise UploadError(refusal[1].partition("{")[0].rstrip(": "))

    def _table(self, rows: Sequence[Record]) -> Any:
        columns = list(dict.fromkeys(column for row in rows for column in row))
        return self._wandb.Table(columns, [[row.get(each) for each in columns] for row in rows])

    def _artifact(self, wanted: Artifact) -> Any:
        artifact = self._wandb.Artifact(wanted.name, wanted.type)
        for path in wanted.files:
            artifact.add_file(str(path), skip_cache=True)  # staged, so a later run may replace it
        for name, value in wanted.values.items():
            with artifact.new_file(name, "w", encoding="utf-8") as file:
                json.dump(value, file, indent=1, ensure_ascii=False)
        return artifact
