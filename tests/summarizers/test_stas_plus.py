from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from stas_core import Evidence, UserError
from summarizers.stas import (
    PlusRanking,
    Ranking,
    StasScorer,
    copy_posterior,
    ranked_attention,
    ranking_of,
)

EVEN = (1 - np.eye(3)) / 2
texts = st.lists(st.lists(st.integers(2, 9), max_size=6), min_size=2, max_size=6)


def marked(sentences):
    return [[0, *words, 1] for words in sentences]


def random_evidence(seed, n):
    generator = np.random.default_rng(seed)
    return Evidence(generator.normal(0, 2, (2, 3, n, n)), generator.uniform(0.01, 1, n))


def test_a_worked_example():
    # In sentence 0, word 5 is copied from 1 with odds 1/2 : 2/5, and word 6 from 2 with 1/4 : 2/5.
    posterior = copy_posterior(EVEN, marked([[5, 6], [5], [6, 7]]))
    first = np.array([0, 5 / 9, 5 / 13])
    assert_allclose(posterior, [first / first.sum(), [1, 0, 0], [1, 0, 0]])


def test_a_sentence_that_shares_only_its_markers_keeps_its_attention():
    attention = np.array([[0, 0.9, 0.1], [0.5, 0, 0.5], [0.3, 0.7, 0]])
    posterior = copy_posterior(attention, marked([[5], [5], [6]]))
    assert_allclose(posterior, [[0, 1, 0], [1, 0, 0], [0.3, 0.7, 0]])


@given(texts, st.integers(0, 99))
def test_the_posterior_is_stochastic_and_knows_no_position(text, seed):
    attention = ranked_attention(random_evidence(seed, len(text)), Ranking(0, 1, 1))
    posterior = copy_posterior(attention, marked(text))
    assert_allclose(posterior.sum(axis=1), 1)
    assert (posterior >= 0).all()
    assert not posterior.diagonal().any()
    order = np.random.default_rng(seed).permutation(len(text))
    cells = np.ix_(order, order)
    moved = copy_posterior(attention[cells], marked([text[i] for i in order]))
    assert_allclose(moved, posterior[cells])


def test_the_last_layer_is_read_alone():
    heads = np.log([[[0.1, 0.1, 0.8]] * 3, [[0.5, 0.4, 0.1]] * 3])
    attention = ranked_attention(Evidence(heads[:, None]), PlusRanking(0, 1, 1, layers="last"))
    assert_allclose(attention, [[0, 0.8, 0.2], [5 / 6, 0, 1 / 6], [5 / 9, 4 / 9, 0]])


def test_one_scorer_keeps_each_kind_of_attention_apart():
    documents = [marked([[5, 6], [5], [6, 7]]), marked([[5]]), marked([[7], [8, 9], [9, 7]])]
    evidence = [random_evidence(seed, len(each)) for seed, each in enumerate(documents)]
    rankings = [
        PlusRanking(0, 1, 1, prior="uniform", layers=layers, copy=copy)
        for layers in ("all", "last")
        for copy in (False, True)
    ]
    scorer = StasScorer(evidence, documents.__getitem__)
    for ranking in rankings:
        scores = scorer.scores(ranking)
        assert scores[1, 0] == 1
        assert_allclose(scores[2], ranked_attention(evidence[2], ranking, documents[2]).mean(0))
    assert_array_equal(scorer.scores(rankings[0]), scorer.scores(Ranking(0, 1, 1, prior="uniform")))


def test_copying_never_goes_on_without_the_right_sentences():
    ranking, evidence = PlusRanking(0, 1, 1, copy=True), random_evidence(0, 3)
    with pytest.raises(ValueError, match="subwords"):
        StasScorer([evidence]).scores(ranking)
    with pytest.raises(ValueError, match="3 sentences, not 2"):
        ranked_attention(evidence, ranking, marked([[5], [5]]))


@pytest.mark.parametrize("ranking", [Ranking(0, 1, 2), PlusRanking(0, 1, 2, copy=True)])
def test_constants_give_back_their_ranking(ranking):
    assert ranking_of(asdict(ranking)) == ranking


@pytest.mark.parametrize("wrong", [{"layers": "first"}, {"copy": 1}])
def test_bad_constants_are_refused(wrong):
    with pytest.raises(UserError, match=f"{next(iter(wrong))} cannot be"):
        PlusRanking(0, 1, 1, **wrong)
