"""One network's training: cached, resumable, logged, and on one device or many."""

import math
import shutil
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datamodules.corpora.corpus import Split
from experiments.training.costs import Stage
from experiments.training.data import Articles
from experiments.training.launch import Size, resolve_devices, run_on_devices, threads_for, watcher
from lightning_modules.resume_files import discard_all, discard_damaged, resume_points
from stas_core import RunError
from stas_core.console import notice
from stas_core.files import atomic_file, read_json, write_json
from stas_core.store import Entry

if TYPE_CHECKING:
    from lightning_modules.devices import Devices

WEIGHTS, CARD, HISTORY = "model.safetensors", "card.json", "history.json"
RUNGS = (0.25, 0.5)  # the shares of a training after which a sweep may prune it
_HANDED_ON = ".resume"  # in an early entry. The dot keeps it out of the manifest


class Training(ABC):
    """Trained when first needed, and then shared by every row and table that describes it.

    With a `share`, it stops early, and is cached apart. A later rung goes on from there.
    """

    kind: str  # of network
    file = WEIGHTS
    section = "trainer"  # of the settings, which holds its micro_batch_size

    def __init__(self, data: Articles, share: float | None = None) -> None:
        self.data, self.settings, self.share = data, data.settings, share

    @property
    @abstractmethod
    def variant(self) -> str:
        """Its name, less the seed."""

    @property
    @abstractmethod
    def length(self) -> int:
        """The updates of the whole training."""

    @abstractmethod
    def whole_entry(self) -> Entry: ...

    @abstractmethod
    def open_inputs(self) -> None:
        """Once, before the devices' processes start."""

    @abstractmethod
    def set_up(self) -> tuple[Any, Any]:
        """The LightningModule, as it stands before training, and its DataModule."""

    @abstractmethod
    def save(self, module: Any, folder: Path) -> None:
        """Write the weights, and last the card."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """What results.json says of it. Asking trains it if need be."""

    @abstractmethod
    def caveats(self, module: Any) -> dict[str, Any]:
        """Those of the facts that say how far it is from the published system, before it ends."""

    @abstractmethod
    def stages(self) -> list[Stage]: ...

    def arguments(self) -> dict[str, Any]:
        """The constructor's, besides the data and the share, as JSON values."""
        return {}

    def callbacks(self, module: Any, folder: Path) -> list[Any]:
        return []

    def blamed(self) -> AbstractContextManager[Any]:
        """Around code that may be a user's own."""
        return nullcontext()

    @property
    def size(self) -> Size:
        """A user's network may be of any size."""
        return "large"

    @property
    def precision(self) -> str:
        return self.settings.trainer.precision

    @property
    def splits(self) -> list[Split]:
        return ["train"]

    @property
    def resume_every(self) -> int | None:
        return self.settings.trainer.checkpoint_every

    @property
    def micro_batches(self) -> int:
        """In an update."""
        own = getattr(self.settings, self.section)
        return math.ceil(own.batch_size / own.micro_batch_size)

    @property
    def devices(self) -> "Devices":
        """`devices=auto` takes no GPU that would have nothing to do."""
        devices = resolve_devices(self.settings)
        if self.settings.trainer.is_distributed:
            return devices
        return replace(devices, per_node=min(devices.per_node, self.micro_batches))

    @property
    def memory_remedy(self) -> str:
        return f"Lower {self.section}.micro_batch_size, which starts a new training"

    @property
    def name(self) -> str:
        return f"{self.variant}, seed {self.settings.seed}"

    @property
    def steps(self) -> int:
        return math.ceil((self.share or 1) * self.length)

    @cached_property
    def entry(self) -> Entry:
        whole = self.whole_entry()
        if self.steps == self.length:
            return whole
        return self.data.store.entry("early", training=whole.fingerprint, steps=self.steps)

    def is_ready(self) -> bool:
        return self.entry.is_ready()

    def steps_done(self) -> int:
        """How far an interrupted training got."""
        return 0 if self.is_ready() else max(resume_points(self.entry.partial_path), default=0)

    @property
    def path(self) -> Path:
        def build(folder: Path) -> None:
            with threads_for(self.size):
                self._train(folder)

        return self.entry.ensure(build, resumable=True) / self.file

    @property
    def weights(self) -> str:
        """Their checksum."""
        return self.entry.digest(self.path.name)

    def stored_card(self) -> dict[str, Any]:
        return read_json(self.path.with_name(CARD))

    def abandon(self) -> None:
        """No later rung will need this one's resume point."""
        shutil.rmtree(self.entry.path / _HANDED_ON, ignore_errors=True)

    def stage_label(self, name: str) -> str:
        done = self.steps_done()
        return f"Train {name}: {self.steps:,} steps" + (f", {done:,} done" if done else "")

    def conditions(self) -> dict[str, Any]:
        devices = self.devices
        return {
            "seed": self.settings.seed,
            "precision": devices.precision(self.precision),
            "devices": f"{devices.count} × {devices.accelerator}",
        }

    def hand_on(self, earlier: Path, folder: Path) -> None:
        """Take from an early rung's folder what the training needs to go on from it."""
        for path in resume_points(earlier / _HANDED_ON).values():
            path.replace(folder / path.name)

    def _train(self, folder: Path) -> None:
        self.open_inputs()
        discard_damaged(folder)
        for share in reversed(RUNGS):
            rung = copy(self)
            rung.share = share
            vars(rung).pop("entry")
            if rung.steps < self.steps and not resume_points(folder) and rung.is_ready():
                self.hand_on(rung.entry.path, folder)
        if not (folder / CARD).exists():  # written last
            kind = [type(self).__module__, type(self).__name__]
            options = self.arguments() | {"share": self.share}
            run_on_devices(
                train, self.data, self.splits, folder, self.devices, kind=kind, options=options
            )
        if not (folder / CARD).exists():
            raise RunError(f"the training wrote no model in {folder}. Check trainer.launcher.")
        if self.steps < self.length and (last := resume_points(folder).get(self.steps)):
            (folder / _HANDED_ON).mkdir(exist_ok=True)
            last.replace(folder / _HANDED_ON / last.name)
        discard_all(folder)


