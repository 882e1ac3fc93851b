import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from stas_core import Evidence, RunError, UserError
from summarizers.stas import Ranking, StasScorer, attention_matrix

A = np.array([[0, 0.5, 0.5], [1, 0, 0], [0.25, 0.75, 0]])


def evidence_of(matrix, recovery=None):
    """One head whose A is `matrix`. Renormalising removes whatever is on the diagonal."""
    logits = np.log(np.maximum(matrix + np.eye(len(matrix)), 1e-300))
    return Evidence(logits[None, None], None if recovery is None else np.array(recovery))


def random_evidence(seed, n, spread=2.0):
    generator = np.random.default_rng(seed)
    return Evidence(generator.normal(0, spread, (2, 3, n, n)), generator.uniform(0.01, 1, n))


def score(evidence, ranking):
    return StasScorer([evidence]).scores(ranking)[0]


rankings = st.builds(
    Ranking,
    gamma1=st.floats(0, 1),
    gamma2=st.floats(0.01, 1),
    iterations=st.sampled_from([1, 2, 3, "converged"]),
    temperature=st.sampled_from([1.0, 1.3]),
    direction=st.sampled_from(["ji", "ij"]),
    prior=st.sampled_from(["recovery", "uniform"]),
)


@pytest.mark.parametrize("reading", ["masked", "unmasked"])
def test_scores_equal_the_authors(shared_data, reading):
    documents = json.loads((shared_data / "stas-parity/expected.json").read_bytes())["documents"]
    evidence = [evidence_of(np.array(d[f"attention_{reading}"]), d["r_hat"]) for d in documents]
    scores = StasScorer(evidence).scores(Ranking(0.92, 0.08, 2))
    assert scores.shape == (8, 30)
    for row, document in zip(scores, documents, strict=True):
        n = document["sentences_kept"]
        assert_allclose(row[:n], document[f"scores_{reading}"], rtol=2e-6)
        assert np.isnan(row[n:]).all()


def test_heads_are_averaged_before_the_diagonal_is_removed():
    heads = np.log([[[0.8, 0.1, 0.1]] * 3, [[0.2, 0.7, 0.1]] * 3])  # their mean is .5 .4 .1
    expected = [[0, 0.8, 0.2], [5 / 6, 0, 1 / 6], [5 / 9, 4 / 9, 0]]
    assert_allclose(attention_matrix(heads[None]), expected)
    assert_allclose(attention_matrix(heads[:, None]), expected)
    assert_allclose(attention_matrix(1.3 * heads[None], temperature=1.3), expected)


@given(
    st.integers(0, 99), st.integers(2, 8), st.floats(0.5, 2), st.sampled_from(["f2", "f4", "f8"])
)
def test_attention_equals_the_plain_formula(seed, n, temperature, dtype):
    logits = random_evidence(seed, n).attention_logits.astype(dtype)
    logits.flags.writeable = False
    weights = np.exp(logits.astype(float) / temperature)
    mean = (weights / weights.sum(-1, keepdims=True)).mean(1).mean(0) * (1 - np.eye(n))
    assert_allclose(attention_matrix(logits, temperature), mean / mean.sum(1, keepdims=True))


def test_attention_survives_a_diagonal_that_holds_all_the_mass():
    logits = evidence_of(A).attention_logits + 5000 * np.eye(3)
    assert_allclose(attention_matrix(logits), A, atol=1e-12)


@pytest.mark.parametrize(
    ("ranking", "expected"),
    [
        # r̃ = (.5, .3, .2), Aᵀr̃ = (.35, .4, .25), Ar̃ = (.25, .5, .35), and γ1 / n = 0.2.
        (Ranking(0.6, 0.4, 1), [0.24, 0.22, 0.14]),
        (Ranking(6, 4, 1), [0.24, 0.22, 0.14]),
        (Ranking(0.6, 0.4, 1, direction="ij"), [0.2, 0.26, 0.18]),
        (Ranking(0.6, 0.4, 1, prior="uniform"), [0.7, 0.7, 0.4]),
        (Ranking(0, 1, 2), [0.4625, 0.3625, 0.175]),
        (Ranking(1, 0, "converged"), [0.5, 0.3, 0.2]),
    ],
)
def test_worked_examples(ranking, expected):
    scores = score(evidence_of(A, [0.05, 0.03, 0.02]), ranking)
    assert_allclose(scores, np.array(expected) / sum(expected))


