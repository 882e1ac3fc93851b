import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stas_core import Document, RunError, UserError
from summarizers.selection import Selector


def naive(sentences, scores, count, blocking, tie_order=1):
    picks, seen = [], set()
    for i in sorted(range(len(scores)), key=lambda i: (-round(scores[i], 5), tie_order * i)):
        words = sentences[i].split()
        trigrams = {" ".join(words[k : k + 3]) for k in range(len(words) - 2)}
        if len(picks) < count and not (blocking and trigrams & seen):
            picks.append(i)
            seen |= trigrams
    return picks if blocking else sorted(picks)


def select(sentences, scores, **options):
    selector = Selector([Document("d", tuple(sentences))], [len(scores)], **options)
    selection = selector.select(np.array([scores]))
    return selection.picks[0].tolist(), bool(selection.tied[0])


def test_output_is_in_score_order_only_with_blocking():
    assert select("abcd", [2, 1, 4, 3], blocking=True) == ([2, 3, 0], False)
    assert select("abcd", [2, 1, 4, 3], blocking=False) == ([0, 2, 3], False)


def test_trigrams_keep_case_and_punctuation_and_nothing_is_back_filled():
    sentences = ["the old mill shut", "at the old\tmill", "The old mill", "the old mill."]
    assert select(sentences, [4, 3, 2, 1], blocking=True)[0] == [0, 2, 3]
    assert select(sentences[:3], [4, 3, 2], blocking=True)[0] == [0, 2, -1]


def test_a_skipped_sentence_blocks_nothing():
    assert select(["a b c", "a b c d", "b c d"], [3, 2, 1], blocking=True)[0] == [0, 2, -1]


def test_rounding_makes_ties_and_they_fall_to_the_earlier_sentence():
    scores = [0.300001, 0.300004]
    assert select("ab", scores, count=1, blocking=False) == ([0], True)
    assert select("ab", scores, count=1, blocking=False, decimals=None) == ([1], False)


def test_a_tie_that_changes_only_the_order_is_not_counted():
    assert select("abcd", [2, 2, 2, 1], blocking=True) == ([0, 1, 2], False)


sentence = st.lists(st.sampled_from(["a", "b", "A"]), max_size=7).map(" ".join)
scored = st.tuples(sentence, st.sampled_from([-1, 0, 0.1, 0.100004, 0.100006, 0.5, 7]))
article = st.tuples(st.lists(scored, max_size=11), st.lists(sentence, max_size=2))


@settings(max_examples=150)
@given(st.lists(article, max_size=4), st.integers(1, 4), st.booleans())
def test_selection_equals_a_naive_loop(articles, count, blocking):
    documents = [Document("d", (*(s for s, _ in head), *tail)) for head, tail in articles]
    sizes = [len(head) for head, _ in articles]
    scores = np.full((len(articles), max(sizes, default=0)), np.nan)
    for row, (head, _) in zip(scores, articles, strict=True):
        row[: len(head)] = [value for _, value in head]
    scores.flags.writeable = False
    selection = Selector(documents, sizes, count=count, blocking=blocking).select(scores)
    assert selection.picks.shape == (len(articles), count)
    for d, document in enumerate(documents):
        case = (document.sentences, scores[d, : sizes[d]].tolist(), count, blocking)
        expected = naive(*case)
        assert selection.picks[d].tolist() == expected + [-1] * (count - len(expected))
        assert selection.tied[d] == (set(expected) != set(naive(*case, tie_order=-1)))


def test_a_document_of_thousands_of_sentences():
    generator = np.random.default_rng(0)
    sentences = [" ".join(map(str, row)) for row in generator.integers(20, size=(5000, 12))]
    scores = generator.random(5000).tolist()
    expected = naive(sentences, scores, 100, blocking=True)
    assert set(expected) != set(naive(sentences, scores, 100, blocking=False))
    assert select(sentences, scores, count=100, blocking=True)[0] == expected


def test_only_candidates_are_chosen():
    selector = Selector([Document("d", tuple("abcd"))], [2], blocking=False)
    assert selector.select(np.array([[1, 2, 3, 4]])).picks.tolist() == [[0, 1, -1]]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_broken_score_never_becomes_lead(bad):
    with pytest.raises(RunError, match="Sentence 2 of document 'd'"):
        select("abcd", [1, bad, 2, 3], blocking=False)


def test_mismatched_arguments_are_refused():
    documents = [Document("d", ("a", "b"))] * 2
    with pytest.raises(ValueError, match="3 sentences"):
        Selector(documents, [2, 3], blocking=False)
    with pytest.raises(ValueError, match="scores"):
        Selector(documents, [2, 2], blocking=False).select(np.ones((1, 2)))
    with pytest.raises(UserError, match="1 or more"):
        Selector(documents, [2, 2], count=0, blocking=False)
