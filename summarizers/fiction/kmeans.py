"""§4.4: a sentence scores the size of its cluster. Centroids stay sparse."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from evaluation.ragged import places_within
from stas_core.document import English, Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.words import (
    Terms,
    has_words,
    per_story,
    random_draws,
    row_numbers,
    squared_norms,
    unit_rows,
    vectors,
)

Assign = Callable[[csr_array, csr_array], np.ndarray]  # points, centroids to labels
Centre = Callable[[csr_array, np.ndarray], csr_array]  # points, labels to centroids


def score(model: None, story: Story, english: English, constants: Constants) -> np.ndarray:
    c = constants
    return _sizes(story, c.terms, c.seed, c.cluster_size, c.kmeans_rounds)


@per_story
def _sizes(story: Story, terms: Terms, seed: int, size: int, rounds: int) -> np.ndarray:
    return _cluster_sizes(story, terms, seed, size, rounds, nearest, means)


def angular_score(model: None, story: Story, english: English, constants: Constants) -> np.ndarray:
    """§4.4.2: K-means under the loss Σ angle², each centroid found by SGD over single points."""
    c = constants
    schedule = (c.sgd_passes, c.sgd_step, c.sgd_decay)
    return _angular_sizes(story, c.terms, c.seed, c.cluster_size, c.kmeans_rounds, schedule)


@per_story
def _angular_sizes(
    story: Story, terms: Terms, seed: int, size: int, rounds: int, sgd: tuple[int, float, float]
) -> np.ndarray:
    passes, step, decay = sgd
    centre = partial(descend, steps=step / np.arange(1, passes + 1) ** decay)
    return _cluster_sizes(story, terms, seed, size, rounds, _smallest_angle, centre)


def _cluster_sizes(
    story: Story, terms: Terms, seed: int, size: int, rounds: int, assign: Assign, centre: Centre
) -> np.ndarray:
    """K = n / size sentences, drawn at random, are the first centroids, whichever the loss."""
    rows = np.flatnonzero(has_words(story))
    sizes = np.zeros(len(story.tagged))
    if len(rows):
        points = vectors(story, terms)[rows]
        first = np.argsort(random_draws(story, seed, "centroids")[rows])[
            : max(len(rows) // size, 1)
        ]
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


class Turn(NamedTuple):
    """One point, of length 1, for each of several centroids, which lie end to end in an array."""

    starts: np.ndarray  # [k] where each centroid starts in that array
    widths: np.ndarray  # [k] how many values it has
    owners: np.ndarray  # for each of the points' values: which centroid it goes with,
    places: np.ndarray  # its coordinate's place in that array,
    values: np.ndarray  # and the value


def _smallest_angle(points: csr_array, centroids: csr_array) -> np.ndarray:
    closeness = (points @ unit_rows(centroids).T).toarray()  # [n, K]
    # Sentences that share no word with any centroid are dealt round, or they would form a cluster.
    dealt = np.arange(points.shape[0]) % centroids.shape[0]
    return np.where(closeness.any(axis=1), closeness.argmax(axis=1), dealt)


def descend(points: csr_array, labels: np.ndarray, steps: np.ndarray) -> csr_array:
    """From each cluster's mean, one pass over its points, in order, for each step size.

    Clusters do not interact, so all take their j-th point at once. With the largest first,
    those that still have a j-th point are a prefix. A centroid has only its points' words.
    """
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    renumbered = np.argsort(by_size)
    labels = renumbered[labels]
    centroids = means(points, labels)
    centroids.sort_indices()
    turns = _turns(unit_rows(points), labels, centroids)
    prefixes = [centroids.data[: turn.widths.sum()] for turn in turns]
    for step in steps:
        for turn, moving in zip(turns, prefixes, strict=True):
            moving -= step * gradient(moving, turn)
    return centroids[renumbered]


def gradient(centroids: np.ndarray, turn: Turn) -> np.ndarray:
    """∂θ²/∂c = 2θ / sin θ × (c cos θ / ‖c‖ - u) / ‖c‖, for each centroid c and its point u."""
    norms = np.sqrt(np.add.reduceat(centroids * centroids, turn.starts))
    cosines = np.bincount(turn.owners, centroids[turn.places] * turn.values) / norms
    theta = np.arccos(np.maximum(np.minimum(cosines, 1), -1)) + 1e-20  # θ / sin θ is 1 at 0
    pull = 2 * theta / (np.sin(theta) * norms)
    slope = centroids * (pull * cosines / norms).repeat(turn.widths)
    slope[turn.places] -= pull[turn.owners] * turn.values
    return slope


def _turns(units: csr_array, labels: np.ndarray, centroids: csr_array) -> list[Turn]:
    rank = np.empty(len(labels), dtype=np.intp)  # of each point within its cluster
    rank[np.argsort(labels, kind="stable")] = places_within(np.bincount(labels))
    rows, width = row_numbers(units), units.shape[1]
    coordinates = row_numbers(centroids) * width + centroids.indices
    places = np.searchsorted(coordinates, labels[rows] * width + units.indices)
    starts = centroids.indptr.astype(np.intp)
    widths = np.diff(starts)
    ends = np.cumsum(np.bincount(rank[rows]))
    groups = np.split(np.argsort(rank[rows], kind="stable"), ends[:-1])
    return [
        Turn(starts[:k], widths[:k], labels[rows[group]], places[group], units.data[group])
        for k, group in zip(np.bincount(rank), groups, strict=True)
    ]
