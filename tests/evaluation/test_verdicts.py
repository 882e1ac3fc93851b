"""From scores to a claim's record, and the sentences that a reader gets from it."""

import numpy as np
import pytest
from scipy import stats

from evaluation.learning import Networks
from evaluation.measured import Measured
from evaluation.oracle import position_counts
from evaluation.verdicts import judge
from reports.claims import explanation, outcome

LEARNED = {"recovery": 0.9, "order": 0.7, "rouge1": 40.0, "position_only": 39.0, "lead3": 40.3}


def row(level, trainings="", documents=50, error=0.01, luck=None, steps=1000, **learning):
    """Each letter is a training. `error` is over documents, and `luck` is each seed's."""
    luck = np.zeros(max(len(trainings), 1)) if luck is None else np.array(luck)
    signs = np.resize([1, -1], documents) * error * (documents - 1) ** 0.5
    rouge = np.repeat((level + luck[:, None] + signs)[..., None], 3, axis=2)
    card = {"kind": "stas", "name": "MSP+SS, seed 1", "training": {"steps": steps}}
    runs = [{"learning": LEARNED | learning} for _ in trainings]
    return Measured(tuple(range(len(luck))), rouge), Networks(dict.fromkeys(trainings, card), runs)


ZERO = row(0, error=0)


def claim(first="a", rivals="b", **changes):
    return {
        **{"id": first, "text": "A beats B", "by": "paper", "dataset": "cnndm", "split": "test"},
        **{"first": first, "rivals": list(rivals), "expect": "higher", "measure": "rouge1"},
        **{"margin": 0.3, "family": 15, "table_claims": 1, **changes},
    }


def judged_all(claims, rows, published=None, is_sample=False):
    measured, networks = ({name: own[i] for name, own in rows.items()} for i in (0, 1))
    return judge(claims, measured, networks, lambda *_: published, is_sample=is_sample)


def judged(a, b=ZERO, published=None, is_sample=False, **changes):
    return judged_all([claim(**changes)], {"a": a} | ({"b": b} if b else {}), published, is_sample)[
        0
    ]


def said(record):
    return " ".join(explanation(record))


TWO_TRAININGS = ("inconclusive", "one seed cannot compare two trainings")
ONE_TRAINING = ("supported", "for this one training")
NOT_LEARNED = ("inconclusive", "a model has not learned")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (row(40), row(30), ("supported", None)),
        (row(30), row(40), ("contradicted", None)),
        (row(40, "x"), row(30, "y"), TWO_TRAININGS),
        (row(40, "xyz"), row(30, "w"), TWO_TRAININGS),
        (row(40, "xyz"), row(30, "uvw"), ("supported", None)),
        (row(40, "xyz"), row(30), ("supported", None)),
        (row(40, "x"), row(30, "x"), ONE_TRAINING),
        (row(40, "xy", luck=[0]), row(30, "x"), ONE_TRAINING),
        (row(40, documents=19), row(30, documents=19), ("inconclusive", "under 20 documents")),
        (row(40, documents=1), row(30, documents=1), ("inconclusive", "one document")),
        (row(40), None, ("inconclusive", "not measured")),
        (row(30, "xyz", recovery=0.74), row(40), NOT_LEARNED),
        (row(30, "xyz", recovery=0.75), row(40), ("contradicted", None)),
        (row(40), row(30, "xyz", steps=10), NOT_LEARNED),
    ],
)
def test_what_can_settle_a_claim(first, second, expected):
    record = judged(first, second)
    assert (record["verdict"], record["reason"]) == expected
    assert (outcome(record) == "untested") == (expected[0] == "inconclusive")


def test_the_bundled_sample_settles_nothing():
    assert (
        said(judged(row(40), is_sample=True)) == "This claim gets no verdict: the bundled sample."
    )


@pytest.mark.parametrize(
    ("low", "high", "verdicts"),
    [
        (0.1, 0.2, "scssc"),
        (0.1, 0.4, "sciii"),
        (0.4, 0.9, "scccs"),
        (-0.9, -0.4, "cscsc"),
        (-0.4, 0.2, "iiisc"),
        (0.0, 0.0, "iissc"),
    ],
)
def test_alone_in_its_family_a_claim_goes_by_its_interval(low, high, verdicts):
    own = row((low + high) / 2, error=(high - low) / 2 / stats.t.ppf(0.975, 49))
    kinds = ("higher", "lower", "same", "not_higher", "far_higher")
    records = [judged(own, expect=kind, family=1) for kind in kinds]
    assert "".join(record["verdict"][0] for record in records) == verdicts
    assert all(record["interval"] == pytest.approx([low, high]) for record in records)


def with_p(p):
    return row(1, error=1 / stats.t.isf(p / 2, 49))


