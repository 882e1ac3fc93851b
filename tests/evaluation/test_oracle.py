import numpy as np
import pytest
from scipy.stats import entropy

from evaluation import rouge
from evaluation.oracle import kl_divergence, oracle, position_counts
from stas_core import Document

SENTENCES = (
    "Rain fell all day.",
    "Mayors opened bridges.",
    "It cost a lot.",
    "The mayor opened it.",
)
GOLD = (("The mayor opened a bridge.", "It cost a lot."),)


def test_the_oracle_stops_when_nothing_helps_and_keeps_to_its_limits():
    document = Document("a", (*SENTENCES[:3], SENTENCES[2]), GOLD)
    assert oracle([document], 3) == [[1, 2]]
    assert oracle([document], 1) == [[2]]
    assert oracle([document], words_below=7) == [[2]]
    assert oracle([document], words_below=4) == [[1]]
    assert oracle([Document("b", ("Nothing here.", "?"), GOLD)], 3) == [[]]


@pytest.mark.parametrize("seed", range(20))
def test_its_first_pick_is_the_best_sentence_by_rouge_itself(seed):
    generator = np.random.default_rng(seed)

    def text():
        return " ".join(generator.choice(list("abcdef"), generator.integers(2, 9)))

    sentences, references = tuple(text() for _ in range(6)), ((text(), text()), (text(),))
    values = rouge([[each] for each in sentences], [references] * 6)[:, :2].sum(1)
    [[pick]] = oracle([Document("a", sentences, references)], 1)
    assert values[pick] == pytest.approx(values.max(), abs=0.01)


def test_only_the_first_twelve_positions_count():
    assert position_counts([[0, 11, 12], [0]]).sum(0).tolist() == [2, *[0] * 10, 1]


def test_kl_is_scipys_and_lead3s_zeros_add_nothing():
    best = np.arange(12.0, 0, -1)
    lead3 = np.array([7.0] * 3 + [0] * 9)
    assert kl_divergence(lead3, best) == pytest.approx(entropy(lead3, best))
    assert kl_divergence(best[::-1], best) == pytest.approx(entropy(best[::-1], best))
    assert kl_divergence(3 * best, best) == pytest.approx(0)
    assert kl_divergence(np.array([1, 1]), np.array([3, 0])) == pytest.approx(
        entropy([1, 1], [3, 0.5])
    )
