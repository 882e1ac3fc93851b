import itertools
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from stas_core import UserError
from summarizers.stas import Ranking
from sweeps.searches import parse_dimension, stas_search
from sweeps.space import Choices, FloatRange, IntRange, read_dimension, search_around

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
        ("gamma1", "0..1", FloatRange(0.0, 1.0)),
        ("gamma2", "0.1", Choices((0.1,))),
        ("iterations", "1..5", IntRange(1, 5)),
        ("iterations", "1, 2,2,converged", Choices((1, 2, "converged"))),
        ("temperature", "[1,1.5]", Choices((1.0, 1.5))),
        ("temperature", "[2]", Choices((2.0,))),
        ("temperature", "log:1..4", FloatRange(1.0, 4.0, is_log=True)),
        ("gamma1", [0, 1], FloatRange(0.0, 1.0)),
        ("iterations", [1, 4], IntRange(1, 4)),
        ("iterations", [1, "converged"], Choices((1, "converged"))),
    ],
)
def test_parse_dimension(name, text, dimension):
    assert repr(parse_dimension(name, text)) == repr(dimension)  # 1 and 1.0 are two identities


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[("gamma1", t) for t in ("", "..", "1..0", "1..1", "-1..1", "0..inf", "nan", "0...5")],
        *[("iterations", t) for t in ("0..3", "1.5", "1..converged", "1,,2", "1..2..3", "many")],
        ("temperature", "0..1"),
        ("gamma1", "log:0..1"),
        ("gamma1", [True, False]),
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


def as_given(item):
    return item


@pytest.mark.parametrize(
    ("written", "convert", "dimension"),
    [
        ("-2..-0.5", float, FloatRange(-2.0, -0.5)),
        ("log:1e-5 .. 1e-3", float, FloatRange(1e-5, 1e-3, is_log=True)),
        ("log:1..64", int, IntRange(1, 64, is_log=True)),
        ("0..1.5", yaml.safe_load, FloatRange(0.0, 1.5)),
        ("[0, 2]", float, FloatRange(0.0, 2.0)),
        ("[-3, 2]", int, IntRange(-3, 2)),
        ("[1e-4, 1e-2]", float, FloatRange(1e-4, 1e-2)),  # which PyYAML reads as text
        ("16, 32", int, Choices((16, 32))),
        ("[3, 1, 2, 1]", int, Choices((3, 1, 2))),
        ("[3]", int, Choices((3,))),
        ("[1, 2]", str, Choices(("1", "2"))),
        ("[false, true]", as_given, Choices((False, True))),
        ("[false, true]", int, Choices((0, 1))),
        ("[null, 5]", as_given, Choices((None, 5))),
        ("[1, true, 1.0, 0, false]", as_given, Choices((1, True, 0, False))),
        ("../a,../b", str, Choices(("../a", "../b"))),
    ],
)
def test_a_dimension_is_read_from_yaml(written, convert, dimension):
    assert repr(read_dimension("decay", yaml.safe_load(written), convert)) == repr(dimension)


@pytest.mark.parametrize(
    ("written", "remedy"),
    [
        *[(w, "the lower first") for w in ("2..1", "1..1", "[2, 1]", "[1, 1.0]")],
        *[(w, "two numbers") for w in ("1..", "0...5", "1..2..3", "a..b", "false..true")],
        *[(w, "finite") for w in ("[0, .inf]", "[.nan, 1]", "[-1.0e+308, 1.0e+308]")],
        *[(w, "above 0") for w in ("log:0..1", "log:-2..-1")],
        *[(w, "empty list") for w in ("[]", "''", "'[ ]'")],
        *[(w, "alone") for w in ("0.5", "1e-3", "true", "null", "{low: 1}")],
        *[(w, "as a choice") for w in ("[1, 2, .nan]", "[[1], [2]]")],
        ("1,,2", "empty item"),
    ],
)
def test_a_bad_dimension_is_refused_with_a_remedy(written, remedy):
    def convert(item):
        return yaml.safe_load(item) if isinstance(item, str) else item

    with pytest.raises(UserError, match=f"decay.*{remedy}"):
        read_dimension("decay", yaml.safe_load(written), convert)


@pytest.mark.parametrize(
    ("default", "dimension", "is_inside"),
    [
        (1, FloatRange(0.0, 2.0), True),
        (None, FloatRange(0.0, 2.0), False),
        (True, IntRange(0, 2), False),
        (True, Choices((0, 1)), False),
        (0, Choices((False, True)), False),
        (None, Choices((None, 1)), True),
    ],
)
def test_a_default_is_tried_only_if_the_dimension_holds_it(default, dimension, is_inside):
    assert search_around({"x": default}, {"x": dimension}).grid == [{"x": default}] * is_inside
