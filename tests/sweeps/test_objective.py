import numpy as np
import pytest

from evaluation.scoring import SelectionScorer
from stas_core import Document, UserError
from summarizers.selection import Selector
from sweeps.objective import selection_objective

DOCUMENTS = [
    Document("a", ("x y", "c a b"), (("a b c",),)),  # the second scores 100, 50 and 66.7
    Document("b", ("d e", "x y"), (("d e",),)),  # the first scores 100 throughout
]


def objective_for(metric, documents=DOCUMENTS):
    selector = Selector(documents, [2] * len(documents), count=1, blocking=False)
    return selection_objective(
        lambda params: np.array(params["scores"]), selector, SelectionScorer(documents), metric
    )


@pytest.mark.parametrize(
    ("metric", "value"),
    [("rouge1", 100), ("rouge2", 75), ("rougeL", 250 / 3), ("mean", (175 + 250 / 3) / 3)],
)
def test_mean_rouge_and_share_of_ties(metric, value):
    outcome = objective_for(metric)({"scores": [[0.1, 0.9], [0.5, 0.5]]})
    assert outcome.value == pytest.approx(value)
    assert outcome.tied == 0.5


def test_unknown_metric():
    with pytest.raises(UserError, match="rouge3"):
        objective_for("rouge3")


def test_no_documents():
    with pytest.raises(UserError, match="no validation documents"):
        objective_for("rouge1", [])({"scores": np.empty((0, 0))})
