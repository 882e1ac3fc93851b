"""Sentences with their neighbours, for the encoders that TextRank and PacSum compare with.

As in STAS's stream, a batch depends only on the seed and the update's number.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, Dataset

from datamodules.inputs import ModelInputs, TokenDocument, TokenFile
from datamodules.masking import Schedule
from datamodules.news import NewsDataModule
from stas_core import UserError

PADDING = -1
NEGATIVES = 5
NEAREST_NEGATIVE = 5  # places from its anchor

# From anchors [B] and the number of sentences to [B, k]. Sentences count through the whole corpus.
Companions = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]


class NeighbourBatch(NamedTuple):
    """A sentence is a frozen encoder's vector, or else its padded ids."""

    anchors: Tensor  # [B, size or T]
    companions: Tensor  # [B, k, size or T]
    update_anchors: int
    dropout_seed: int
    is_filler: bool  # keeps devices in step when an update does not divide among them


def both_neighbours(anchors: np.ndarray, sentences: int, rng: np.random.Generator) -> np.ndarray:
    return np.column_stack([anchors - 1, anchors + 1])


def neighbour_then_negatives(
    anchors: np.ndarray, sentences: int, rng: np.random.Generator
) -> np.ndarray:
    positives = anchors + rng.choice([-1, 1], len(anchors))
    farthest = sentences - NEAREST_NEGATIVE
    distances = rng.integers(NEAREST_NEGATIVE, farthest, (len(anchors), NEGATIVES), endpoint=True)
    return np.column_stack([positives, (anchors[:, None] + distances) % sentences])


def encoder_input(document: TokenDocument) -> Tensor:
    if document.vectors is not None:
        return torch.tensor(document.vectors, dtype=torch.float32)
    return padded(document.sentences)


def padded(sentences: Sequence[np.ndarray]) -> Tensor:
    ids = [torch.tensor(sentence, dtype=torch.long) for sentence in sentences]
    return pad_sequence(ids, batch_first=True, padding_value=PADDING)


class NeighbourBatches(Dataset[NeighbourBatch]):
    """One device's micro-batches. Anchors are drawn evenly from sentences with two neighbours."""

    def __init__(
        self,
        documents: TokenFile,
        schedule: Schedule,
        companions: Companions,
        first_update: int = 0,
        rank: int = 0,
        devices: int = 1,
    ) -> None:
        self.documents, self.schedule, self.companions = documents, schedule, companions
        self.first_update, self.rank, self.devices = first_update, rank, devices
        self.accumulation = schedule.accumulation(devices)
        counts = documents.sentence_counts
        self._starts = np.r_[0, counts.cumsum()]  # [documents + 1]
        self._anchor_starts = np.r_[0, (counts - 2).clip(0).cumsum()]
        if not self._anchor_starts[-1] or self._starts[-1] < 2 * NEAREST_NEGATIVE:
            raise UserError(
                f"learning from neighbouring sentences takes {2 * NEAREST_NEGATIVE} sentences, "
                "three of them in one article, and the training sample has fewer. Raise "
                "data.train, or check how the corpus is split into sentences."
            )

    def __len__(self) -> int:
        return (self.schedule.updates - self.first_update) * self.accumulation

    def __getitem__(self, index: int) -> NeighbourBatch:
        schedule = self.schedule
        update, turn = divmod(index, self.accumulation)
        part = turn * self.devices + self.rank
        rng = np.random.default_rng([schedule.seed, self.first_update + update])
        drawn = rng.integers(self._anchor_starts[-1], size=schedule.batch_size)
        documents, places = _locate(drawn, self._anchor_starts)
        anchors = self._starts[documents] + places + 1
        companions = self.companions(anchors, int(self._starts[-1]), rng)
        share, is_filler = schedule.share(part)
        return NeighbourBatch(
            self._sentences(anchors[share]),
            self._sentences(companions[share].ravel()).unflatten(0, (-1, companions.shape[1])),
            update_anchors=schedule.batch_size,
            dropout_seed=int(rng.integers(2**32)) + part,
            is_filler=is_filler,
        )

    def _sentences(self, rows: np.ndarray) -> Tensor:
        if self.documents.vectors is not None:
            return torch.from_numpy(self.documents.vectors[rows]).float()
        places = zip(*_locate(rows, self._starts), strict=True)
        return padded([self.documents[document].sentences[i] for document, i in places])


class NeighbourDataModule(NewsDataModule):
    """Its schedule counts sentences, where STAS's counts articles."""

    def __init__(
        self, inputs: ModelInputs, schedule: Schedule, companions: Companions, workers: int = 0
    ) -> None:
        super().__init__(inputs, schedule, workers)
        self.companions = companions

    def train_dataloader(self) -> DataLoader[NeighbourBatch]:  # type: ignore[override]
        trainer = self.trainer
        rank, devices = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        batches = NeighbourBatches(
            self.inputs.open(), self.schedule, self.companions, self.first_update, rank, devices
        )
        return DataLoader(batches, batch_size=None, num_workers=self.workers)


def _locate(rows: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's document, and its place there."""
    documents = np.searchsorted(starts, rows, side="right") - 1
    return documents, rows - starts[documents]
