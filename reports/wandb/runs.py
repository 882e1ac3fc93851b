"""A W&B run as plain values, and where it goes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from reports.experiment import Record

Mode = Literal["offline", "online", "disabled"]
STEP, TRIAL = "trainer/global_step", "trial/number"
AXES = {"train/*": STEP, "validation/*": STEP, "trial/*": TRIAL}


@dataclass(frozen=True)
class Destination:
    folder: Path  # W&B makes its own, `wandb`, inside
    mode: Mode
    project: str
    entity: str | None
    timeout: int  # seconds


@dataclass(frozen=True)
class Artifact:
    name: str
    type: str
    files: Sequence[Path] = ()
    values: Record = field(default_factory=dict)  # by file name, to be written as JSON


@dataclass(frozen=True)
class Content:
    history: Sequence[Record] = ()
    summary: Record = field(default_factory=dict)
    tables: Mapping[str, Sequence[Record]] = field(default_factory=dict)
    images: Sequence[Path] = ()
    artifact: Artifact | None = None

    @property
    def artifact_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.artifact.files) if self.artifact else 0


@dataclass(frozen=True)
class Run:
    """Runs with one `subject` in several groups are copies of the first."""

    name: str
    job_type: str
    group: str
    tags: Sequence[str]
    notes: str
    subject: Any  # JSON values that change whenever the content would
    config: Callable[[], Record]  # these two are called only if the run is not yet logged
    content: Callable[[], Content] = Content
    is_for_each_group: bool = True
