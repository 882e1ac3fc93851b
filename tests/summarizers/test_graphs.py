import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from stas_core import Document, RunError
from summarizers.baselines import position_scores, with_ties_drawn
from summarizers.graphs import Graphs, combined, pacsum, pagerank, textrank, tfidf_similarity
from summarizers.selection import Selector

NAN = np.nan
SIMILARITY = np.array([[9.0, 4, 2], [4, 9, 6], [2, 6, 9]])
seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=25, deadline=None, derandomize=True)


@quick
@given(seeds, st.integers(1, 9), st.sampled_from([0.0, 0.5, 0.85]))
def test_pagerank_is_networkxs(seed, n, damping):
    generator = np.random.default_rng(seed)
    weights = generator.random((n, n)) * (generator.random((n, n)) < 0.3)
    graph = nx.from_numpy_array(weights, create_using=nx.DiGraph)
    expected = list(nx.pagerank(graph, damping, tol=1e-13, max_iter=1000).values())
    assert pagerank(weights, damping) == pytest.approx(expected)
    assert pagerank(sparse.csr_array(weights), damping) == pytest.approx(expected)


def test_tfidf_counts_stems_and_drops_stop_words_digits_and_short_words():
    sentences = ["The foxes ran, and a Fox hid 2015.", "A fox is by an ox in 2015.", "The ox."]
    idf = math.log((5 - 2 + 0.5) / (2 + 0.5))
    similarity = tfidf_similarity([*sentences, "Hens sleep.", ""])
    assert similarity[0, 1] == similarity[1, 0] == pytest.approx(2 * 1 * idf**2)
    assert np.count_nonzero(np.triu(similarity, 1)) == 1
    assert tfidf_similarity(["of the", "1"]).tolist() == [[0, 0], [0, 0]]


def test_pacsum_by_hand():
    # With the diagonal at 1 the range is 1 to 6, so β = 0.4 cuts at 3: e01 = 1, e12 = 3.
    assert pacsum(SIMILARITY, 0.4, 0.25) == pytest.approx([0.75, -0.25 + 2.25, -0.75])


def test_a_larger_lambda1_punishes_likeness_to_earlier_sentences():
    alike = np.full((5, 5), 2.0)
    assert pacsum(alike, 0, 1).tolist() == [0, -1, -2, -3, -4]
    assert pacsum(alike, 0, 0).tolist() == [4, 3, 2, 1, 0]
    papers = -2 * np.arange(5) + 1 * np.arange(5)[::-1]  # (λ1, λ2) = (−2, 1)
    assert pacsum(alike, 0, 2 / 3) == pytest.approx(papers / 3)


def test_textrank_by_hand():
    graph = nx.Graph([(0, 1, {"weight": 1}), (1, 2, {"weight": 3})])  # cut at 2 + 0.25 × 4
    assert textrank(SIMILARITY, 0.25) == pytest.approx(list(nx.pagerank(graph).values()), abs=1e-5)
    assert textrank(np.ones((1, 1))).tolist() == [1]


@quick
@given(seeds, st.integers(2, 8))
def test_textrank_knows_nothing_of_position(seed, n):
    generator = np.random.default_rng(seed)
    vectors, order = generator.normal(size=(n, 3)), generator.permutation(n)
    similarity = vectors @ vectors.T
    moved = similarity[np.ix_(order, order)]
    assert textrank(moved, 0.2) == pytest.approx(textrank(similarity, 0.2)[order])


@pytest.mark.parametrize("method", [lambda m: pacsum(m, 0.3, 0.6), lambda m: textrank(m, 0.3)])
def test_a_batch_scores_each_document_as_it_would_alone(method):
    matrices = [
        np.random.default_rng(i).random((n, n)) * (i + 1) for i, n in enumerate([3, 7, 1, 3])
    ]
    graphs = Graphs(matrices, at_most=5)
    assert graphs.candidates == [3, 5, 1, 3]
    for row, matrix, n in zip(graphs.scores(method), matrices, graphs.candidates, strict=True):
        assert row[:n] == pytest.approx(method(matrix[:5, :5])) and np.isnan(row[n:]).all()
    with pytest.raises(RunError, match="document 2"):
        Graphs([np.ones((2, 2)), np.full((2, 2), NAN)])


def test_the_combination_by_hand():
    stas = np.array([[0.5, 0.3, 0.2], [0.6, 0.4, NAN]])
    pacsum_scores = np.array([[-1.0, 1, 3, 96], [-2, -1, 50, NAN]])
    expected = [[0.4, 0.24 + 0.05, 0.16 + 0.15], [0.48, 0.32, NAN]]
    np.testing.assert_allclose(combined(stas, pacsum_scores, 0.8), expected)
    np.testing.assert_allclose(combined(stas, pacsum_scores[:, :2], 0)[0], [0, 1, 0])


def test_draws_decide_only_between_equal_scores():
    scores, draws = np.array([[0.0, 5, 0, -1, NAN]]), np.array([[1.0, 2, 3, 4, NAN]])
    np.testing.assert_array_equal(with_ties_drawn(scores, draws), [[1, 3, 2, 0, NAN]])


def test_picks_can_come_in_score_order_without_blocking():
    documents, scores = [Document("a", ("x y z",) * 4)], np.array([[1.0, 2, 0, 3]])
    selector = Selector(documents, [4], blocking=False, by_score=True)
    assert selector.select(scores).picks.tolist() == [[3, 1, 0]]


def test_position_scores_are_the_means_of_other_documents():
    learned_from = np.array([[0.2, 0.5, 0.3], [0.4, 0.6, NAN]])
    expected = [[0.3, 0.55, 0.3, 0], [0.3, NAN, NAN, NAN]]
    np.testing.assert_allclose(position_scores(learned_from, [4, 1]), expected)
