"""Sentence similarity by shared words, as PacSum's code computes it."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from evaluation.stemmer import stem

_WORD = re.compile(r"[^\W\d_]{3,}")
_TAG = re.compile(r"<[^<>]+>")
_cached_stem = lru_cache(maxsize=2**17)(stem)


def tfidf_similarity(sentences: Sequence[str]) -> np.ndarray:
    """[n, n]: Σ tf_i · tf_j · idf², with the sentences as the corpus and no cosine."""
    columns: dict[str, int] = {}
    rows = [[columns.setdefault(term, len(columns)) for term in _terms(s)] for s in sentences]
    ends = np.cumsum([0, *map(len, rows)])
    flat = np.fromiter((column for row in rows for column in row), np.int64, ends[-1])
    counts = sparse.csr_array((np.ones(len(flat)), flat, ends), shape=(len(rows), len(columns)))
    counts.sum_duplicates()
    holders = np.bincount(counts.indices, minlength=len(columns))
    counts.data *= np.log((len(rows) - holders + 0.5) / (holders + 0.5))[counts.indices]
    return (counts @ counts.T).toarray()


def _terms(sentence: str) -> list[str]:
    words = _WORD.findall(_TAG.sub(" ", sentence).lower())
    return [_cached_stem(word) for word in words if word not in ENGLISH_STOP_WORDS]
