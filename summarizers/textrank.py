"""TextRank over sentences (Mihalcea and Tarau, 2004). It knows nothing of position."""

import numpy as np

from summarizers.pagerank import pagerank


def textrank(similarity: np.ndarray, beta: float = 0.0, damping: float = 0.85) -> np.ndarray:
    """[..., n, n] to [..., n]. An edge is what a similarity has above the share β of the range."""
    n = similarity.shape[-1]
    if n < 2:
        return np.ones(similarity.shape[:-1])
    is_pair = ~np.eye(n, dtype=bool)
    least = similarity.min(axis=(-2, -1), keepdims=True, where=is_pair, initial=np.inf)
    most = similarity.max(axis=(-2, -1), keepdims=True, where=is_pair, initial=-np.inf)
    edges = np.maximum(0, similarity - ((1 - beta) * least + beta * most)) * is_pair
    return pagerank(edges, damping).round(12)  # equal ranks are to count as ties
