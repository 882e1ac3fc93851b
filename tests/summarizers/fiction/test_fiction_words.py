"""The scorers that weigh single words: TextRank, nouns and adjectives, and verbs."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import percentileofscore, truncnorm

from summarizers.fiction import parts_of_speech, textrank
from summarizers.fiction.constants import Constants
from summarizers.fiction.scorers import fit, score
from tests.summarizers.fiction.stories import ENGLISH, random_story, story

DEFAULTS = Constants()


@pytest.mark.parametrize(("window", "damping"), [(2, 0.85), (1, 0.5), (5, 0.95)])
def test_textrank_agrees_with_networkx(window, damping):
    tale, constants = random_story(window), Constants(window=window, damping=damping, keywords=4)
    kept = [[t.text.lower() for t in s if t.tag in ("NOUN", "PROPN", "ADJ")] for s in tale.tagged]
    text = [word for sentence in kept for word in sentence]
    edges = {(word, later) for i, word in enumerate(text) for later in text[i + 1 :][:window]}
    ranks = nx.pagerank(nx.DiGraph(edges), alpha=damping, tol=1e-14, max_iter=1000)
    top = sorted(ranks, key=ranks.get, reverse=True)[:4]

    graph = textrank.keyword_graph(tale, constants)
    assert sorted(graph.edges) == sorted(edges)
    assert graph.ranks == pytest.approx(ranks)
    assert graph.keywords == top
    expected = [sum(ranks[word] for word in top if word in sentence) for sentence in kept]
    assert score("textrank", None, tale, ENGLISH, constants) == pytest.approx(expected)


def test_keywords_that_share_an_edge_become_a_phrase():
    tale = story(["the old ship.", "a cook.", "old, ship.", "a gull.", "old ship.", "a mast, old."])
    constants = Constants(window=1, keywords=2)
    graph = textrank.keyword_graph(tale, constants)
    old, both = graph.ranks["old"], graph.ranks["old"] + graph.ranks["ship"]
    assert graph.phrases == [(("old", "ship"), both, 2)]
    assert score("textrank", None, tale, ENGLISH, constants) == pytest.approx(
        [both, 0, both, 0, both, old]
    )
    whole = replace(constants, lone_keywords=False)
    assert score("textrank", None, tale, ENGLISH, whole) == pytest.approx([both, 0, 0, 0, both, 0])


@given(st.integers(1, 500), st.floats(0, 1), st.floats(0.1, 1000))
def test_the_truncated_density_agrees_with_scipy(last, share, deviation):
    x, mean = np.arange(last + 1), share * last
    expected = truncnorm.pdf(x, -mean / deviation, (last - mean) / deviation, mean, deviation)
    actual = parts_of_speech.truncated_density(x, mean, deviation, last)
    np.testing.assert_allclose(actual, expected, rtol=1e-8, atol=1e-300)


def test_a_worked_example_of_nouns():
    tale = story(["the ship.", "they sleep.", "they say.", "a sea, ships."], ["they say sea lamp."])
    in_story = np.array([3, 2, 1]) / (9 + 7)  # ship, sea and lamp; 9 words, of 7 lemmas
    ship, sea, lamp = in_story / [ENGLISH.probability(word) for word in ("ship", "sea", "lamp")]
    ship *= truncnorm.pdf(0, -1, 1, 1.5, 1.5)  # at sentence 3, too
    sea *= truncnorm.pdf([2, 3], -3, 0, 3, 1)  # seen once, so its variance is the floor
    actual = score("noun_adjective", None, tale, ENGLISH, DEFAULTS)
    assert actual == pytest.approx([ship, 0, 0, (ship + sea[1]) / 2])
    # The summary's sentence is nearest to sentence 2, and the story has no lamp.
    actual = parts_of_speech.noun_adjective_score(None, tale, ENGLISH, DEFAULTS, "summaries")
    assert actual == pytest.approx([(sea[0] + lamp / 3) / 2])


def test_a_verb_scores_its_percentile_among_the_storys_mentions():
    training = story(["say say say sail kill."], ["kill kill."], ["kill sail."])
    say, sail, kill, unseen = 1 / 4, 2 / 2, 4 / 2, 1 / 1
    tale = story(["they say.", "say, kill.", "the sea.", "sail, hide, say."], ["kill."])
    population = [say, say, kill, sail, unseen, say]
    low, middle, high = percentileofscore(population, [say, sail, kill], kind="mean") / 100
    fitted = fit("verb", [training], ENGLISH, DEFAULTS)
    assert score("verb", fitted, tale, ENGLISH, DEFAULTS) == pytest.approx(
        [low, (low + high) / 2, 0, (2 * middle + low) / 3]
    )
    in_summary = parts_of_speech.verb_score(fitted["model"], tale, ENGLISH, DEFAULTS, "summaries")
    assert in_summary == pytest.approx([high])
