"""Eq. 2: which sentences are masked, and how."""

from collections.abc import Sequence

import numpy as np

from datamodules.batches import Recovery, pack_recovery
from datamodules.token_file import TokenDocument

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
