"""STAS+'s copy distribution: which sentences a masked one's words would have been copied from."""

from collections.abc import Sequence

import numpy as np

Sentences = Sequence[Sequence[int] | np.ndarray]  # subword ids, each with its two markers


def copy_posterior(attention: np.ndarray, sentences: Sentences) -> np.ndarray:
    """A, once the masked sentence's words are seen. Rows sum to 1, as those of `attention` do.

    Each subword of sentence i comes, at even odds, from anywhere in the document or from a
    sentence j drawn by A_ij. The result is each j's expected share of the subwords copied.
    """
    n = len(attention)
    if len(sentences) != n:
        raise ValueError(f"the attention is over {n} sentences, not {len(sentences)}")
    words = [np.asarray(sentence[1:-1], dtype=np.int64) for sentence in sentences]
    kinds, kind = np.unique(np.concatenate(words), return_inverse=True)
    counts = np.zeros((n, len(kinds)))
    np.add.at(counts, (np.repeat(np.arange(n), list(map(len, words))), kind), 1)
    in_sentence = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)  # p(w | j)
    in_document = counts.sum(axis=0) / max(counts.sum(), 1)  # p(w)
    copied = attention * ((counts / (attention @ in_sentence + in_document)) @ in_sentence.T)
    total = copied.sum(axis=1, keepdims=True)
    # A sentence that shares no subword with the others tells nothing, so its row stays.
    return np.divide(copied, total, out=attention.copy(), where=total > 0)
