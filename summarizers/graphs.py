"""Methods that score a graph of sentence similarities: PacSum, TextRank, and STAS + PacSum."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from evaluation.stemmer import stem
from stas_core import RunError

_WORD = re.compile(r"[^\W\d_]{3,}")
_TAG = re.compile(r"<[^<>]+>")
_cached_stem = lru_cache(maxsize=2**17)(stem)
_ROWS_AT_ONCE = 256
_CONVERGED_BELOW = 1e-12  # L1 change in one step


class Graphs:
    """Many documents' similarities, scored a batch at a time.

    It keeps each document's first `at_most` sentences, which are then its candidates.
    """

    def __init__(self, similarities: Iterable[np.ndarray], at_most: int | None = None) -> None:
        self.candidates: list[int] = []
        by_size = defaultdict(list)
        for row, matrix in enumerate(similarities):
            kept = np.array(matrix[:at_most, :at_most], np.float64)
            if not np.isfinite(kept).all():
                raise RunError(f"The similarities of document {row + 1} are not all finite.")
            self.candidates.append(len(kept))
            by_size[len(kept)].append((row, kept))
        self._groups = [
            (np.array([row for row, _ in members]), np.stack([kept for _, kept in members]))
            for size, members in by_size.items()
            if size
        ]

    def scores(self, method: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """[documents, max n], padded with NaN. `method` takes [B, n, n] to [B, n]."""
        scores = np.full((len(self.candidates), max(self.candidates, default=0)), np.nan)
        for rows, matrices in self._groups:
            scores[rows, : matrices.shape[-1]] = method(matrices)
        return scores


def tfidf_similarity(sentences: Sequence[str]) -> np.ndarray:
    """[n, n]: Σ tf_i · tf_j · idf², over the sentences and with no cosine, as in PacSum."""
    from scipy import sparse  # these two are slow to load, and most commands do without them
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    columns: dict[str, int] = {}
    rows = [
        [columns.setdefault(term, len(columns)) for term in _terms(sentence, ENGLISH_STOP_WORDS)]
        for sentence in sentences
    ]
    ends = np.cumsum([0, *map(len, rows)])
    flat = np.fromiter((column for row in rows for column in row), np.int64, ends[-1])
    counts = sparse.csr_array((np.ones(len(flat)), flat, ends), shape=(len(rows), len(columns)))
    counts.sum_duplicates()
    holders = np.bincount(counts.indices, minlength=len(columns))
    counts.data *= np.log((len(rows) - holders + 0.5) / (holders + 0.5))[counts.indices]
    similarity, transposed = np.empty((len(rows), len(rows))), counts.T.tocsr()
    for first in range(0, len(rows), _ROWS_AT_ONCE):  # a sparse product is larger than a dense one
        block = slice(first, first + _ROWS_AT_ONCE)
        (counts[block] @ transposed).toarray(out=similarity[block])
    return similarity


def _terms(sentence: str, stop_words: frozenset[str]) -> list[str]:
    words = _WORD.findall(_TAG.sub(" ", sentence).lower())
    return [_cached_stem(word) for word in words if word not in stop_words]


def pacsum(similarity: np.ndarray, beta: float, lambda1: float) -> np.ndarray:
    """PacSum's position-aware centrality (Zheng and Lapata, 2019), as their code computes it.

    [..., n, n] to [..., n]: −λ1 · edges to earlier sentences + (1 − λ1) · edges to later ones.
    The minus sign is built in, so their paper's (λ1, λ2) = (−2, 1) is `lambda1` = ⅔.
    """
    similarity = np.where(np.eye(similarity.shape[-1], dtype=bool), 1.0, similarity)
    least = similarity.min(axis=(-2, -1), keepdims=True)
    most = similarity.max(axis=(-2, -1), keepdims=True)
    edges = np.maximum(0, similarity - ((1 - beta) * least + beta * most))
    return -lambda1 * np.tril(edges, -1).sum(-1) + (1 - lambda1) * np.triu(edges, 1).sum(-1)


def textrank(similarity: np.ndarray, beta: float = 0.0, damping: float = 0.85) -> np.ndarray:
    """TextRank over sentences (Mihalcea and Tarau, 2004). It knows nothing of position.

    [..., n, n] to [..., n]. An edge is what a similarity has above the share β of the range.
    """
    n = similarity.shape[-1]
    if n < 2:
        return np.ones(similarity.shape[:-1])
    is_pair = ~np.eye(n, dtype=bool)
    least = similarity.min(axis=(-2, -1), keepdims=True, where=is_pair, initial=np.inf)
    most = similarity.max(axis=(-2, -1), keepdims=True, where=is_pair, initial=-np.inf)
    edges = np.maximum(0, similarity - ((1 - beta) * least + beta * most)) * is_pair
    return pagerank(edges, damping).round(12)  # equal ranks are to count as ties


def in_place(
    method: Callable[..., np.ndarray], similarity: np.ndarray, beta: float, **constants: float
) -> np.ndarray:
    """`pacsum` or `textrank` of one large matrix, which it overwrites so as to need no second."""
    n, edges = len(similarity), similarity
    np.fill_diagonal(edges, 1.0 if method is pacsum else edges[0, 1])
    edges -= (1 - beta) * edges.min() + beta * edges.max()
    np.maximum(edges, 0, out=edges)
    np.fill_diagonal(edges, 0)
    if method is textrank:
        return _iterated(edges, constants["damping"], n).round(12)
    earlier, later = np.array([(row[:i].sum(), row[i:].sum()) for i, row in enumerate(edges)]).T
    return -constants["lambda1"] * earlier + (1 - constants["lambda1"]) * later


def pagerank(weights: Any, damping: float = 0.85) -> np.ndarray:
    """`weights[i, j]` is the edge from i to j, in a sparse matrix or in an array [..., n, n].

    The ranks sum to 1. A node with no edge out shares its rank among all.
    """
    if not 0 <= damping < 1:
        raise ValueError(f"damping must be 0 or more and below 1, not {damping}")
    n = weights.shape[-1]
    if n == 0:
        return np.zeros(weights.shape[:-1])
    if isinstance(weights, np.ndarray):
        return _solved(weights, damping, n)
    return _iterated(weights, damping, n)


def _solved(weights: np.ndarray, damping: float, n: int) -> np.ndarray:
    totals = weights.sum(axis=-1, keepdims=True)
    moves = np.divide(weights, totals, out=np.full(weights.shape, 1 / n), where=totals > 0)
    moves *= -damping
    moves[..., range(n), range(n)] += 1
    jumps = np.full((*weights.shape[:-1], 1), (1 - damping) / n)
    return np.linalg.solve(moves.swapaxes(-1, -2), jumps)[..., 0]


def _iterated(weights: Any, damping: float, n: int) -> np.ndarray:
    totals = np.asarray(weights.sum(axis=1), np.float64).ravel()
    shares = np.divide(damping, totals, out=np.zeros(n), where=totals > 0)
    incoming = weights.T if isinstance(weights, np.ndarray) else weights.T.tocsr()
    ranks, change = np.full(n, 1 / n), 1.0
    while change >= _CONVERGED_BELOW:
        passed = incoming @ (ranks * shares)
        passed += (1 - passed.sum()) / n
        ranks, change = passed, np.abs(passed - ranks).sum()
    return ranks


def combined(stas: np.ndarray, pacsum: np.ndarray, weight: float) -> np.ndarray:
    """STAS + PacSum, as the STAS authors' code mixes them.

    Both are [documents, some width], padded with NaN. The candidates are STAS's.
    """
    cut = np.zeros_like(stas)  # a candidate that PacSum did not score gets nothing from it
    width = min(stas.shape[1], pacsum.shape[1])
    cut[:, :width] = np.nan_to_num(pacsum[:, :width])
    cut[np.isnan(stas)] = np.nan
    return weight * _shares(stas) + (1 - weight) * _shares(cut)


def _shares(scores: np.ndarray) -> np.ndarray:
    clipped = np.maximum(scores, 0)
    totals = np.nansum(clipped, axis=1, keepdims=True)
    return clipped / np.where(totals > 0, totals, 1)
