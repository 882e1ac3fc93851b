import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation import overlap, rouge
from evaluation.scoring import SelectionScorer
from stas_core import Document, UserError

SENTENCES = st.lists(st.sampled_from(["a", "b", "c", "went", "go", "."]), max_size=7).map(" ".join)
TEXTS = st.lists(SENTENCES, max_size=4).map(tuple)
REFERENCES = st.lists(TEXTS, min_size=1, max_size=2).map(tuple)
DOCUMENT = Document("d", ("a b", "c d", "e"), (("a b c d",),))


def rouge_of(documents, picks):
    rows = zip(documents, picks, strict=True)
    summaries = [[document.sentences[i] for i in row if i >= 0] for document, row in rows]
    return rouge(summaries, [document.references for document in documents])


@given(st.lists(st.builds(Document, st.just("d"), TEXTS, REFERENCES), max_size=4), st.integers(0))
def test_equals_rouge_on_the_same_picks(documents, seed):
    generator = np.random.default_rng(seed)
    candidates = np.array([min(len(document.sentences), 3) for document in documents], int)
    scorer = SelectionScorer(documents, candidates)
    for _ in range(3):  # later calls reuse what earlier ones matched
        picks = generator.integers(-1, candidates[:, None], (len(documents), 3))
        np.testing.assert_array_equal(scorer.score(picks), rouge_of(documents, picks))


def test_equals_rouge_across_blocks_and_long_sentences(monkeypatch):
    generator = np.random.default_rng(0)

    def text(count):
        lengths = generator.choice([3, 12, 70], count)
        return tuple(" ".join(generator.choice(list("abcdefgh"), n)) for n in lengths)

    documents = [Document(str(n), text(6), (text(2), text(1))) for n in range(12)]
    all_picks = generator.integers(-1, 6, (3, 12, 3))
    expected = [rouge_of(documents, picks) for picks in all_picks]
    monkeypatch.setattr(overlap, "_LCS_BUDGET", 1000)
    scorer = SelectionScorer(documents)
    np.testing.assert_array_equal([scorer.score(picks) for picks in all_picks], expected)


def test_order_of_picks_and_of_metrics():
    scorer = SelectionScorer([DOCUMENT, DOCUMENT])
    scores = scorer.score(np.array([[0, 1], [1, 0]]), ["rouge2", "rouge1"])
    np.testing.assert_allclose(scores, [[100, 100], [200 / 3, 100]])


@pytest.mark.parametrize("picks", [[[2]], [[-2]], [0], [[0], [0]], [[0.5]]])
def test_picks_that_are_not_candidates_are_refused(picks):
    with pytest.raises(ValueError, match="picks"):
        SelectionScorer([DOCUMENT], [2]).score(np.array(picks))


def test_a_document_needs_a_reference():
    with pytest.raises(UserError, match="lonely has no reference"):
        SelectionScorer([Document("lonely", ("a",))])
