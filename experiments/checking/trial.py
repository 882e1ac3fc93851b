"""One system on one device: its agreement with the CPU, its speed and its memory."""

import math
import statistics
import time
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, Trainer

from datamodules.modules import OwnDataModule
from experiments.benchmarks.contest import Stopwatch
from experiments.training.costs import PROBE_SECONDS, timed
from lightning_modules.builtin import BuiltLate, without_dropout
from lightning_modules.devices import Devices, autocast, wait_for_device
from lightning_modules.memory import fitting_micro_batch, gpu_bytes
from lightning_modules.rival import Rival
from lightning_modules.seeding import seed_all
from lightning_modules.trainer import running_trainer
from stas_core import Document, RunError

_COMPARED = 2  # examples
_WARM_UP = {True: 1, False: 3}  # updates, by whether it is on a CPU
_MOST_UPDATES = 1000


@dataclass(frozen=True)
class Trial:
    kind: type[BuiltLate]
    profile: str
    options: dict[str, Any]  # for `from_profile`
    folder: Path  # which holds the corpus
    devices: Devices
    precision: str
    micro_batch_size: int
    fits_device: bool = False  # whether the micro-batch is sized to the GPU instead, as a run's is

    def set_up(self, examples: int) -> tuple[Any, OwnDataModule]:
        """With updates of one micro-batch."""
        sizes = {"batch_size": examples, "micro_batch_size": examples, "precision": self.precision}
        module = self.kind.from_profile(self.profile, **self.options | sizes)
        corpus, cache = self.folder / "corpus", self.folder / "cache"
        return module, OwnDataModule(corpus, task=module.task, cache=cache)


def run_trial(clock: Stopwatch, trial: Trial) -> dict[str, Any]:
    trial.devices.prepare()
    module, data = trial.set_up(trial.micro_batch_size)
    module.initialise(data.sample.training_only())
    if trial.fits_device:
        recipe = trial.kind.from_profile(trial.profile, **trial.options).hparams
        size = fitting_micro_batch(
            module, gpu_bytes(), trial.devices, trial.precision, recipe["batch_size"]
        )
        module.hparams.update(batch_size=size, micro_batch_size=size)
        data = trial.set_up(size)[1]
    documents = [replace(each, references=()) for each in data.sample.documents("train")]
    is_cpu = trial.devices.accelerator == "cpu"
    figures: dict[str, Any] = {
        "parameters": sum(each.numel() for each in module.parameters()),
        "micro_batch_size": module.hparams["micro_batch_size"],
        "errors": None if is_cpu else errors_of(module, trial, documents[0]),
    }
    with clock.running():
        figures["article_seconds"] = _summarizing(module, trial, documents)
        phases = module.shares() if isinstance(module, Rival) else {"": 1.0}
        laps = {}
        for phase in filter(phases.get, phases):
            module.forced_phase = phase
            laps[phase] = phases[phase] * np.array(_training(module, data, trial))
    figures["micro_batch_seconds"], figures["update_seconds"] = sum(laps.values()).tolist()  # type: ignore[union-attr]
    if trial.devices.accelerator == "cuda":
        figures["peak_bytes"] = torch.cuda.max_memory_allocated()
    return figures


def relative_error(ours: Any, reference: Any) -> float:
    """‖ours − reference‖ / ‖reference‖, over a list of tensors. A NaN makes it infinite."""
    pairs = zip(ours, reference, strict=True)
    error, size = (
        math.hypot(*(float(each.double().norm()) for each in tensors))
        for tensors in ((a.cpu() - b for a, b in pairs), reference)
    )
    return error / size if math.isfinite(error) else math.inf


def errors_of(module: Any, trial: Trial, document: Document) -> dict[str, dict[str, float]]:
    """For each precision, how far the device's gradient and scores are from the CPU's in fp32."""
    _, data = trial.set_up(_COMPARED)
    batch, errors = data.task.batches(data.sample, 0, 1)[0], {}

    def compute(devices: Devices, precision: str) -> dict[str, list[torch.Tensor]]:
        device = torch.device(devices.accelerator)
        module.to(device).zero_grad()
        module.hparams["rank_precision"] = precision
        scale = 2.0**10 if precision == "16-mixed" else 1.0  # as a gradient scaler does
        seed_all(0)
        with without_dropout(module), autocast(devices, precision):
            for each in module.modules():  # cuDNN's have no gradient otherwise, and no dropout
                each.training = isinstance(each, torch.nn.RNNBase)
            loss = module.training_step(data.transfer_batch_to_device(batch, device, 0))
            with torch.no_grad():
                [output] = module.outputs([document])
        (scale * loss).backward()
        found = {
            "gradient": [p.grad.cpu() / scale for p in module.parameters() if p.grad is not None]
        }
        if not isinstance(output, list):  # an untrained writer's choice of words is a toss-up
            found["scores"] = [torch.from_numpy(output[: module.count_candidates(output)])]
        return found

    reference = compute(Devices("cpu", 1), "32-true")
    for precision in dict.fromkeys(["32-true", trial.precision]):
        found = compute(trial.devices, precision)
        errors[precision] = {name: relative_error(found[name], reference[name]) for name in found}
    module.zero_grad()
    return errors


def _summarizing(module: Any, trial: Trial, documents: list[Document]) -> float:
    """Seconds for an article."""
    size, laps = trial.micro_batch_size if isinstance(module, Rival) else 1, []
    module.to(trial.devices.accelerator).hparams["rank_precision"] = trial.precision

    def summarize(batch: list[Document]) -> None:
        for output in module.outputs(batch):
            is_text = isinstance(output, list)
            if not is_text and not np.isfinite(output[: module.count_candidates(output)]).all():
                raise RunError("it gave a score that is not finite.")

    with torch.no_grad(), autocast(trial.devices, trial.precision):
        if trial.devices.accelerator != "cpu":
            summarize([Document("short", documents[0].sentences[:2])])  # warms up
        for first in range(0, len(documents), size):
            batch = documents[first : first + size]
            laps.append(timed(lambda: summarize(batch)) / len(batch))  # noqa: B023
            if sum(laps) * size > PROBE_SECONDS:
                break
    return statistics.median(laps)


class _Laps(Callback):
    """Stops the training once its updates after the warm-up have taken long enough."""

    def __init__(self, warm_up: int) -> None:
        self._marks: list[float] = []
        self._first = 2 * warm_up

    def _mark(self, *_: Any) -> None:
        wait_for_device()
        self._marks.append(time.perf_counter())

    on_train_start = on_after_backward = _mark  # type: ignore[assignment]

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self._mark()
        counted = self._marks[self._first :]
        trainer.should_stop = len(counted) > 1 and counted[-1] - counted[0] > PROBE_SECONDS

    def medians(self) -> tuple[float, float]:
        laps = [end - start for start, end in pairwise(self._marks[self._first :])]
        return statistics.median(laps[::2]), statistics.median(laps[1::2])


def _training(module: Any, data: OwnDataModule, trial: Trial) -> tuple[float, float]:
    """Seconds for a micro-batch, and for the work that an update adds to its micro-batches."""
    laps = _Laps(_WARM_UP[trial.devices.accelerator == "cpu"])
    with running_trainer(
        trial.devices,
        trial.precision,
        [laps],
        memory_remedy="Lower micro_batch_size",
        max_steps=_MOST_UPDATES,
        limit_val_batches=0,
    ) as trainer:
        trainer.fit(module, datamodule=data)
    return laps.medians()
