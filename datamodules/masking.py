"""Eq. 2: which sentences are masked, and how."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from torch.utils.data import Dataset

from datamodules.batches import MicroBatch, Recovery, pack_recovery, pack_shuffled
from datamodules.inputs import TokenDocument, TokenFile

_MASKED_PERCENT = 15
_MOST_MASKED = 5


def choose_masked(count: int, rng: np.random.Generator) -> list[int]:
    """The authors mask a fixed number of sentences, where the paper tosses a coin for each."""
    masked = min(_MOST_MASKED, max(1, count * _MASKED_PERCENT // 100))
    return sorted(rng.permutation(count)[:masked].tolist())


def hide(document: TokenDocument, indices: Sequence[int], mask_id: int) -> TokenDocument:
    """Replace every word of these sentences by the mask. Lengths and markers stay."""
    sentences = list(document.sentences)
    vectors = None if document.vectors is None else document.vectors.copy()
    for i in indices:
        sentences[i] = sentences[i].copy()
        sentences[i][1:-1] = mask_id
        if vectors is not None:
            vectors[i] = 0
    return TokenDocument(sentences, vectors)


def corrupt(
    document: TokenDocument,
    chosen: Sequence[int],
    donors: Sequence[TokenDocument],
    mask_id: int,
    rng: np.random.Generator,
) -> tuple[TokenDocument, list[int]]:
    """Hide 80% of the chosen sentences, swap 10% for a donor's and leave 10%.

    Returns the new document and the sentences hidden.
    """
    draws = dict(zip(chosen, rng.random(len(chosen)), strict=True))
    hidden = [i for i, draw in draws.items() if draw < 0.8]
    swapped = [i for i, draw in draws.items() if draw >= 0.9]
    corrupted = hide(document, hidden + swapped, mask_id)
    for i in swapped:
        donor = donors[int(rng.integers(len(donors)))]
        source = rng.integers(len(donor.sentences))
        words = donor.sentences[source][1:-1][: len(document.sentences[i]) - 2]
        corrupted.sentences[i][1 : 1 + len(words)] = words  # cut or mask-padded to the old length
        if corrupted.vectors is not None and donor.vectors is not None:
            corrupted.vectors[i] = donor.vectors[source]
    return corrupted, hidden


def masked_copies(document: TokenDocument, indices: Sequence[int], mask_id: int) -> Recovery:
    """For ranking: one copy of the document for each index, with just that sentence hidden."""
    each = [[i] for i in indices]
    copies = [hide(document, hidden, mask_id) for hidden in each]
    return pack_recovery([document] * len(each), copies, each, each)


_ORDER, _CHOICE, _CORRUPTION, _SHUFFLE, _DROPOUT = range(5)  # independent random streams


@dataclass(frozen=True)
class Schedule:
    seed: int
    updates: int
    batch_size: int
    micro_batch_size: int
    mask_id: int
    shuffling: bool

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


class ScheduledBatches(Dataset[MicroBatch]):
    """One device's micro-batches, from `first_update` to the end."""

    def __init__(
        self,
        documents: TokenFile,
        schedule: Schedule,
        first_update: int = 0,
        rank: int = 0,
        devices: int = 1,
    ) -> None:
        self.documents, self.schedule = documents, schedule
        self.first_update, self.rank, self.devices = first_update, rank, devices
        self.accumulation = schedule.accumulation(devices)

    def __len__(self) -> int:
        return (self.schedule.updates - self.first_update) * self.accumulation

    def __getitem__(self, index: int) -> MicroBatch:
        schedule = self.schedule
        update, turn = divmod(index, self.accumulation)
        update += self.first_update
        part = turn * self.devices + self.rank
        indices, chosen, update_tokens = _plan(self.documents, schedule, update)
        share, is_filler = schedule.share(part)
        documents = [self.documents[i] for i in indices[share]]

        rng = _rng(schedule.seed, _CORRUPTION, update, part)
        corrupted, hidden = [], []
        for d, (document, masked) in enumerate(zip(documents, chosen[share], strict=True)):
            donors = documents[:d] + documents[d + 1 :]
            donors = donors or [self.documents[int(rng.integers(len(self.documents)))]]
            changed, gaps = corrupt(document, masked, donors, schedule.mask_id, rng)
            corrupted.append(changed)
            hidden.append(gaps)

        shuffled = None
        if schedule.shuffling:
            rng = _rng(schedule.seed, _SHUFFLE, update, part)
            orders = [rng.permutation(len(d.sentences)).tolist() for d in documents]
            shuffled = pack_shuffled(documents, orders)
        return MicroBatch(
            pack_recovery(documents, corrupted, chosen[share], hidden),
            shuffled,
            update_tokens,
            update_targets=sum(map(len, chosen)),
            dropout_seed=int(_rng(schedule.seed, _DROPOUT, update, part).integers(2**32)),
            is_filler=is_filler,
        )


@lru_cache(maxsize=2)
def _plan(
    documents: TokenFile, schedule: Schedule, update: int
) -> tuple[list[int], list[list[int]], int]:
    """A whole update's documents, their masked sentences and its count of target tokens."""
    visits = range(update * schedule.batch_size, (update + 1) * schedule.batch_size)
    places = (divmod(visit, len(documents)) for visit in visits)
    indices = [int(_order(schedule.seed, epoch, len(documents))[i]) for epoch, i in places]
    rng = _rng(schedule.seed, _CHOICE, update)
    lengths = [documents.sentence_lengths(index) for index in indices]
    chosen = [choose_masked(len(each), rng) for each in lengths]
    tokens = sum(int((each[c] - 1).sum()) for each, c in zip(lengths, chosen, strict=True))
    return indices, chosen, tokens


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return _rng(seed, _ORDER, epoch).permutation(count)


def _rng(*key: int) -> np.random.Generator:
    return np.random.default_rng(key)
