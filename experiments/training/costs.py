"""The stages of cached work, and their time and disk, scaled up from a few articles."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from datamodules.corpora.corpus import Split
from datamodules.documents import stanza_processes
from datamodules.inputs import ModelInputs, write_tokens
from datamodules.subwords import Reader, load_tokenizer
from datamodules.text.processor import text_processor
from evaluation.scoring import rouge
from experiments.training.data import Articles
from experiments.training.launch import Size, resolve_devices
from reports.conditions import PAPER_ARTICLES
from stas_core.cores import default_cores
from stas_core.store import Store

PROBE_SECONDS = 2.0  # a measurement stops at the first article that ends after this
RESUME_COPIES = 3 * 3  # up to three resume points, each with the weights and Adam's two moments
_DISK_BYTES_A_SECOND = 200e6  # assumed
_ARTICLES = 32
_LONG_FOR_STANZA = 20_000  # articles
_BUNDLED_ARTICLES = 24


@dataclass(frozen=True)
class Cost:
    seconds: float
    size: float  # bytes that stay
    passing_size: float = 0  # bytes needed only meanwhile


@dataclass(frozen=True)
class Stage:
    key: object  # equal for work that several rows share
    label: str
    is_cached: bool
    cost: "Callable[[Probe], Cost]"
    is_long: bool = False  # whether it may take hours, and so needs an estimate first
    network: Size | None = None  # the size of the one that it runs


def documents_stage(data: Articles, split: Split) -> Stage:
    entry = data.entry(split)
    uses_stanza = data.recipe.splitter == "stanza" and not data.corpus.is_presplit
    is_long = uses_stanza and most_articles(data, split) > _LONG_FOR_STANZA
    label = f"Split {split} articles"
    return Stage(entry, label, entry.is_ready(), lambda p: p.documents(split), is_long)


def tokens_stage(inputs: ModelInputs, split: Split, reader: Reader) -> Stage:
    tokens = inputs.tokens
    return Stage(tokens, f"Tokenise {split}", tokens.is_ready(), lambda p: p.tokens(split, reader))


def input_stages(inputs: ModelInputs, split: Split, reader: Reader) -> list[Stage]:
    stages = [tokens_stage(inputs, split, reader)]
    if vectors := inputs.vectors:
        label = f"Embed {split} sentences"
        cost = partial(Probe.vectors, split=split, reader=reader)
        stages.append(Stage(vectors, label, vectors.is_ready(), cost, network="small"))
    return stages


def most_articles(data: Articles, split: Split, atmost: int | str = "all") -> int:
    papers = PAPER_ARTICLES.get(data.settings.dataset, PAPER_ARTICLES["cnndm"])
    return data.size(split, atmost) or (
        _BUNDLED_ARTICLES if data.corpus.is_sample else papers[split]
    )


class Probe:
    """Works in `folder`, and leaves the real cache alone."""

    def __init__(self, data: Articles, folder: Path, workers: int = 0) -> None:
        """Costs are those of one of the `workers`, or with none of the command itself."""
        self._real, self._store = data, Store(folder / "cache")
        self.few = Articles(self._shrunk(data), data.corpus, self._store)
        self._scratch = folder / "scratch"
        self._scratch.mkdir()
        self.devices = resolve_devices(data.settings)
        if workers and not data.settings.trainer.is_distributed:
            self.devices = replace(self.devices, per_node=1)
        is_cpu = self.devices.accelerator == "cpu"
        self._embedders = max(1, default_cores() // max(1, workers)) if is_cpu else 1
        self._whole = data.settings.long == "windows"
        self._rates: dict[Any, Any] = {}

    def few_of(self, data: Articles) -> Articles:
        """A row's data, cut to a few articles, with a copy of its settings."""
        return self.few.for_row(self._shrunk(data), supervised=data.supervised)

    def rate(self, key: object, measure: Callable[[], Any]) -> Any:
        """Measured once for all the stages that work at one speed."""
        if key not in self._rates:
            self._rates[key] = measure()
        return self._rates[key]

    def documents(self, split: Split) -> Cost:
        documents, entry = self.few.documents(split), self.few.entry(split)
        seconds = 0.0
        if not self.few.corpus.is_presplit:
            texts = [" ".join(document.sentences) for document in documents]
            seconds = timed(lambda: text_processor(self.few.recipe).split(texts))
            if self.few.recipe.splitter == "stanza":
                seconds /= stanza_processes(self.count(split))
        scale = self.scale(split)
        return Cost(entry.seconds + seconds * scale, _size(entry.path) * scale)

    def tokens(self, split: Split, reader: Reader) -> Cost:
        documents, tokenizer = self.few.documents(split), load_tokenizer(reader.encoder)
        whole = self._whole and split != "train"
        return self.written(
            split, lambda to: write_tokens(to, documents, tokenizer, reader.limits, whole)
        )

    def vectors(self, split: Split, reader: Reader) -> Cost:
        from lightning_modules.nn.pretrained import write_vectors

        tokens = self.few.inputs(split, reader, whole=self._whole and split != "train").open()
        device = self.devices.accelerator
        return self.embedded(split, lambda to: write_vectors(to, tokens, reader, device))

    def embedded(self, split: Split, write: Callable[[Path], object]) -> Cost:
        """So few articles take one core, and a whole split takes all that it is granted."""
        cost = self.written(split, write)
        return replace(cost, seconds=cost.seconds / self._embedders)

    def scores(self, trials: int, seeds: int, splits: Sequence[Split]) -> Cost:
        """A trial costs far less than scoring texts afresh, and is put at a fifth of that."""
        documents = list(self.few.documents(splits[0]))
        leads, references = [d.sentences[:3] for d in documents], [d.references for d in documents]
        rouge(leads, references)
        each = timed(lambda: rouge(leads, references)) / len(documents)
        scored = seeds * sum(map(self.count, splits))
        tried = trials * self.count("validation") / 5 if trials else 0
        return Cost(each * (scored + tried), 300 * scored + 1000 * trials)

    def with_resume_points(self, seconds: float, steps: int, size: float) -> Cost:
        """Of a training whose weights take `size` bytes. A resume point holds three times that."""
        trainer = self._real.settings.trainer
        points = max(
            seconds / (60 * trainer.checkpoint_minutes),
            steps // (trainer.checkpoint_every or math.inf),
        )
        writing = int(min(points, steps)) * 3 * size / _DISK_BYTES_A_SECOND
        return Cost(seconds + writing, size, RESUME_COPIES * size)

    def share_of_batch(self, batch_size: int, micro_batch_size: int) -> int:
        """What the busiest device does of one update."""
        turns = math.ceil(batch_size / (micro_batch_size * self.devices.count))
        return min(batch_size, turns * micro_batch_size)

    def time_updates(self, module: Any, datamodule: Any, updates: int) -> tuple[float, float]:
        """Seconds for a micro-batch, of which an update must have two, and for its own work."""
        precision = self._real.settings.trainer.precision
        laps = self._laps(module, datamodule, precision, updates, "on_after_backward")
        return statistics.mean(laps[2::2]), min(laps[3::4])

    def time_steps(self, module: Any, datamodule: Any, precision: str) -> float:
        """Seconds for a whole update of one micro-batch."""
        return min(self._laps(module, datamodule, precision, 4))

    def _laps(
        self, module: Any, datamodule: Any, precision: str, updates: int, *hooks: str
    ) -> list[float]:
        """The seconds up to the end of each batch, and up to each of these hooks inside it."""
        from pytorch_lightning.callbacks import LambdaCallback

        from lightning_modules.trainer import running_trainer

        marks: list[float] = []
        hooks = ("on_train_start", "on_train_batch_end", *hooks)
        clock = LambdaCallback(**dict.fromkeys(hooks, lambda *_, **__: marks.append(_now())))
        device = replace(self.devices, per_node=1, nodes=1, launched=False)
        with running_trainer(
            device, precision, [clock], max_steps=updates, limit_val_batches=0
        ) as trainer:
            trainer.fit(module, datamodule=datamodule)
        return [end - start for start, end in pairwise(marks)]

    def written(self, split: Split, write: Callable[[Path], object]) -> Cost:
        for path in self._scratch.iterdir():
            path.unlink()
        scale = self.scale(split)
        return Cost(timed(partial(write, self._scratch)) * scale, _size(self._scratch) * scale)

    def count(self, split: Split, at_most: int | str = "all") -> int:
        documents = self.few.documents(split)
        usable = documents.available - documents.skipped
        return min(usable, self._real.size(split, at_most) or usable)

    def scale(self, split: Split) -> float:
        return self.count(split) / len(self.few.documents(split))

    def _shrunk(self, data: Articles) -> Any:
        settings = deepcopy(data.settings)
        settings.scale.share = 1.0
        for split in ("train", "validation", "test"):
            setattr(settings.data, split, self._real.size(split, _ARTICLES))
        return settings


def timed(action: Callable[[], object]) -> float:
    start = _now()
    action()
    return _now() - start


def _now() -> float:
    from lightning_modules.devices import wait_for_device

    wait_for_device()
    return time.perf_counter()


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())
