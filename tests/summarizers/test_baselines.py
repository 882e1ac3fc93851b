import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from stas_core import Document
from summarizers.baselines import lead, random_scores
from summarizers.selection import Selector


def test_lead_takes_what_there_is_and_blocks_nothing():
    selection = lead([Document("long", ("a b c",) * 5), Document("short", ("a",))])
    assert selection.picks.tolist() == [[0, 1, 2], [0, -1, -1]]
    assert not selection.tied.any()


def test_random_scores_follow_the_seed_and_the_id_alone():
    a, b, c = (Document(name, ("s",) * 12) for name in "abc")
    scores = random_scores([a, b, c], [9, 12, 9], seed=1)
    assert np.isnan(scores[0, 9:]).all()
    assert_array_equal(random_scores([c, a], [9, 9], seed=1), scores[[2, 0], :9])
    assert (scores[0, :9] != scores[2, :9]).any()
    assert (random_scores([b], [12], seed=2) != scores[1]).any()


def test_random_picks_favour_no_position_and_never_tie():
    documents = [Document(str(number), ("s",) * 10) for number in range(2000)]
    sizes = [10] * 2000
    selector = Selector(documents, sizes, blocking=False)
    selection = selector.select(random_scores(documents, sizes, seed=0))
    assert_allclose(np.bincount(selection.picks.ravel()) / 2000, 0.3, atol=0.04)
    assert not selection.tied.any()
