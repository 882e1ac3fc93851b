from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_allclose

from datamodules.inputs import shuffled_order
from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.config.tables import shared_row
from experiments.methods.stas_text import authors_ranking, search_of
from experiments.runner.pipeline import Pipeline
from summarizers.stas import PlusRanking, StasScorer

STAS, PLUS = map(shared_row, ("stas", "stas_plus"))
RANKING = PlusRanking(0, 1, "converged", layers="last", copy=True)


@pytest.mark.parametrize("profile", ["quick", "laptop", "paper"])
@pytest.mark.parametrize("dataset", ["cnndm", "nyt"])
def test_the_row_has_nothing_to_tune(profile, dataset):
    request = Request.parse(Settings, [f"profile={profile}", f"dataset={dataset}"])
    settings = request.overriding(PLUS.settings).settings
    assert not search_of(settings).space
    assert authors_ranking(settings) == RANKING


def test_the_papers_rows_keep_the_constants_that_name_their_cached_results():
    settings = Request.parse(Settings, []).overriding(STAS.settings).settings
    fixed = {"temperature": 1.0, "direction": "ji", "prior": "recovery"}
    assert search_of(settings).fixed == fixed
    tuned = {"gamma1": 0.92, "gamma2": 0.08, "iterations": 2}
    assert asdict(authors_ranking(settings)) == fixed | tuned


def test_the_row_reads_the_evidence_of_stas_with_each_windows_own_words(workspace):
    words = workspace.words("model.layers=2", "splits=validation")
    pipeline = Pipeline(Request.parse(Settings, words), [STAS, PLUS]).open()
    [stas], [plus] = pipeline.systems(STAS), pipeline.systems(PLUS)
    evidence = stas.evidence("validation")
    assert plus.evidence("validation").fingerprints == evidence.fingerprints
    tokens = evidence.inputs.open_tokens()
    sentences = [tokens[window].sentences for window in range(len(tokens))]
    expected = StasScorer(evidence.open(), sentences.__getitem__).scores(RANKING)
    assert_allclose(plus.scores("validation"), expected)
    assert plus.scored("validation").picks[0][0] == np.nanargmax(expected[0])

    shuffled = plus.evidence("validation", shuffled=True)
    moved = [[s[i] for i in shuffled_order(0, w, len(s))] for w, s in enumerate(sentences)]
    expected = StasScorer(shuffled.open(), moved.__getitem__).scores(RANKING)
    assert_allclose(shuffled.scorer().scores(RANKING), expected)
