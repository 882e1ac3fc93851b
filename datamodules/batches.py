"""The tensors that the networks take. Nothing is padded: sequences lie end to end.

Lengths and places are NumPy arrays, which stay on the host. Reading them from a GPU would make the
host wait for it.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from datamodules.inputs import TokenDocument


class Sentences(NamedTuple):
    tokens: Tensor  # [tokens], with start and end markers
    lengths: np.ndarray  # [sentences]
    vectors: Tensor | None  # [sentences, size], from a frozen encoder


class Documents(NamedTuple):
    sentences: Sentences
    counts: np.ndarray  # [documents] sentences in each
    hidden: Tensor  # [sentences] true where a sentence is replaced by the mask


class Recovery(NamedTuple):
    """Masked sentences prediction: documents with gaps, and what stood in them."""

    documents: Documents
    rows: np.ndarray  # [targets] where each target stood among all the sentences
    targets: Sentences


class Shuffled(NamedTuple):
    documents: Documents
    slots: Tensor  # [sentences] where each original sentence landed in its own document


class MicroBatch(NamedTuple):
    """One device's share of an update at one time, with the totals that normalise its loss."""

    recovery: Recovery
    shuffled: Shuffled | None
    update_tokens: int
    update_targets: int
    dropout_seed: int


def pack_sentences(documents: Sequence[TokenDocument]) -> Sentences:
    sentences = [sentence for document in documents for sentence in document.sentences]
    vectors = [document.vectors for document in documents if document.vectors is not None]
    return Sentences(
        torch.from_numpy(np.concatenate(sentences, dtype=np.int64)),
        np.array([len(sentence) for sentence in sentences]),
        torch.from_numpy(np.concatenate(vectors)).float() if vectors else None,
    )


def pack_documents(
    documents: Sequence[TokenDocument], hidden: Sequence[Collection[int]] | None = None
) -> Documents:
    counts = [len(document.sentences) for document in documents]
    gaps = hidden or [()] * len(documents)
    flags = [i in each for count, each in zip(counts, gaps, strict=True) for i in range(count)]
    return Documents(pack_sentences(documents), np.array(counts), torch.tensor(flags))


def pack_recovery(
    originals: Sequence[TokenDocument],
    corrupted: Sequence[TokenDocument],
    chosen: Sequence[Sequence[int]],
    hidden: Sequence[Collection[int]],
) -> Recovery:
    firsts = np.cumsum([0, *(len(document.sentences) for document in originals[:-1])])
    rows = [first + i for first, indices in zip(firsts, chosen, strict=True) for i in indices]
    targets = [take(document, indices) for document, indices in zip(originals, chosen, strict=True)]
    return Recovery(pack_documents(corrupted, hidden), np.array(rows), pack_sentences(targets))


def pack_shuffled(documents: Sequence[TokenDocument], orders: Sequence[Sequence[int]]) -> Shuffled:
    """`orders[d][slot]` is the original sentence that lands in that slot."""
    shuffled = [take(document, order) for document, order in zip(documents, orders, strict=True)]
    slots = np.concatenate([np.argsort(order) for order in orders])
    return Shuffled(pack_documents(shuffled), torch.from_numpy(slots))


def take(document: TokenDocument, indices: Sequence[int]) -> TokenDocument:
    vectors = None if document.vectors is None else document.vectors[list(indices)]
    return TokenDocument([document.sentences[i] for i in indices], vectors)
