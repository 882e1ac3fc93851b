from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stas_core import UserError
from summarizers.fiction import words
from summarizers.fiction.constants import Constants
from summarizers.fiction.selectors import SELECTORS, paragraph_first, random_sentences, select
from tests.summarizers.fiction.stories import random_story, story


def picks(sentences, scores, name="greedy", **constants):
    return select(name, np.array(scores), story(sentences), Constants(**constants)).picks


def test_greedy_by_hand():
    # Sentences 0 and 1 are (1/2, 1/2, 0) and (1/2, 0, 1/2): 60° apart, a similarity of 1/3.
    sentences = ["old ship", "old sea", "red gull", "the ship and the sea are far away"]
    # The gains start at 5, 4.5, x / 2 and 2.5. Sentence 0 cuts the second to 4.5 / (4/3) = 3.375.
    add_one = {"word_limit": 5, "redundancy_smoothing": 1}
    assert picks(sentences, [10, 9, 6.7, 20], **add_one) == [0, 1]
    assert picks(sentences, [10, 9, 6.8, 20], **add_one) == [0, 2]
    assert picks(sentences, [10, 9, 6.7, 20], **add_one, similarity="cosine") == [0, 2]
    # By default they become 4.5 / (1/3 + 0.001) = 13.46 and x / 2 / 0.001.
    assert picks(sentences, [10, 9, 0.026, 20], word_limit=5) == [0, 1]
    assert picks(sentences, [10, 9, 0.027, 20], word_limit=5) == [0, 2]
    assert picks(sentences, [10, 9, 6.7, 20], word_limit=9) == [0, 1, 2]
    assert picks(sentences, [10, 9, 6.7, 20], word_limit=9, length_exponent=0) == [3]
    chosen = select("greedy", np.array([10, 9, 1, 1]), story(sentences), Constants(**add_one))
    assert chosen.objective == pytest.approx(np.log(10 * 9 * 60 / 90))
    assert (chosen.is_exact, chosen.tied) == (None, 0)


def test_greedy_passes_over_what_does_not_fit_and_fills_up_with_zeros():
    tale = story(["a b c", "d e f", "g", "h i", "j"])
    chosen = select("greedy", np.array([9, 8, 1e-300, 0, 0]), tale, Constants(word_limit=6))
    assert chosen.picks == [0, 2, 4]


@pytest.mark.parametrize("name", SELECTORS)
def test_repeats_and_wordless_sentences_are_left_out(name):
    sentences, scores = ["Old ship.", "* * *", "old ship!", "a gull"], [2, 9, 3, 1]
    assert picks(sentences, scores, name) == [2, 3]
    assert picks(sentences, scores, name, repeats=True) == [0, 2, 3]


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("value", [0, 1])
def test_ties_are_reported_and_drawn_by_lot(name, value):
    tale = story([f"word{i}" for i in range(100)])
    chosen = select(name, np.full(100, value), tale, Constants(word_limit=11))
    assert chosen.tied == 1
    assert 25 < np.mean(chosen.picks) < 75
    assert select(name, np.arange(100), tale, Constants(word_limit=11)).tied == 0


def brute_force(scores, tale, slots, limit):
    x = words.vectors(tale, "words").toarray()
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    pair = np.maximum(np.arccos(np.minimum(x @ x.T, 1)), 0.01) / (np.pi / 2)
    return {
        chosen: np.log(scores[list(chosen)] + 1e-6).sum()
        + sum(np.log(pair[both]) for both in combinations(chosen, 2))
        for chosen in combinations(range(len(x)), slots)
        if sum(len(tale.document.sentences[i].split()) for i in chosen) < limit
    }


@given(st.integers(0, 999), st.integers(1, 9), st.integers(10, 35), st.floats(0, 1))
def test_backtracking_and_a_wide_beam_agree_with_brute_force(seed, size, limit, exponent):
    tale, generator = random_story(seed, size), np.random.default_rng(seed)
    scores = generator.random(size) ** 2 * (generator.random(size) < 0.8)
    shared = {"word_limit": limit, "repeats": True, "length_exponent": exponent}
    greedy, exact, wide = (
        select(name, scores, tale, Constants(beam_width=126, **shared)) for name in SELECTORS
    )
    narrow = select("beam", scores, tale, Constants(beam_width=1, **shared))
    feasible = brute_force(scores, tale, len(greedy.picks), limit)
    for chosen in (greedy, exact, wide, narrow):
        assert chosen.objective == pytest.approx(feasible[tuple(chosen.picks)])
    assert exact.is_exact
    assert [exact.objective, wide.objective] == pytest.approx([max(feasible.values())] * 2)


def test_past_its_budget_backtracking_says_so_and_is_no_worse_than_greedy():
    tale, scores = random_story(1), np.random.default_rng(1).random(30)
    shared = {"word_limit": 50, "length_exponent": 0}
    greedy, cut = (
        select(name, scores, tale, Constants(node_budget=3, **shared)) for name in SELECTORS[:2]
    )
    whole = select("backtracking", scores, tale, Constants(**shared))
    assert (cut.is_exact, whole.is_exact) == (False, True)
    assert greedy.objective <= cut.objective < whole.objective


@pytest.mark.parametrize("scores", [[1], [1, np.nan], [1, -1], [1, np.inf]])
def test_unsuitable_scores_are_refused(scores):
    with pytest.raises(UserError, match="each of its 2 sentences"):
        picks(["a", "b"], scores)


def test_paragraph_first():
    tale = story(["a b", "c", "d e f", "g", "h i", "j"], paragraphs=(0, 2, 4))
    assert paragraph_first(tale, Constants(word_limit=8)) == [0, 2, 4]
    assert paragraph_first(tale, Constants(word_limit=7)) == [0, 2]
    assert paragraph_first(tale, Constants(word_limit=5)) == [0, 4]


def test_random_sentences_are_uniform_and_depend_on_the_id():
    sentences, constants = [f"word{i}" for i in range(10)], Constants(word_limit=4)
    tale = story(sentences)
    draws = [random_sentences(tale, seed, constants) for seed in range(300)]
    assert np.bincount(np.ravel(draws)) == pytest.approx([90] * 10, abs=25)
    assert random_sentences(story(sentences), 0, constants) == draws[0]
    assert random_sentences(story(sentences, id="other"), 0, constants) != draws[0]
