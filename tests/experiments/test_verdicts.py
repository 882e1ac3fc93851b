import numpy as np
import pytest
from scipy.stats import entropy

from experiments.config.table import Claim
from experiments.config.tables import claims_made, load_tables, table_names
from experiments.methods.base import Scored
from experiments.runner.figures import Measured, comparisons, judge


def row(level, trainings="", seeds=1, documents=50, picks=(0, 1, 2)):
    def run(seed):
        noise = np.random.default_rng([level, seed]).normal(0, 1, (documents, 3))
        return Scored([list(picks)] * documents, np.zeros(documents, bool), level + noise)

    return Measured([run(seed) for seed in range(seeds)], frozenset(trainings))


def judged(first, second, is_sample=False):
    claim = Claim("c", "A beats B", "a", ["b"])
    record = judge(
        claim,
        comparisons(claim, {"a": first} | ({"b": second} if second else {})),
        family=3,
        seed=0,
        is_sample=is_sample,
    )
    return record["verdict"], record["reason"]


TWO_TRAININGS = ("inconclusive", "one seed cannot compare two trainings")
ONE_TRAINING = ("supported", "for this one training")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (row(40), row(30), ("supported", None)),
        (row(30), row(40), ("contradicted", None)),
        (row(40, "x"), row(30, "y"), TWO_TRAININGS),
        (row(40, "xyz", seeds=3), row(30, "w"), TWO_TRAININGS),
        (row(40, "xyz", seeds=3), row(30, "uvw", seeds=3), ("supported", None)),
        (row(40, "xyz", seeds=3), row(30), ("supported", None)),
        (row(40, "x"), row(30, "x"), ONE_TRAINING),
        (row(40, "xy"), row(30, "x"), ONE_TRAINING),
        (row(40, documents=19), row(30, documents=19), ("inconclusive", "under 20 documents")),
        (row(40, documents=1), row(30, documents=1), ("inconclusive", "one document")),
        (row(40), None, ("inconclusive", "not measured")),
    ],
)
def test_what_can_settle_a_claim(first, second, expected):
    assert judged(first, second) == expected


def test_the_bundled_sample_settles_nothing():
    assert judged(row(40), row(30), is_sample=True) == ("inconclusive", "the bundled sample")


@pytest.mark.parametrize(
    ("rivals", "verdict", "worst"),
    [("bc", "supported", "c"), ("bde", "contradicted", "e"), ("bd", "inconclusive", "d")],
)
def test_a_claim_to_be_best_fares_as_its_worst_comparison(rivals, verdict, worst):
    rows = {"a": row(40), "b": row(20), "c": row(30), "d": row(40), "e": row(50)}
    claim = Claim("c", "A is best", "a", list(rivals))
    record = judge(claim, comparisons(claim, rows), family=1, seed=0, is_sample=False)
    assert (record["verdict"], record["second"]) == (verdict, worst)


def test_a_claim_on_positions_compares_the_two_divergences():
    rows = {"a": row(0, picks=[0, 1]), "b": row(0, picks=[0]), "oracle": row(0, picks=range(12))}
    claim = Claim("c", "A is nearer", "a", ["b"], "lower", measure="kl")
    record = judge(claim, comparisons(claim, rows), family=1, seed=0, is_sample=False)
    even = np.ones(12)
    expected = entropy(np.arange(12) < 2, even) - entropy(np.arange(12) < 1, even)
    assert (record["verdict"], record["difference"]) == ("supported", pytest.approx(expected))


def test_every_claim_names_rows_of_its_table_and_is_counted_once():
    tables = load_tables(table_names())
    for table in tables:
        for claim in table.claims:
            assert {claim.first, *claim.second} <= {each.id for each in table.rows}
            assert set(claim.datasets) <= set(table.datasets)
    ids = [claim.id for table in tables for claim in table.claims]
    assert len(set(ids)) == len(ids)
    assert (claims_made("cnndm"), claims_made("nyt")) == (15, 6)
