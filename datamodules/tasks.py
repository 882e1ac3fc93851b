"""A task says how documents become one model's batches.

The training stream is a pure function of the seed and the update's number. No state is carried from
one batch to the next, so a resumed run and any number of devices all see the same batches.
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from datamodules.corpora.corpus import Split
from datamodules.inputs import ModelInputs, TokenDocument, TokenFile, without_byline
from datamodules.sample import Sample
from datamodules.subwords import Reader
from stas_core import Document, UserError

_ENDLESS = sys.maxsize // 2**20  # updates. The Trainer decides where a stream stops
_ORDER = 0  # the random stream that shuffles each pass

# Writes a frozen encoder's vectors: (folder, tokens, reader, device, vectors already known).
WriteVectors = Callable[[Path, TokenFile, Reader, str, TokenFile | None], None]


@dataclass(frozen=True)
class Schedule:
    """How the updates of a training divide into micro-batches."""

    seed: int
    updates: int
    batch_size: int
    micro_batch_size: int

    @property
    def micro_batches(self) -> int:
        return math.ceil(self.batch_size / self.micro_batch_size)

    def accumulation(self, devices: int) -> int:
        """Micro-batches that each device takes for one update."""
        return math.ceil(self.micro_batches / devices)

    def share(self, part: int) -> tuple[slice, bool]:
        """A micro-batch's part of its update, and whether it only keeps a device in step."""
        if part >= self.micro_batches:
            return slice(0, 1), True
        return slice(part * self.micro_batch_size, (part + 1) * self.micro_batch_size), False

    def weight(self, part: int) -> float:
        """A micro-batch's fraction of its update's examples. A filler's is 0."""
        share, is_filler = self.share(part)
        return 0.0 if is_filler else len(range(self.batch_size)[share]) / self.batch_size

    def visits(self, update: int, examples: int) -> list[int]:
        """An update's examples. Each pass visits every one once, in a new order."""
        visits = range(update * self.batch_size, (update + 1) * self.batch_size)
        places = (divmod(visit, examples) for visit in visits)
        return [int(_order(self.seed, epoch, examples)[i]) for epoch, i in places]


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng((seed, _ORDER, epoch)).permutation(count)


class Batches(Dataset[Any]):
    """One device's micro-batches, from the first update to the last."""

    examples: int  # in one pass over the training sample

    def __init__(self, schedule: Schedule, rank: int = 0, devices: int = 1) -> None:
        self.schedule, self.rank, self.devices = schedule, rank, devices
        self.accumulation = schedule.accumulation(devices)

    def micro_batch(self, update: int, part: int) -> Any:
        raise NotImplementedError

    def __len__(self) -> int:
        return self.schedule.updates * self.accumulation

    def __getitem__(self, index: int) -> Any:
        update, turn = divmod(index, self.accumulation)
        return self.micro_batch(update, turn * self.devices + self.rank)


class Task:
    """How documents are prepared, and how they become one model's batches."""

    supervised = False  # whether it may read the training summaries

    def __init__(
        self,
        *,
        batch_size: int = 8,
        micro_batch_size: int | None = None,
        seed: int = 1,
        supervised: bool | None = None,
        text: str = "builtin",
        ptb: bool = False,
        skip_bylines: bool = False,
    ) -> None:
        """An update has `batch_size` examples, of which a device takes `micro_batch_size` at once.

        `text`, `ptb` and `skip_bylines` tell a DataModule how to prepare its corpus.
        """
        micro_batch_size = batch_size if micro_batch_size is None else micro_batch_size
        check_whole("batch_size", batch_size, 1)
        check_whole("micro_batch_size", micro_batch_size, 1)
        check_whole("seed", seed, 0)
        self.batch_size, self.micro_batch_size, self.seed = batch_size, micro_batch_size, seed
        self.text, self.ptb, self.skip_bylines = text, ptb, skip_bylines
        self.supervised = self.supervised if supervised is None else supervised

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.seed, _ENDLESS, self.batch_size, self.micro_batch_size)

    def prepare(self, sample: Sample, split: Split, whole: bool, device: str) -> None:
        """Fill the cache with what the other methods read. One process does this, before them."""

    def batches(self, sample: Sample, rank: int, devices: int) -> Batches:
        """The training stream."""
        raise NotImplementedError

    def held_out(self, sample: Sample) -> Callable[[range], Any] | None:
        """From rows of the validation sample to a batch like training's, for val/loss."""
        return None

    def inputs(self, sample: Sample, split: Split, whole: bool) -> Callable[[int], Any] | None:
        """From a row of a split to the cached form in which the model reads that document."""
        return None


