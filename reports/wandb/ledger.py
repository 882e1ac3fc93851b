"""Which runs an output folder has logged: a small file for each, in `wandb/logged`."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from reports.wandb.client import OpenRun, is_synced
from reports.wandb.runs import Destination, Run
from stas_core.files import fingerprint, read_json, write_json

_FORMAT = 1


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
                if line["format"] == _FORMAT:
                    folder = self._runs / line["folder"]
                    found.append(Logged(line["group"], folder, line["uploaded"], line["bytes"]))
            except (ValueError, KeyError, TypeError):
                continue
        return found

    def add(self, run: Run, opened: OpenRun, *, is_uploaded: bool) -> None:
        line = {"format": _FORMAT, "name": run.name, "group": run.group}
        line |= {"folder": opened.folder.name, "bytes": opened.artifact_bytes}
        path = self._folder / f"{self._subject(run)}.{run.group}.json"
        write_json(path, line | {"uploaded": is_uploaded})

    def _subject(self, run: Run) -> str:
        return fingerprint([self._project, run.job_type, run.subject])
