"""STAS's task: documents with masked sentences (Eq. 2), and the same documents shuffled."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from datamodules.batches import MicroBatch, Recovery, Shuffled, pack_recovery, pack_shuffled
from datamodules.inputs import TokenDocument, TokenFile
from datamodules.sample import Sample
from datamodules.subwords import load_tokenizer
from datamodules.tasks import Batches, Schedule, TokenTask

_MASKED_PERCENT = 15
_MOST_MASKED = 5
_CHOICE, _CORRUPTION, _SHUFFLE, _DROPOUT, _HELD_OUT = range(1, 6)  # independent random streams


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


class MaskedBatches(Batches):
    def __init__(
        self,
        documents: TokenFile,
        schedule: Schedule,
        mask_id: int,
        shuffling: bool,
        rank: int = 0,
        devices: int = 1,
    ) -> None:
        super().__init__(schedule, rank, devices)
        self.documents, self.mask_id, self.shuffling = documents, mask_id, shuffling
        self.examples = len(documents)

    def micro_batch(self, update: int, part: int) -> MicroBatch:
        seed = self.schedule.seed
        indices, chosen, update_tokens = _plan(self.documents, self.schedule, update)
        share, _ = self.schedule.share(part)
        documents = [self.documents[i] for i in indices[share]]
        return MicroBatch(
            self._masked(documents, chosen[share], _rng(seed, _CORRUPTION, update, part)),
            self._shuffled(documents, _rng(seed, _SHUFFLE, update, part)),
            update_tokens,
            update_targets=sum(map(len, chosen)),
            dropout_seed=int(_rng(seed, _DROPOUT, update, part).integers(2**32)),
        )

    def fixed_batch(self, indices: Sequence[int]) -> MicroBatch:
        """These documents, masked alike whatever the seed, so that losses can be compared."""
        rng, documents = _rng(0, _HELD_OUT, indices[0]), [self.documents[i] for i in indices]
        chosen, tokens = _choose(self.documents, indices, rng)
        masked, shuffled = self._masked(documents, chosen, rng), self._shuffled(documents, rng)
        return MicroBatch(masked, shuffled, tokens, sum(map(len, chosen)), dropout_seed=0)

    def _masked(
        self, documents: list[TokenDocument], chosen: list[list[int]], rng: np.random.Generator
    ) -> Recovery:
        corrupted, hidden = [], []
        for d, (document, masked) in enumerate(zip(documents, chosen, strict=True)):
            donors = documents[:d] + documents[d + 1 :]
            donors = donors or [self.documents[int(rng.integers(len(self.documents)))]]
            changed, gaps = corrupt(document, masked, donors, self.mask_id, rng)
            corrupted.append(changed)
            hidden.append(gaps)
        return pack_recovery(documents, corrupted, chosen, hidden)

    def _shuffled(
        self, documents: list[TokenDocument], rng: np.random.Generator
    ) -> Shuffled | None:
        if not self.shuffling:
            return None
        orders = [rng.permutation(len(d.sentences)).tolist() for d in documents]
        return pack_shuffled(documents, orders)


class MaskingTask(TokenTask):
    def __init__(self, *arguments: Any, shuffling: bool, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.shuffling = shuffling

    def batches(self, sample: Sample, rank: int, devices: int) -> MaskedBatches:
        return self._masking(self.training_tokens(sample), rank, devices)

    def held_out(self, sample: Sample) -> Callable[[range], MicroBatch]:
        """Of each document's first window, as in training."""
        return self._masking(self._model_inputs(sample, "validation", "cpu").open()).fixed_batch

    def _masking(self, tokens: TokenFile, rank: int = 0, devices: int = 1) -> MaskedBatches:
        mask_id = load_tokenizer(self.reader.encoder).vocabulary.mask
        return MaskedBatches(tokens, self.schedule, mask_id, self.shuffling, rank, devices)


@lru_cache(maxsize=2)
def _plan(
    documents: TokenFile, schedule: Schedule, update: int
) -> tuple[list[int], list[list[int]], int]:
    """A whole update's documents, their masked sentences and its count of target tokens."""
    indices = schedule.visits(update, len(documents))
    return indices, *_choose(documents, indices, _rng(schedule.seed, _CHOICE, update))


def _choose(
    documents: TokenFile, indices: Sequence[int], rng: np.random.Generator
) -> tuple[list[list[int]], int]:
    lengths = [documents.sentence_lengths(index) for index in indices]
    chosen = [choose_masked(len(each), rng) for each in lengths]
    return chosen, sum(int((each[c] - 1).sum()) for each, c in zip(lengths, chosen, strict=True))


def _rng(*key: int) -> np.random.Generator:
    return np.random.default_rng(key)