def train(data: Articles, folder: Path, *, kind: list[str], options: dict[str, Any]) -> None:
    """From the last resume point in `folder`, if it has one. Every device's process runs this."""
    from lightning_modules.trainer import ResumePoints, UpdateBar, running_trainer

    training: Training = getattr(import_module(kind[0]), kind[1])(data, **options)
    settings, points, own = training.settings, resume_points(folder), watcher.get()
    devices, done = training.devices, max(points, default=0)
    with training.blamed():
        module, datamodule = training.set_up()
    module.checks_resume = False  # the folder's key has all that decides the weights, and no more
    callbacks = [
        UpdateBar(f"Training {training.name}"),
        *training.callbacks(module, folder),
        ResumePoints(
            folder, training.resume_every, training.length, settings.trainer.checkpoint_minutes
        ),
    ]
    with (
        training.blamed(),
        own.logger(training, module, done)
        if own and not training.share
        else nullcontext() as logger,
        running_trainer(
            devices,
            training.precision,
            callbacks,
            memory_remedy=training.memory_remedy,
            logger=logger or False,
            max_steps=training.steps,
            limit_val_batches=0,
            deterministic=settings.trainer.deterministic,
            default_root_dir=folder,
        ) as trainer,
    ):
        if done and trainer.is_global_zero:
            notice(f"Resuming {training.name} after step {done:,}.")
        trainer.fit(module, datamodule=datamodule, ckpt_path=points.get(done), weights_only=True)
        if trainer.is_global_zero:
            write_json(folder / HISTORY, {"format": 1, "steps": module.history})
            training.save(module, folder)


def save_weights(network: Any, folder: Path) -> None:
    import safetensors.torch

    tensors = {key: value.cpu().clone().contiguous() for key, value in network.state_dict().items()}
    with atomic_file(folder / WEIGHTS) as file:
        file.write(safetensors.torch.save(tensors))