def check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise UserError(f"{name} cannot be {value!r}. Give a whole number, {least} or more.")


class DocumentTask(Task):
    """A task whose batches are lists of `Document`, with references only if it is supervised."""

    def collate(self, documents: list[Document]) -> Any:
        """Override this to make tensors of a micro-batch. It must draw no random numbers."""
        return documents

    def prepare(self, sample: Sample, split: Split, whole: bool, device: str) -> None:
        if split == "train":
            self._training_documents(sample)

    def batches(self, sample: Sample, rank: int, devices: int) -> Batches:
        documents = self._training_documents(sample)
        batch_of = partial(self._batch, documents, sample.skip_bylines)
        return DocumentBatches(len(documents), batch_of, self.schedule, rank, devices)

    def held_out(self, sample: Sample) -> Callable[[range], Any] | None:
        return partial(self._batch, sample.documents("validation"), False)

    def _training_documents(self, sample: Sample) -> Sequence[Document]:
        return sample.supervised_documents() if self.supervised else sample.documents("train")

    def _batch(self, documents: Sequence[Document], skip_bylines: bool, rows: Sequence[int]) -> Any:
        batch = [documents[row] for row in rows]
        if not self.supervised:
            batch = [replace(document, references=()) for document in batch]
        return self.collate(list(map(without_byline, batch)) if skip_bylines else batch)


class DocumentBatches(Batches):
    def __init__(
        self,
        examples: int,
        batch_of: Callable[[Sequence[int]], Any],
        schedule: Schedule,
        rank: int,
        devices: int,
    ) -> None:
        super().__init__(schedule, rank, devices)
        self.examples, self._batch_of = examples, batch_of

    def micro_batch(self, update: int, part: int) -> Any:
        share, _ = self.schedule.share(part)
        return self._batch_of(self.schedule.visits(update, self.examples)[share])


class TokenTask(Task):
    """For a model that reads cached subword ids, and perhaps a frozen encoder's vectors."""

    def __init__(
        self, reader: Reader, write_vectors: WriteVectors, *, whole: bool = False, **options: Any
    ) -> None:
        """With `whole`, a long document is ranked in several windows instead of being cut."""
        super().__init__(**options)
        self.reader, self.write_vectors, self.whole = reader, write_vectors, whole

    def prepare(self, sample: Sample, split: Split, whole: bool, device: str) -> None:
        if split == "train":
            self.training_tokens(sample, device)
        else:
            self.ranked_tokens(sample, split, whole, device)
        if split == "validation":  # for `held_out`
            self._model_inputs(sample, split, device).open()

    def training_tokens(self, sample: Sample, device: str = "cpu") -> TokenFile:
        return self._model_inputs(sample, "train", device).open()

    def ranked_tokens(
        self, sample: Sample, split: Split, whole: bool, device: str = "cpu"
    ) -> TokenFile:
        return self._model_inputs(sample, split, device, whole=whole or self.whole).open()

    def inputs(self, sample: Sample, split: Split, whole: bool) -> Callable[[int], Any]:
        """A document's input is the list of its windows."""
        tokens = self.ranked_tokens(sample, split, whole)
        return partial(_windows, tokens, np.r_[0, tokens.window_counts.cumsum()])

    def _model_inputs(
        self, sample: Sample, split: Split, device: str, **options: Any
    ) -> ModelInputs:
        def embed(folder: Path, tokens: TokenFile) -> None:
            self.write_vectors(folder, tokens, self.reader, device, None)

        return Sample.inputs(sample, split, self.reader, embed, **options)


def _windows(tokens: TokenFile, starts: np.ndarray, row: int) -> list[TokenDocument]:
    return [tokens[window] for window in range(starts[row], starts[row + 1])]