@given(st.integers(0, 99), st.integers(3, 30))
def test_converged_scores_are_the_leading_eigenvector(seed, n):
    evidence = random_evidence(seed, n, spread=1)
    values, vectors = np.linalg.eig(attention_matrix(evidence.attention_logits).T)
    leading = vectors[:, values.real.argmax()].real
    scores = score(evidence, Ranking(0.5, 0.5, "converged", prior="uniform"))
    assert_allclose(scores, leading / leading.sum(), atol=1e-5)


def test_a_ranking_that_never_converges_stops_after_22_steps():
    evidence = evidence_of(np.array([[0, 1], [1, 0]]), [0.9, 0.1])
    # Each step multiplies the gap by (γ1/2 − γ2) / (γ1/2 + γ2).
    gap = 0.8 * (-0.85 / 0.95) ** 22
    assert_allclose(score(evidence, Ranking(0.1, 0.9, "converged")), [0.5 + gap / 2, 0.5 - gap / 2])


@given(st.lists(st.integers(1, 5), min_size=2, max_size=8), rankings)
def test_no_document_affects_another(sizes, ranking):
    evidence = [random_evidence(seed, n) for seed, n in enumerate(sizes)]
    for row, one in zip(StasScorer(evidence).scores(ranking), evidence, strict=True):
        assert_array_equal(row[: one.candidates], score(one, ranking))
        assert np.nansum(row) == pytest.approx(1)


def test_one_sentence_and_no_documents():
    assert_array_equal(attention_matrix(np.ones((2, 2, 1, 1))), [[0]])
    assert_array_equal(score(random_evidence(0, 1), Ranking(0, 1, 2)), [1])
    assert StasScorer([]).scores(Ranking(0, 1, 2)).shape == (0, 0)


def test_evidence_is_read_once_for_each_temperature():
    reads = []

    class Counting(list):
        def __getitem__(self, index):
            reads.append(index)
            return super().__getitem__(index)

    scorer = StasScorer(Counting([random_evidence(0, 4), random_evidence(1, 5)]))
    cold, warm = (scorer.scores(Ranking(0.5, 0.5, 1, t)) for t in (1, 1.2))
    scorer.scores(Ranking(0.9, 0.1, 3, 1.2, "ij", "uniform"))
    assert_array_equal(scorer.scores(Ranking(0.5, 0.5, 1)), cold)
    assert reads == [0, 1, 0, 1]
    assert not np.allclose(cold[1], warm[1])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("field", ["attention_logits", "recovery"])
@pytest.mark.parametrize("n", [1, 4])
def test_evidence_that_is_not_finite_stops_the_run(bad, field, n):
    broken = random_evidence(0, n)
    getattr(broken, field).flat[-1] = bad
    with pytest.raises(RunError, match=r"document 2.*finite"):
        StasScorer([random_evidence(1, 3), broken]).scores(Ranking(0.5, 0.5, 1))


def test_recovery_that_underflowed_stops_the_run():
    with pytest.raises(RunError, match="all 0"):
        score(evidence_of(A, [0, 0, 0]), Ranking(0.5, 0.5, 1))


def test_evidence_without_recovery_needs_the_uniform_prior():
    ranking = Ranking(0, 1, 1, prior="uniform")
    assert_allclose(score(evidence_of(A), ranking), A.mean(0))
    with pytest.raises(UserError, match="uniform"):
        score(evidence_of(A), replace(ranking, prior="recovery"))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("gamma1", -0.1),
        ("gamma1", float("nan")),
        ("gamma2", 0),
        ("iterations", 0),
        ("iterations", 1.5),
        ("iterations", "forever"),
        ("temperature", 0),
        ("direction", "up"),
        ("prior", "lead"),
    ],
)
def test_a_bad_constant_is_named(name, value):
    with pytest.raises(UserError, match=name):
        replace(Ranking(0, 1, 1), **{name: value})
