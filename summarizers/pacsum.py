"""PacSum's position-aware centrality (Zheng and Lapata, 2019), as their code computes it."""

import numpy as np


def pacsum(similarity: np.ndarray, beta: float, lambda1: float) -> np.ndarray:
    """[..., n, n] to [..., n]: −λ1 · edges to earlier sentences + (1 − λ1) · edges to later ones.

    The minus sign is built in, so their paper's (λ1, λ2) = (−2, 1) is `lambda1` = ⅔.
    """
    similarity = np.where(np.eye(similarity.shape[-1], dtype=bool), 1.0, similarity)
    least = similarity.min(axis=(-2, -1), keepdims=True)
    most = similarity.max(axis=(-2, -1), keepdims=True)
    edges = np.maximum(0, similarity - ((1 - beta) * least + beta * most))
    return -lambda1 * np.tril(edges, -1).sum(-1) + (1 - lambda1) * np.triu(edges, 1).sum(-1)
