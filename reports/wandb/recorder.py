"""Logging each run once, whatever W&B does: online falls back to offline, and that to nothing."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from reports.stored import Record
from reports.wandb import client
from reports.wandb.client import OpenRun, is_synced
from reports.wandb.runs import Destination, Mode, Run
from stas_core.console import notice
from stas_core.files import fingerprint, read_json, write_json

_SECONDS_TO_SYNC_A_RUN = 5
_LEDGER_FORMAT = 1


@dataclass
class Health:
    """What one command has learned of W&B, so that it waits and complains only once."""

    fallback: Mode | None = None
    is_connected: bool = False


@dataclass(frozen=True)
class Logged:
    group: str
    folder: Path
    was_uploaded: bool  # as it was logged
    artifact_bytes: int

    @property
    def is_uploaded(self) -> bool:
        return self.was_uploaded or is_synced(self.folder)

    @property
    def is_waiting(self) -> bool:
        return not self.is_uploaded and self.folder.is_dir()


class Ledger:
    """Which runs an output folder has logged: a small file for each, in `wandb/logged`."""

    def __init__(self, to: Destination) -> None:
        self._runs, self._project = to.folder / "wandb", [to.entity, to.project]
        self._folder = self._runs / "logged"

    def lock(self) -> FileLock:
        """Several workers of one study all end by logging it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self._folder / "lock")

    def of(self, run: Run) -> list[Logged]:
        """This run's subject, in any group. A damaged file counts as none."""
        found = []
        for path in sorted(self._folder.glob(f"{self._subject(run)}.*.json")):
            try:
                line = read_json(path)
                if line["format"] == _LEDGER_FORMAT:
                    folder = self._runs / line["folder"]
                    found.append(Logged(line["group"], folder, line["uploaded"], line["bytes"]))
            except (ValueError, KeyError, TypeError):
                continue
        return found

    def add(self, run: Run, opened: OpenRun, *, is_uploaded: bool) -> None:
        line = {"format": _LEDGER_FORMAT, "name": run.name, "group": run.group}
        line |= {"folder": opened.folder.name, "bytes": opened.artifact_bytes}
        path = self._folder / f"{self._subject(run)}.{run.group}.json"
        write_json(path, line | {"uploaded": is_uploaded})

    def _subject(self, run: Run) -> str:
        return fingerprint([self._project, run.job_type, run.subject])


class Recorder:
    def __init__(self, asked: Destination, health: Health) -> None:
        self._asked, self._health, self._ledger = asked, health, Ledger(asked)

    @property
    def mode(self) -> Mode:
        is_asked = self._asked.mode == "disabled"
        return "disabled" if is_asked else self._health.fallback or self._asked.mode

    def record(self, runs: Sequence[Run]) -> None:
        """Those that are not yet logged. Online, those that wait on the disk are synced."""
        if self.mode == "online":
            with self.guard():
                self._sync([each for run in runs for each in self._ledger.of(run)])
        for run in runs:
            while self.mode != "disabled":  # each failure lowers the mode
                with self.guard():
                    self._record(run)
                    break

    def open(self, run: Run) -> OpenRun | None:
        """A run to log to as its training goes."""
        while self.mode != "disabled":
            with self.guard():
                return self._open(run, is_live=True)
        return None

    def log(self, opened: OpenRun, history: Sequence[Record]) -> bool:
        """Returns whether the run is still open."""
        with self.guard(), self._dropping_on_failure(opened, Exception):
            for values in history:
                opened.log(values)
            return True
        return False

    def close(self, run: Run, opened: OpenRun, *, is_whole: bool) -> None:
        with self.guard():
            if is_whole:
                self._finish(run, opened)
            else:
                opened.finish(1)

    @contextmanager
    def guard(self, *, is_servers_fault: bool = True) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._fall_back(error, is_servers_fault and self.mode == "online")

    def _record(self, run: Run) -> None:
        if self._is_logged(run):
            return
        with self._ledger.lock():
            if self._is_logged(run):
                return
            if self._own(run):
                notice(
                    f"The offline folder of '{run.name}' is gone, so the run is being logged to "
                    "W&B again."
                )
            content = run.content()
            opened = self._open(run, is_live=False, artifact_bytes=content.artifact_bytes)
            with self._dropping_on_failure(opened, BaseException):
                opened.write(content)
            self._finish(run, opened)

    def _own(self, run: Run) -> list[Logged]:
        logged = self._ledger.of(run)
        return [each for each in logged if each.group == run.group or not run.is_for_each_group]

    def _is_logged(self, run: Run) -> bool:
        return any(map(self._counts, self._own(run)))

    def _counts(self, logged: Logged) -> bool:
        return self.mode != "online" or logged.is_uploaded or logged.is_waiting

    def _open(self, run: Run, *, is_live: bool, artifact_bytes: int = 0) -> OpenRun:
        self._ledger.lock()  # fails where W&B would quietly take a temporary folder
        self._connect()
        others = (each for each in self._ledger.of(run) if each.group != run.group)
        is_copy, to = any(map(self._counts, others)), replace(self._asked, mode=self.mode)
        return OpenRun(run, to, is_copy=is_copy, is_live=is_live, artifact_bytes=artifact_bytes)

    def _finish(self, run: Run, opened: OpenRun) -> None:
        try:
            with self._dropping_on_failure(opened, Exception):
                opened.finish()
        except client.UploadError:
            if opened.is_online:  # a later sync uploads the rest
                self._ledger.add(run, opened, is_uploaded=False)
            raise
        self._ledger.add(run, opened, is_uploaded=opened.is_online)

    def _connect(self) -> None:
        if self.mode == "online" and not self._health.is_connected:
            client.connect(self._asked.timeout)
            self._health.is_connected = True

    def _sync(self, logged: Sequence[Logged]) -> None:
        waiting = {each.folder: each for each in logged if each.is_waiting}
        if not waiting:
            return
        self._connect()
        notice(f"Syncing to W&B what was logged offline: {len(waiting)} of this command's runs.")
        seconds = self._asked.timeout + sum(
            _SECONDS_TO_SYNC_A_RUN + client.upload_seconds(each.artifact_bytes)
            for each in waiting.values()
        )
        errors = client.sync(list(waiting), self._asked, seconds)
        if left := sum(each.is_waiting for each in waiting.values()):
            raise ConnectionError(f"`wandb sync` did not upload {left} of them")
        if errors:  # such as a staged file that is gone, which no later sync would mend
            notice(f"`wandb sync` left out a table or an artifact: {errors[0]}")

    @contextmanager
    def _dropping_on_failure(self, opened: OpenRun, kind: type[BaseException]) -> Iterator[None]:
        """Half a run is logged again later, and must not be synced beside the whole one."""
        try:
            yield
        except kind:
            with suppress(Exception):
                opened.finish(1)
            if not opened.is_online:
                shutil.rmtree(opened.folder, ignore_errors=True)
            raise

    def _fall_back(self, error: Exception, to_offline: bool) -> None:
        cause = client.cause_of(error)
        if to_offline:
            login = "`wandb login`, and then " if isinstance(error, client.NoKeyError) else ""
            notice(
                f"W&B is logged offline from here on: {cause}. To upload it, run {login}this "
                "command again."
            )
        else:
            notice(
                f"W&B is not recording: {cause}. The run goes on without it, and the same "
                "command logs what is missing."
            )
        self._health.fallback = "offline" if to_offline else "disabled"
