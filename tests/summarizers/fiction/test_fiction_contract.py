"""What holds for every scorer and selector."""

import json
from dataclasses import fields, replace

import numpy as np
import pytest

from stas_core import UserError
from summarizers.fiction import words
from summarizers.fiction.constants import RANGES, USES, Constants
from summarizers.fiction.scorers import SCORERS, fit, score
from summarizers.fiction.selectors import SELECTORS, paragraph_first, random_sentences, select
from tests.summarizers.fiction.stories import ENGLISH, TRAINING, random_story, story

pytestmark = pytest.mark.filterwarnings("error")
DEFAULTS, TALE = Constants(), random_story(0)
LONG = " ".join(["sea"] * 500)
AWKWARD = {
    "no verbs": (["the old ship.", "a gull."], [0, 1]),
    "no nouns": (["they sleep.", "she sees."], [0, 1]),
    "one sentence": (["Ann sees the sea."], [0]),
    "one word": (["sea"], [0]),
    "only repeats": (["Ann sees the sea."] * 12, "any one"),
    "one too long": ([LONG, "they sleep."], [1]),
    "just short enough": ([LONG[4:]], [0]),
    "all too long": ([LONG], UserError("the shortest has 500")),
    "no words": (["* * *", ""], UserError("no sentence with a word")),
    "no sentences": ([], UserError("no sentence with a word")),
}


@pytest.mark.parametrize("scorer", SCORERS)
def test_awkward_stories(scorer):
    fitted = fit(scorer, TRAINING, ENGLISH, DEFAULTS)
    for case, (sentences, expected) in AWKWARD.items():
        tale = story(sentences)
        scores = score(scorer, fitted, tale, ENGLISH, DEFAULTS)
        assert scores.shape == (len(sentences),) and np.all(np.isfinite(scores) & (scores >= 0))
        for selector in SELECTORS:
            if isinstance(expected, UserError):
                with pytest.raises(UserError, match=str(expected)):
                    select(selector, scores, tale, DEFAULTS)
                continue
            chosen = select(selector, scores, tale, DEFAULTS)
            assert np.isfinite([chosen.objective, chosen.tied]).all()
            assert chosen.picks == expected or (len(chosen.picks), expected) == (1, "any one"), case


@pytest.mark.parametrize("scorer", ["verb", "svr", "multinomial_nb", "ensemble"])
def test_awkward_training_stories(scorer):
    for sentences, _ in AWKWARD.values():
        training = [story(sentences, sentences[:1]), story(["sea"])]
        if sentences in ([], ["* * *", ""]):
            with pytest.raises(UserError, match="stories with summaries"):
                fit(scorer, training, ENGLISH, DEFAULTS)
        else:
            fitted = fit(scorer, training, ENGLISH, DEFAULTS)
            assert np.isfinite(score(scorer, fitted, TALE, ENGLISH, DEFAULTS)).all()


@pytest.mark.parametrize("scorer", SCORERS)
def test_scores_survive_json_and_need_no_references_and_no_order(scorer):
    constants = Constants(svr_sentences=40)
    fitted = fit(scorer, TRAINING, ENGLISH, constants)
    reloaded = json.loads(json.dumps(fitted, allow_nan=False, sort_keys=True))
    assert reloaded == fitted == fit(scorer, TRAINING[::-1], ENGLISH, constants)
    bare = replace(TALE, tagged_references=None, document=replace(TALE.document, references=None))
    expected = score(scorer, fitted, TALE, ENGLISH, constants)
    assert score(scorer, reloaded, bare, ENGLISH, constants).tolist() == expected.tolist()
    assert np.ptp(expected) > 0


def changed(field):
    value = field.default
    if isinstance(value, str):
        return next(choice for choice in field.type.__args__ if choice != value)
    if isinstance(value, bool):
        return not value
    return value // 4 + 3 if isinstance(value, int) else value / 3


def outcome(name, constants):
    """On copies of the stories, so that nothing is remembered."""
    tale, training = replace(TALE), [replace(each) for each in TRAINING]
    if name in SCORERS:
        return score(name, fit(name, training, ENGLISH, constants), tale, ENGLISH, constants)
    if name in SELECTORS:
        chosen = select(name, np.random.default_rng(0).integers(4, size=30), tale, constants)
        return [*chosen.picks, chosen.objective, chosen.tied, bool(chosen.is_exact)]
    if name == "random":
        return random_sentences(tale, 0, constants)
    return paragraph_first(replace(tale, paragraph_starts=tuple(range(0, 30, 2))), constants)


@pytest.mark.parametrize("name", USES)
def test_a_constant_that_is_not_listed_has_no_effect(name):
    base = Constants(word_limit=40, keywords=5)
    others = {f.name: changed(f) for f in fields(Constants) if f.name not in USES[name]}
    assert all(getattr(base, field) != value for field, value in others.items())
    assert np.array_equal(outcome(name, base), outcome(name, replace(base, **others)))


def test_every_constant_is_used_and_every_range_is_valid_and_holds_the_default():
    assert set().union(*USES.values()) == {field.name for field in fields(Constants)}
    assert {*SCORERS, *SELECTORS} < set(USES)
    for name, (low, high, is_log) in RANGES.items():
        Constants(**{name: low}), Constants(**{name: high})
        assert low <= getattr(DEFAULTS, name) <= high and (low > 0 or not is_log)
        assert type(low) is type(high) is type(getattr(DEFAULTS, name))


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [
        ({"window": 0}, "a whole number from 1 to 100"),
        ({"keywords": 2.5}, "a whole number of 1 or more"),
        ({"damping": float("nan")}, "a number from 0 to 0.99"),
        ({"terms": "stems"}, "words or lemmas"),
        ({"repeats": 1}, "true or false"),
    ],
)
def test_a_bad_constant_is_named(setting, remedy):
    with pytest.raises(UserError, match=f"fiction.{next(iter(setting))}=.* Give {remedy}"):
        Constants(**setting)


def test_a_model_that_does_not_belong_is_refused():
    fitted = fit("verb", TRAINING, ENGLISH, DEFAULTS)
    for name, model, constants, message in [
        ("ensemble", fitted, DEFAULTS, "no model of its own"),
        ("verb", None, DEFAULTS, "no model of its own"),
        ("verb", fitted | {"format": 0}, DEFAULTS, "format 0"),
        ("verb", fitted, Constants(verb_smoothing=2), "verb_smoothing=1.0, not 2"),
        ("verbs", fitted, DEFAULTS, "unknown scorer"),
    ]:
        with pytest.raises(UserError, match=message):
            score(name, model, TALE, ENGLISH, constants)


def test_the_memo_forgets_the_least_recently_used(monkeypatch):
    monkeypatch.setattr(words, "_MOST_SENTENCES", 65)
    monkeypatch.setattr(words, "_MOST_RESULTS", 2)
    derive = words.per_story(lambda story, argument: object())
    a, b, c = (replace(TALE) for _ in range(3))
    kept, dropped = derive(a, 0), derive(b, 0)
    assert derive(a, 0) is kept
    derive(c, 0)
    assert derive(a, 0) is kept and derive(b, 0) is not dropped
    derive(a, 1), derive(a, 2)
    assert derive(a, 0) is not kept
