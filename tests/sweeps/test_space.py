import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stas_core import UserError
from summarizers.stas import Ranking
from sweeps.searches import parse_dimension, stas_search
from sweeps.space import Choices, FloatRange, IntRange

AUTHORS_GAMMAS = [(0.80, 0.20), (0.84, 0.16), (0.88, 0.12), (0.92, 0.08), (0.96, 0.04)]
ITERATIONS = [1, 2, 3, "converged"]


def grid_rankings(search):
    return [search.ranking(params) for params in search.grid]


@pytest.mark.parametrize("temperatures", [(1.0,), (1.0, 1.1, 1.2, 1.3)])
def test_default_grid_is_the_authors_and_gamma1_zero(temperatures):
    search = stas_search({}, temperatures)
    points = itertools.product(temperatures, [*AUTHORS_GAMMAS, (0, 1)], ITERATIONS)
    assert grid_rankings(search) == [Ranking(*gammas, n, t) for t, gammas, n in points]
    assert search.space["gamma1"] == FloatRange(0, 0.99)
    assert "gamma2" not in search.space


@pytest.mark.parametrize(
    ("fixed", "gammas"),
    [
        ({"gamma1": 0.92}, (0.92, 0.08)),
        ({"gamma2": 0.08}, (0.92, 0.08)),
        ({"gamma1": 0}, (0, 1)),
        ({"gamma1": 3, "gamma2": 2}, (3, 2)),
    ],
)
def test_fixed_gammas_leave_the_iterations(fixed, gammas):
    search = stas_search(fixed | {"direction": "ij", "prior": "uniform"})
    assert grid_rankings(search) == [Ranking(*gammas, n, 1, "ij", "uniform") for n in ITERATIONS]


@pytest.mark.parametrize(
    ("fixed", "ranking"),
    [
        ({"gamma2": 0}, Ranking(1, 0, 1)),
        ({"gamma1": 1}, Ranking(1, 0, 1)),
        ({"gamma1": 0.5, "iterations": 2, "temperature": 2}, Ranking(0.5, 0.5, 2, 2)),
    ],
)
def test_nothing_to_tune_is_one_point(fixed, ranking):
    search = stas_search(fixed, (1.0, 1.1))
    assert search.space == {}
    assert grid_rankings(search) == [ranking]


def test_custom_space_keeps_the_grid_points_inside_it():
    search = stas_search({}, custom={"gamma1": "0.85..0.95", "iterations": "3..9"})
    assert grid_rankings(search) == [Ranking(0.88, 0.12, 3), Ranking(0.92, 0.08, 3)]
    assert stas_search({}, custom={"temperature": "2..3"}).grid == []


def test_custom_gamma2_is_independent():
    search = stas_search({"iterations": 1}, custom={"gamma1": "0..5", "gamma2": "0.15..5"})
    assert search.ranking({"gamma1": 4.0, "gamma2": 2.0}) == Ranking(4, 2, 1)
    assert [params["gamma2"] for params in search.grid] == [0.2, 0.16, 1]


def test_custom_space_with_gamma2_zero_is_pointless_and_says_so(capsys):
    assert stas_search({"gamma2": 0}, custom={"iterations": "1..5"}).grid == [{}]
    assert "iterations" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text", "dimension"),
    [
        ("gamma1", "0.5..0.99", FloatRange(0.5, 0.99)),
        ("gamma1", "0..1", FloatRange(0, 1)),
        ("gamma2", "0.1", Choices((0.1,))),
        ("iterations", "1..5", IntRange(1, 5)),
        ("iterations", "1, 2,2,converged", Choices((1, 2, "converged"))),
        ("temperature", "[1,1.5]", Choices((1.0, 1.5))),
    ],
)
def test_parse_dimension(name, text, dimension):
    assert parse_dimension(name, text) == dimension


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[("gamma1", t) for t in ("", "..", "1..0", "1..1", "-1..1", "0..inf", "nan", "0...5")],
        *[("iterations", t) for t in ("0..3", "1.5", "1..converged", "1,,2", "1..2..3", "many")],
        ("temperature", "0..1"),
        ("direction", "ij,ji"),
    ],
)
def test_bad_dimension_is_named(name, text):
    with pytest.raises(UserError, match=name):
        parse_dimension(name, text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fixed": {"gamma1": 1.5}}, "give gamma2 too"),
        ({"fixed": {"gamma2": 1.5}}, "give gamma1 too"),
        ({"fixed": {}, "custom": {"gamma1": "0..2"}}, "give gamma2 too"),
        ({"fixed": {"gamma1": 0, "gamma2": 0}}, "both be 0"),
        ({"fixed": {}, "custom": {"gamma1": "0,1", "gamma2": "0,1"}}, "both be 0"),
        ({"fixed": {"gamma1": 0.5}, "custom": {"gamma1": "0..1"}}, "both fixed and searched"),
        ({"fixed": {"gamma3": 1}}, "gamma3"),
        ({"fixed": {"iterations": 0}}, "iterations"),
        ({"fixed": {}, "temperatures": []}, "temperature"),
        ({"fixed": {}, "temperatures": [0]}, "temperature"),
    ],
)
def test_bad_search(arguments, message):
    with pytest.raises(UserError, match=message):
        stas_search(**arguments)


def test_identity_is_json_and_tells_searches_apart():
    searches = [
        stas_search({}),
        stas_search({"direction": "ij"}),
        stas_search({}, (1.0, 1.1)),
        stas_search({}, custom={"gamma1": "0..0.98"}),
        stas_search({}, custom={"iterations": "1..2"}),
        stas_search({}, custom={"iterations": "1,2"}),
    ]
    texts = [json.dumps(search.identity()) for search in searches]
    assert len(set(texts)) == len(searches)
    assert [json.loads(text) for text in texts] == [search.identity() for search in searches]


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "gamma1": st.floats(0.01, 1),
            "gamma2": st.floats(0, 1),
            "iterations": st.sampled_from([5, "converged"]),
            "temperature": st.floats(0.1, 9),
        },
    )
)
def test_every_grid_point_is_distinct_and_respects_what_is_fixed(fixed):
    rankings = grid_rankings(stas_search(fixed, (1.0, 1.2)))
    assert len(set(rankings)) == len(rankings) > 0
    assert all(getattr(r, name) == value for r in rankings for name, value in fixed.items())
