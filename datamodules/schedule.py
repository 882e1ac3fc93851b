"""The training stream as a pure function of the seed and the update's number.

No state is carried from one batch to the next, so a resumed run and any number of devices all
see the same documents, masks, shuffles and dropout.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from torch.utils.data import Dataset

from datamodules.batches import MicroBatch, pack_recovery, pack_shuffled
from datamodules.masking import choose_masked, corrupt
from datamodules.token_file import TokenFile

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
