import numpy as np
import pytest
from scipy import stats

from evaluation.significance import ERROR_RATE, Difference, estimate, mean_of, verdict

DOCUMENTS = 40


def judged(differences, expected="higher", claims=1):
    difference = estimate(mean_of(differences), DOCUMENTS, claims=claims, seed=0, resamples=100)
    return verdict(difference, expected, margin=0.3)


def simulated(generator, seeds, seed_spread, truth=0.0):
    """Most documents get the same summary from both systems, and a few differ by much."""
    by_document = generator.normal(0, 8, DOCUMENTS) * (generator.random(DOCUMENTS) < 0.4)
    noise = generator.normal(0, 3, (seeds, DOCUMENTS))
    return truth + by_document + generator.normal(0, seed_spread, (seeds, 1)) + noise


def is_within_the_stated_rate(errors, trials):
    return stats.binomtest(errors, trials, ERROR_RATE, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize(("seeds", "seed_spread"), [(1, 0), (2, 2), (3, 0), (3, 1), (3, 10)])
def test_with_no_true_difference_a_family_errs_no_more_often_than_stated(seeds, seed_spread):
    generator, claims, families = np.random.default_rng(seeds), 4, 300
    errors = sum(
        any(
            judged(simulated(generator, seeds, seed_spread), claims=claims) != "inconclusive"
            for _ in range(claims)
        )
        for _ in range(families)
    )
    assert is_within_the_stated_rate(errors, families)


def test_that_simulation_catches_a_test_that_ignores_the_seeds_or_the_family():
    generator = np.random.default_rng(0)
    averaged = (simulated(generator, 3, 3).mean(0, keepdims=True) for _ in range(100))
    assert not is_within_the_stated_rate(sum(judged(d) != "inconclusive" for d in averaged), 100)
    families = [
        any(judged(simulated(generator, 1, 0)) != "inconclusive" for _ in range(4))
        for _ in range(100)
    ]
    assert not is_within_the_stated_rate(sum(families), 100)


def test_a_true_difference_is_found():
    generator = np.random.default_rng(0)
    for expected, found in {"higher": "supported", "lower": "contradicted"}.items():
        verdicts = [judged(simulated(generator, 3, 0.3, truth=8), expected) for _ in range(30)]
        assert verdicts == [found] * 30


def test_each_source_of_error_alone_gives_students_interval():
    values = np.random.default_rng(0).normal(1, 5, 200)
    by_documents = estimate(mean_of(values[None]), 200, claims=5, seed=0, resamples=10_000)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.99)
    assert (by_documents.low, by_documents.high) == pytest.approx(expected, abs=0.02)
    by_seeds = estimate(mean_of(np.repeat(values[:3, None], 9, 1)), 9, claims=5, seed=0)
    expected = stats.ttest_1samp(values[:3], 0).confidence_interval(0.99)
    assert (by_seeds.low, by_seeds.high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("low", "high", "verdicts"),
    [
        (0.1, 0.2, "scss"),
        (0.1, 0.4, "scii"),
        (0.4, 0.9, "sccc"),
        (-0.9, -0.4, "cscs"),
        (-0.4, 0.2, "iiis"),
        (0.0, 0.0, "iiss"),
    ],
)
def test_the_verdict_on_higher_lower_same_and_not_higher(low, high, verdicts):
    difference = Difference((low + high) / 2, low, high, 0, None)
    kinds = ("higher", "lower", "same", "not_higher")
    assert "".join(verdict(difference, kind, 0.3)[0] for kind in kinds) == verdicts
