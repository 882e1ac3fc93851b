"""§4.4: a sentence scores the size of its cluster. Centroids stay sparse."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from stas_core.document import English, Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.memo import per_story
from summarizers.fiction.tfidf import squared_norms, vectors
from summarizers.fiction.words import Terms, has_words, lots

Assign = Callable[[csr_array, csr_array], np.ndarray]  # points, centroids to labels
Centre = Callable[[csr_array, np.ndarray], csr_array]  # points, labels to centroids


def score(model: None, story: Story, english: English, constants: Constants) -> np.ndarray:
    c = constants
    return _sizes(story, c.terms, c.seed, c.cluster_size, c.kmeans_rounds)


@per_story
def _sizes(story: Story, terms: Terms, seed: int, size: int, rounds: int) -> np.ndarray:
    return cluster_sizes(story, terms, seed, size, rounds, nearest, means)


def cluster_sizes(
    story: Story, terms: Terms, seed: int, size: int, rounds: int, assign: Assign, centre: Centre
) -> np.ndarray:
    """K = n / size sentences, drawn by lot, are the first centroids, whichever the loss."""
    rows = np.flatnonzero(has_words(story))
    sizes = np.zeros(len(story.tagged))
    if len(rows):
        points = vectors(story, terms)[rows]
        first = np.argsort(lots(story, seed, "centroids")[rows])[: max(len(rows) // size, 1)]
        labels = lloyd(points, points[first], rounds, assign, centre)
        sizes[rows] = np.bincount(labels)[labels]
    return sizes


def lloyd(
    points: csr_array, centroids: csr_array, rounds: int, assign: Assign, centre: Centre
) -> np.ndarray:
    """Each point's cluster, once none moves. A cluster that empties is dropped."""
    labels = assign(points, centroids)
    for _ in range(rounds):
        before = np.unique(labels, return_inverse=True)[1]
        labels = assign(points, centre(points, before))
        if np.array_equal(labels, before):
            break
    return labels


def nearest(points: csr_array, centroids: csr_array) -> np.ndarray:
    closeness = (points @ centroids.T).toarray()  # [n, K]
    closeness -= squared_norms(centroids) / 2  # -‖x - c‖² / 2, but for x's own norm
    return closeness.argmax(axis=1)


def means(points: csr_array, labels: np.ndarray) -> csr_array:
    shares = 1 / np.bincount(labels)[labels]
    return csr_array((shares, (labels, np.arange(len(labels))))) @ points
