from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.stats import poisson

from summarizers.coverage.selector import Goal, Matches, Texts, select

GOAL = Goal(summary_length=15, pair_weight=1.5, fault_cost=0.7)


def case(seed):
    """Seven sentences of words that are their own stems, and a rate for each term."""
    rng = np.random.default_rng(seed)
    words = ["he", "cat", "dog", "ran", "sat", "far", "big", "red", "sun", "sea", "old", "box"]
    sentences = [" ".join(rng.choice(words, rng.integers(4, 11))) + " ." for _ in range(7)]
    texts = Texts([sentences])
    return sentences, texts, rng.gamma(0.5, 1.0, len(texts.terms))


def by_term(texts, rates):
    terms = texts.terms
    stems = [terms.stems[i] for i in terms.stem]
    pairs = [(stems[a], stems[b]) for a, b in zip(terms.left, terms.right, strict=True)]
    return dict(zip(stems + pairs, rates, strict=True))


def held(sentences, picks):
    each = [sentences[i].split()[:-1] for i in picks]
    return Counter(term for words in each for term in [*words, *pairwise(words)])


def valuer(sentences, texts, rates):
    """The objective, written out with SciPy."""
    tails = dict(by_term(texts, poisson.sf(np.arange(70), rates[:, None]).cumsum(1)))

    def value(picks):
        counts = held(sentences, picks)
        weights = {term: 1 if isinstance(term, str) else GOAL.pair_weight for term in counts}
        matches = sum(weights[term] * tails[term][count - 1] for term, count in counts.items())
        lengths = [len(sentences[i].split()) - 1 for i in picks]
        orphans = sum(i > 0 and sentences[i][:3] == "he " and i - 1 not in picks for i in picks)
        faults = orphans + sum(len(set(sentences[i].split())) - 1 < 6 for i in picks)
        return (matches - GOAL.fault_cost * faults) / (sum(lengths) + GOAL.summary_length)

    return value


def test_each_mention_is_worth_the_tail_of_a_poisson():
    texts = Texts([["a " * 900, "b b c"]])
    rates = np.array([800.0, 0.3, 0.0, 1e-4, 2.0, 5.0])
    counts = [900, 2, 1, 899, 1, 1]
    tails = [poisson.sf(np.arange(n), rate) for n, rate in zip(counts, rates, strict=True)]
    assert texts.mentions.worth(rates, 1.0) == pytest.approx(np.concatenate(tails), abs=1e-8)


def test_expected_matches_are_the_mean_overlap_with_drawn_summaries():
    sentences, texts, rates = case(0)
    matches, total = Matches(texts.mentions, texts.mentions.worth(rates, 1.0)), 0
    for pick in (4, 0, 2):
        total += matches.gains()[pick]
        matches.move(np.array([pick]), 1)
    drawn = by_term(texts, np.random.default_rng(1).poisson(rates[:, None], (len(rates), 20_000)))
    overlaps = sum(np.minimum(drawn[term], n) for term, n in held(sentences, [0, 2, 4]).items())
    assert total == pytest.approx(overlaps.mean(), abs=0.08)


def test_the_search_is_nearly_always_the_best_of_all_sets():
    shares = []
    for seed in range(40):
        sentences, texts, rates = case(seed)
        value = valuer(sentences, texts, rates)
        usable = np.flatnonzero(~texts.is_spare).tolist()
        assert select(texts, rates, GOAL, count=1)[0] == [max(usable, key=lambda i: value([i]))]
        best = max(map(value, combinations(usable, 3)))
        shares.append(value(select(texts, rates, GOAL, count=3)[0]) / best)
    assert np.isclose(shares, 1).mean() >= 0.85
    assert min(shares) > 0.93


def test_within_a_budget_it_is_close_to_the_best_of_all_sets():
    shares = []
    for seed in range(15):
        sentences, texts, rates = case(seed)
        value, words = valuer(sentences, texts, rates), texts.terms.words
        sets = [s for n in range(1, 6) for s in combinations(range(7), n) if words[[*s]].sum() < 26]
        picks = select(texts, rates, GOAL, words=25)[0]
        assert tuple(picks) in sets
        shares.append(value(picks) / max(map(value, sets)))
    assert np.mean(shares) > 0.95


@pytest.mark.parametrize("size", [{"count": 3}, {"words": 20}])
def test_a_text_fares_the_same_among_others(size):
    each = [case(seed)[0][: seed + 1] for seed in range(7)]

    def picks(texts):
        texts = Texts(texts)
        return select(texts, texts.terms.counts**1.5 / 7, GOAL, **size)

    assert picks(each) == [picks([text])[0] for text in each]


def test_what_is_covered_is_not_picked_again():
    said = ["Floods closed the coast road on Monday.", "On Monday floods closed the coast road."]
    texts = Texts([[*said, "Engineers expect repairs to take several weeks."]])
    rates = 0.3 * texts.terms.counts
    assert select(texts, rates, GOAL, count=2)[0][1] == 2
    assert select(texts, rates, replace(GOAL, saturates=False), count=2) == [[0, 1]]
