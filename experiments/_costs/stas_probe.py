"""Time and disk for each stage, scaled up from a few articles on this machine."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, LightningDataModule, LightningModule

from datamodules.corpora.corpus import Split
from datamodules.inputs import TokenDocument, write_tokens
from datamodules.subwords import Reader, load_tokenizer
from datamodules.text.processor import text_processor
from evaluation.scoring import rouge
from experiments._data import Data
from experiments._networks.launch import resolve_devices
from experiments._networks.models import GivenModel, Model, TrainedModel
from experiments._networks.training import set_up
from lightning_modules.checkpoint import load_checkpoint
from lightning_modules.nn.pretrained import write_vectors
from lightning_modules.nn.stas import StasNetwork, document_evidence
from lightning_modules.trainer import autocast, running_trainer, wait_for_device
from stas_core.store import Store

_ARTICLES = 32
PROBE_SECONDS = 2.0  # a measurement stops at the first article that ends after this
RESUME_COPIES = 3 * 3  # up to three resume points, each with the weights and Adam's two moments


@dataclass(frozen=True)
class Cost:
    seconds: float
    size: float  # bytes that stay
    passing_size: float = 0  # bytes needed only meanwhile


class Probe:
    """Works in `folder`, and leaves the real cache alone."""

    def __init__(self, data: Data, folder: Path) -> None:
        settings = deepcopy(data.settings)
        for split in ("train", "validation", "test"):
            setattr(settings.data, split, data.size(split, _ARTICLES))
        self._real, self.few = data, Data(settings, data.corpus, Store(folder / "cache"))
        self._scratch = folder / "scratch"
        self._scratch.mkdir()
        self.devices = resolve_devices(settings)
        self._one_device = replace(self.devices, per_node=1, nodes=1, launched=False)
        self._whole = settings.long == "windows"
        self._rates: dict[Any, Any] = {}

    def documents(self, split: Split) -> Cost:
        documents, entry = self.few.documents(split), self.few.entry(split)
        seconds = 0.0
        if not self.few.corpus.is_presplit:
            texts = [" ".join(document.sentences) for document in documents]
            seconds = timed(lambda: text_processor(self.few.recipe).split(texts))
        scale = self._scale(split)
        return Cost(entry.seconds + seconds * scale, _size(entry.path) * scale)

    def tokens(self, split: Split, reader: Reader) -> Cost:
        documents, tokenizer = self.few.documents(split), load_tokenizer(reader.encoder)
        whole = self._whole and split != "train"
        return self.written(
            split, lambda to: write_tokens(to, documents, tokenizer, reader.limits, whole)
        )

    def vectors(self, split: Split, reader: Reader) -> Cost:
        tokens = self.few.inputs(split, reader, whole=self._whole and split != "train").open()
        device = self.devices.accelerator
        return self.written(split, lambda to: write_vectors(to, tokens, reader, device))

    def training(self, model: TrainedModel, steps: int) -> Cost:
        trainer, validate = model.settings.trainer, model.settings.validate
        key = repr(model.settings.model)
        if key not in self._rates:
            self._rates[key] = self._time_training(model)
        per_article, per_update, parameters = self._rates[key]
        articles = self.share_of_batch(trainer.batch_size, trainer.micro_batch_size)
        seconds = steps * (articles * per_article + per_update)
        if validate.every:
            whole = self.evidence(model, "validation", validate.attention == "masked", 0).seconds
            share = self.count("validation", validate.documents) / self.count("validation")
            seconds += math.ceil(steps / validate.every) * whole * share
        size = 4 * parameters  # in fp32
        return Cost(seconds, size, RESUME_COPIES * size)

    def evidence(self, model: Model, split: Split, masked: bool, windows_done: int) -> Cost:
        tokens = self.few.inputs(split, model.reader, whole=self._whole).open()
        windows = [tokens[i] for i in range(len(tokens))]
        key = (model.reader, masked)  # the variants of one request rank at one speed
        if key not in self._rates:
            self._rates[key] = self._time_evidence(model, windows, masked)
        per_unit, bytes_per_pair = self._rates[key]
        scale = max(0.0, self._scale(split) - windows_done / len(windows))
        seconds = per_unit * sum(_work(window, masked) for window in windows) * scale
        size = bytes_per_pair * sum(len(window.sentences) ** 2 for window in windows) * scale
        return Cost(seconds / self.devices.count, size)

    def scores(self, trials: int, seeds: int, splits: Sequence[Split]) -> Cost:
        """A trial costs far less than scoring texts afresh, and is put at a fifth of that."""
        documents = list(self.few.documents(splits[0]))
        leads, references = [d.sentences[:3] for d in documents], [d.references for d in documents]
        rouge(leads, references)
        each = timed(lambda: rouge(leads, references)) / len(documents)
        scored = seeds * sum(map(self.count, splits))
        tried = trials * self.count("validation") / 5 if trials else 0
        return Cost(each * (scored + tried), 300 * scored + 1000 * trials)

    def share_of_batch(self, batch_size: int, micro_batch_size: int) -> int:
        """What the busiest device does of one update."""
        turns = math.ceil(batch_size / (micro_batch_size * self.devices.count))
        return min(batch_size, turns * micro_batch_size)

    def time_updates(
        self, module: LightningModule, datamodule: LightningDataModule, updates: int
    ) -> tuple[float, float]:
        """Seconds for a micro-batch, of which an update must have two, and for its own work."""
        clock, precision = _BatchClock(), self._real.settings.trainer.precision
        with running_trainer(
            self._one_device, precision, [clock], max_steps=updates, limit_val_batches=0
        ) as running:
            running.fit(module, datamodule=datamodule)
        return statistics.mean(clock.batches[1:]), min(clock.steps)

    def _time_training(self, model: TrainedModel) -> tuple[float, float, int]:
        """Seconds for an article, and for an update's own work, and the number of parameters."""
        settings = deepcopy(model.settings)
        trainer = settings.trainer
        articles = min(trainer.micro_batch_size, trainer.batch_size)
        if self.devices.accelerator == "cpu" and not settings.model.frozen:
            articles = 1  # a CPU gains nothing from more, and takes seconds for each
        updates = 2 if articles == 1 else 6
        trainer.micro_batch_size, trainer.batch_size = articles, 2 * articles
        trainer.max_steps, settings.validate.every = updates, 0
        module, datamodule = set_up(TrainedModel(settings, self.few))
        per_batch, per_update = self.time_updates(module, datamodule, updates)
        return per_batch / articles, per_update, module.model.parameter_count

    def _time_evidence(
        self, model: Model, windows: Sequence[TokenDocument], masked: bool
    ) -> tuple[float, float]:
        network = self._network(model).to(self.devices.accelerator).eval()
        self.devices.prepare_for(network)
        mask_id = load_tokenizer(model.reader.encoder).vocabulary.mask
        work, seconds = 0, 0.0
        with autocast(self.devices, self._real.settings.rank.precision):
            first = document_evidence(network, windows[0], mask_id, masked=False)  # warms up
            for window in windows:
                seconds += timed(partial(document_evidence, network, window, mask_id, masked))
                work += _work(window, masked)
                if seconds > PROBE_SECONDS:
                    break
        return seconds / work, first.attention_logits.nbytes / first.candidates**2

    def _network(self, model: Model) -> StasNetwork:
        if isinstance(model, GivenModel) or model.is_ready():
            return load_checkpoint(model.path, model.heads)[0]
        settings = deepcopy(model.settings)
        settings.validate.every = 0
        return set_up(TrainedModel(settings, self.few))[0].model

    def written(self, split: Split, write: Callable[[Path], object]) -> Cost:
        for path in self._scratch.iterdir():
            path.unlink()
        scale = self._scale(split)
        return Cost(timed(partial(write, self._scratch)) * scale, _size(self._scratch) * scale)

    def count(self, split: Split, at_most: int | str = "all") -> int:
        documents = self.few.documents(split)
        usable = documents.available - documents.skipped
        return min(usable, self._real.size(split, at_most) or usable)

    def _scale(self, split: Split) -> float:
        return self.count(split) / len(self.few.documents(split))


class _BatchClock(Callback):
    """Times each micro-batch up to the end of its backward pass, and each optimiser step."""

    def __init__(self) -> None:
        self.batches: list[float] = []
        self.steps: list[float] = []

    def on_train_start(self, *_: Any) -> None:
        self._since = _now()

    def on_after_backward(self, *_: Any) -> None:
        self.batches.append(self._lap())

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        if len(self.batches) % 2 == 0:
            self.steps.append(self._lap())

    def _lap(self) -> float:
        before, self._since = self._since, _now()
        return self._since - before


def _work(window: TokenDocument, masked: bool) -> int:
    """Rows through the encoder: tokens, or a frozen encoder's sentences, for each pass."""
    n = len(window.sentences)
    rows = n if window.vectors is not None else sum(map(len, window.sentences))
    return rows * (n if masked else 1)


def _now() -> float:
    wait_for_device()
    return time.perf_counter()


def timed(action: Callable[[], object]) -> float:
    start = _now()
    action()
    return _now() - start


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())