def test_a_table_steps_down_through_its_share_of_the_error_rate():
    """Three claims of 15 have 1%: first 0.33% each, then 0.5%, then all of it."""
    rows = {"x": with_p(0.003), "y": with_p(0.0045), "z": with_p(0.02), "b": ZERO}
    claims = [claim(name, table_claims=3) for name in "xyz"]
    x, y, z = judged_all([*claims, claim("z", by="user", family=2, table_claims=2)], rows)[:3]
    assert [x["verdict"], y["verdict"], z["verdict"]] == ["supported", "supported", "inconclusive"]
    assert [x["adjusted_p"], y["adjusted_p"], z["adjusted_p"]] == pytest.approx([0.045, 0.045, 0.1])
    assert z["interval"][0] > 0
    assert "one of 15 claims. So it needs a p-value below 0.01, and has 0.02." in said(z)
    assert judged_all(claims[1:], rows)[0]["verdict"] == "inconclusive"  # x counts, though not run


@pytest.mark.parametrize(
    ("rivals", "verdict", "worst"),
    [("bc", "supported", "c"), ("bde", "contradicted", "e"), ("bd", "inconclusive", "d")],
)
def test_a_claim_to_be_best_fares_as_its_worst_comparison(rivals, verdict, worst):
    levels = {"b": 20, "c": 30, "d": 40, "e": 50}
    rows = {"a": row(40)} | {name: row(level, error=0) for name, level in levels.items()}
    [record] = judged_all([claim(rivals=rivals)], rows)
    assert (record["verdict"], record["second"]) == (verdict, worst)


def test_many_rivals_make_it_no_harder_to_support_and_no_easier_to_contradict():
    rows = {"a": with_p(0.03), "b": ZERO, "c": ZERO}
    found = [
        judged_all([claim(rivals="bc", family=1, expect=e)], rows)[0] for e in ("higher", "lower")
    ]
    assert [record["verdict"] for record in found] == ["supported", "inconclusive"]
    assert "it has 2 rivals. So it needs a p-value below 0.025, and has 0.03." in said(found[1])


def test_a_claim_on_positions_compares_the_two_divergences():
    def picking(*picks):
        return Measured(
            (None,), np.zeros((1, 50, 3)), position_counts([picks] * 50)[None] > 0
        ), Networks()

    rows = {"a": picking(0, 1), "b": picking(0), "oracle": picking(*range(12))}
    [record] = judged_all([claim(expect="lower", measure="kl")], rows)
    assert (record["verdict"], record["difference"]) == ("supported", pytest.approx(-np.log(2)))


def test_an_undecided_claim_says_what_it_rules_out_and_what_would_settle_it():
    luck = np.resize([0.5, -0.5], 8)
    record = judged(row(0.3, "stuvwxyz", luck=luck), published=0.02)
    assert record["includes_published"] and record["seeds_needed_if_published"] is None
    assert explanation(record) == [
        "The interval holds effects that fit the claim and some that do not.",
        "The interval excludes effects below -0.15 and above +0.75.",
        "If the true effect is the measured one, about 50 seeds would settle it.",
        "If it is the published one, no number of seeds would settle it, because the documents "
        "vary too much.",
        "The interval includes the published effect, +0.02.",
    ]
    assert "these 8 seeds would usually have" in said(
        judged(row(0.3, "stuvwxyz", luck=luck), published=7)
    )
    assert "does not include the published effect, +7.00" in said(judged(row(1), published=7))
    assert "only more documents" in said(judged(row(0.1, error=0.1)))
    assert "With one seed, we cannot estimate" in said(judged(row(0.1, "x", error=0.1)))
    straddling = judged(row(0.3, error=0.05), expect="same")
    assert "excludes 0, but it includes +0.30" in said(straddling)


@pytest.mark.parametrize(
    ("learning", "rival", "caveat"),
    [
        ({}, ZERO, None),
        ({"position_only": 40.0}, ZERO, "position-only control on validation (40.00 against 40.00"),
        ({"lead3": 40.31}, ZERO, "0.31 ROUGE-1 below LEAD-3"),
        ({"order": 0.59}, ZERO, None),
        ({"order": 0.59}, row(0, "uvw", order=None), "restores the order of 59.0%"),
        ({"recovery": None}, ZERO, "not checked on validation"),
        (dict.fromkeys(["rouge1", "position_only", "lead3"]), ZERO, None),  # the paper's network
    ],
)
def test_a_weak_model_gets_its_verdict_with_a_caveat(learning, rival, caveat):
    record = judged(row(5, "xyz", **learning), rival)
    assert record["verdict"] == "supported" and len(record["caveats"]) == bool(caveat)
    assert caveat is None or caveat in said(record)


def test_a_sentence_encoder_whose_loss_did_not_fall_gives_no_verdict():
    card = {"kind": "similarity", "name": "GRU", "steps": 500, "first_loss": 2.0}
    for last, expected in [(2.0, "untested"), (1.0, "supported")]:
        own = row(5)[0], Networks({"x": card | {"last_loss": last}})
        assert outcome(judged(own)) == expected
