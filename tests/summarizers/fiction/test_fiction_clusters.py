import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.cluster import KMeans

from summarizers.fiction import kmeans, words
from summarizers.fiction.constants import Constants
from summarizers.fiction.scorers import score
from tests.summarizers.fiction.stories import ENGLISH, story

STEPS = 1 / np.sqrt(np.arange(1, 26))


def points(seed, count):
    generator = np.random.default_rng(seed)
    x = generator.random((count, 8)) * (generator.random((count, 8)) < 0.4)
    x[np.arange(count), generator.integers(8, size=count)] += generator.random(count) * 3 + 0.5
    return x


def loss(centroid, x):
    x = np.atleast_2d(x)
    cosines = x @ centroid / np.linalg.norm(x, axis=1) / np.linalg.norm(centroid)
    return np.sum(np.arccos(np.minimum(cosines, 1)) ** 2)


def slope(centroid, x):
    return np.array([loss(centroid + h, x) - loss(centroid - h, x) for h in np.eye(8) / 1e6]) * 5e5


def test_tfidf_is_the_count_over_the_number_of_sentences_with_the_word():
    tale = story(["Sea sea ship.", "ship, ships", "?"])
    assert words.vectors(tale, "words").toarray().tolist() == [[2, 0.5, 0], [0, 0.5, 1], [0, 0, 0]]
    assert words.vectors(tale, "lemmas").toarray().tolist() == [[2, 0.5], [0, 1], [0, 0]]


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_agrees_with_scikit_learn(seed):
    x = points(seed, 60)
    labels = kmeans.lloyd(csr_array(x), csr_array(x[:6]), 99, kmeans.nearest, kmeans.means)
    assert labels.tolist() == KMeans(6, init=x[:6], n_init=1, tol=0).fit(x).labels_.tolist()


@pytest.mark.parametrize("name", ["kmeans", "kmeans_angular"])
def test_a_sentence_scores_the_size_of_its_cluster(name):
    tale = story(["old ship", "a gull", "old ship", "…", "cook", "old ship", "a gull"])
    assert score(name, None, tale, ENGLISH, Constants(cluster_size=1)).tolist() == [
        3, 2, 3, 0, 1, 3, 2
    ]  # fmt: skip
    assert set(score(name, None, tale, ENGLISH, Constants())) == {0, 6}


def test_only_the_angular_loss_ignores_length():
    tale, constants = story(["sea", "sea sea sea sea", "gull"]), Constants(cluster_size=1)
    assert score("kmeans", None, tale, ENGLISH, constants).tolist() == [1, 1, 1]
    assert score("kmeans_angular", None, tale, ENGLISH, constants).tolist() == [2, 2, 1]


def test_the_gradient_agrees_with_finite_differences():
    x, centroids = points(0, 3), np.random.default_rng(1).normal(size=(3, 8))
    units = x / np.linalg.norm(x, axis=1, keepdims=True)
    owners, columns = units.nonzero()
    turn = kmeans.Turn(
        np.arange(3) * 8, np.full(3, 8), owners, owners * 8 + columns, units[owners, columns]
    )
    expected = np.concatenate([slope(c, point) for c, point in zip(centroids, x, strict=True)])
    assert kmeans.gradient(centroids.ravel(), turn) == pytest.approx(expected, abs=1e-6)


def test_stepping_all_clusters_at_once_is_sgd_on_each():
    x, labels = points(2, 10), np.array([2, 1, 1, 0, 2, 1, 3, 1, 2, 0])
    actual = kmeans.descend(csr_array(x), labels, STEPS[:3]).toarray()
    for cluster in range(4):
        centroid = x[labels == cluster].mean(axis=0)
        for step in STEPS[:3]:
            for point in x[labels == cluster]:
                centroid = centroid - step * slope(centroid, point)
        assert actual[cluster] == pytest.approx(centroid, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_sgd_lowers_the_loss_from_the_means_to_near_the_least(seed):
    x = points(seed, 5)
    (centroid,) = kmeans.descend(csr_array(x), np.zeros(5, int), STEPS).toarray()
    least = minimize(loss, x.mean(axis=0), args=(x,)).fun
    assert loss(centroid, x) < min(loss(x.mean(axis=0), x), 1.005 * least)
