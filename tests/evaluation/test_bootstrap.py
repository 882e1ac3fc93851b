import numpy as np
import pytest

from evaluation.significance import bootstrap_interval

VALUES = np.random.default_rng(0).normal([40, 18], [12, 5], (900, 2))


@pytest.mark.parametrize(("confidence", "z"), [(0.95, 1.96), (0.68, 0.994)])
def test_agrees_with_the_normal_interval(confidence, z):
    interval = bootstrap_interval(VALUES, 1, resamples=4000, confidence=confidence)
    in_errors = (interval.T - VALUES.mean(axis=0)) / (VALUES.std(axis=0) / 30)
    np.testing.assert_allclose(in_errors, [[-z, -z], [z, z]], atol=0.12)


def test_the_seed_alone_decides_the_draws():
    interval = bootstrap_interval(VALUES, 1)
    np.testing.assert_array_equal(bootstrap_interval(VALUES[:, 1:], 1), interval[1:])
    assert (bootstrap_interval(VALUES, 2) != interval).all()


def test_one_document():
    assert bootstrap_interval(np.array([[7.0]]), 0).tolist() == [[7, 7]]


@pytest.mark.parametrize("values", [np.empty((0, 3)), np.ones(3), np.array([[np.nan]])])
def test_values_without_a_mean_are_refused(values):
    with pytest.raises(ValueError, match="finite values"):
        bootstrap_interval(values, 0)
