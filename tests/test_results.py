"""The committed results: that they agree with each other, and with the pages that quote them."""

import json
import math
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean, stdev

import pytest
from scipy.stats import t as student

from reports import load
from reports.figures import drawn, plots_of
from reports.output import report
from reports.stored import read_experiment

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()
RESULTS = {path.parent.name: load(path) for path in sorted(ROOT.glob("results/*/results.json"))}
ROUGE = ("rouge1", "rouge2", "rougeL")
each_table = pytest.mark.parametrize("results", RESULTS.values(), ids=RESULTS)

# By how each line of the README's table opens: its experiment and row, on test.
QUOTED = {
    "[Learned coverage]": ("rivals", "coverage_learned"),
    "[Expected coverage]": ("beyond", "coverage"),
    "PacSum,": ("table1", "pacsum_bert"),
    "LEAD-3": ("table1", "lead3"),
    "Small STAS's mean score at each position": ("controls", "position_only"),
    "Small STAS |": ("table2", "msp_ss"),
    "Small STAS without attention": ("table2", "no_attention"),
}


def measured(results):
    return [row for row in results.rows if row.status == "measured"]


def beside(results, record, name):
    return results.row(name, split=record.split, dataset=record.dataset)


def test_the_results_page_is_the_report_of_the_committed_results(tmp_path):
    shutil.copytree(ROOT / "results", tmp_path / "results")
    page = tmp_path / "results" / "README.md"
    report(tmp_path / "results", page)
    assert page.read_text() == (ROOT / "results" / "README.md").read_text()
    plot = "results/claims.png"  # which is drawn again only if it is outdated
    assert (tmp_path / plot).read_bytes() == (ROOT / plot).read_bytes()


@each_table
def test_the_committed_figures_are_of_these_results(results):
    experiment = read_experiment(results.folder)
    wanted = {plot.name for plot in plots_of(experiment) if plot.section == "table"}
    assert wanted <= {plot.name for plot in drawn(experiment)}


def test_they_are_from_real_data_and_committed_code_and_name_no_private_path():
    assert len(RESULTS) >= 14
    for results in RESULTS.values():
        assert results.warning is None and re.fullmatch("[0-9a-f]{40}", results.stored["commit"])
        assert not re.search(r'["=]/\w', (results.folder / "results.json").read_text())


def test_every_news_figure_is_of_the_whole_test_set_but_those_of_written_summaries():
    assert {row.documents for row in measured(RESULTS["rivals-sample"])} == {1000}
    rows = (r for name, each in RESULTS.items() if name != "rivals-sample" for r in measured(each))
    assert {r.documents for r in rows if (r.dataset, r.split) == ("cnndm", "test")} == {11_490}


def test_each_figure_in_the_readme_is_its_rows():
    prose, table = README.partition("## What we found\n\n")[2].split("\n\n")[:2]
    header, _, *lines = table.splitlines()
    assert header.startswith("| | Measured R-1 | Measured R-2 |")
    assert len(lines) == len(QUOTED)
    for opening, (name, row_id) in QUOTED.items():
        [line] = [line for line in lines if line.startswith(f"| {opening}")]
        row = RESULTS[name].row(row_id, split="test", dataset="cnndm")
        figures = [row.rouge1, row.rouge2, *(row.published or ())[:2]]
        assert re.findall(r"\d+\.\d+", line) == [f"{figure:.2f}" for figure in figures], line
        assert ("supervised" in line) == row.supervised, line
        assert f" {row.documents:,} test " in prose


@pytest.mark.parametrize(
    ("dataset", "sentence"),
    [
        (
            "cnndm",
            "{supported} of the {all} claims that we tested are supported and {contradicted} are "
            "contradicted",
        ),
        (
            "fiction",
            "Of its {all} claims, {supported} are supported and {contradicted} is contradicted",
        ),
    ],
)
def test_the_readme_counts_the_verdicts(dataset, sentence):
    claims = [claim for results in RESULTS.values() for claim in results.claims]
    tested = (c for c in claims if (c.by, c.dataset) == ("paper", dataset) and c.interval)
    counts = Counter(claim.verdict for claim in tested)
    assert sentence.format(all=counts.total(), **counts) in " ".join(README.split())


@each_table
def test_a_rows_figures_agree_with_its_seeds_its_interval_and_its_baseline(results):
    for row in measured(results):
        splits = results.stored["data"][row.dataset]["splits"]
        assert row.documents == splits[row.split]["documents"]
        assert row.stored["signature"] == results.signature
        assert 0 < row.rouge2 < row.rougeL <= row.rouge1 < 100
        for i, metric in enumerate(ROUGE):
            value, seeds = getattr(row, metric), [getattr(seed, metric) for seed in row.seeds]
            assert value == pytest.approx(fmean(seeds))
            if len(seeds) > 1:
                assert row.stored["seed_deviation"][metric] == pytest.approx(stdev(seeds))
            low, high = row.interval[i]
            assert low < value < high and value - low == pytest.approx(high - value, rel=0.35)
            for gap in filter(None, map(row.stored.get, ("difference", "ablation"))):
                other = getattr(beside(results, row, gap["from"]), metric)
                assert gap[metric] == pytest.approx(value - other, abs=1e-9)
                assert gap["interval"][metric][0] <= gap[metric] <= gap["interval"][metric][1]


def test_a_row_has_one_figure_in_all_the_tables_that_ran_it_on_the_same_data():
    figures = defaultdict(list)
    for results in RESULTS.values():
        for row in measured(results):
            documents = row.dataset, row.split, row.documents
            name = "stas" if row.id in ("msp_ss", "a_ji") else row.id
            figures[documents, name, len(row.seeds)].append((row.rouge1, row.rouge2, row.rougeL))
    assert max(map(len, figures.values())) == len(RESULTS) - 2  # LEAD-3, but for two
    assert not [key for key, found in figures.items() if len(set(found)) > 1]


@each_table
def test_a_verdict_follows_from_its_rows_and_its_interval(results):
    for claim, stored in zip(results.claims, results.stored["claims"], strict=True):
        if claim.interval is None:
            assert (claim.verdict, claim.reason) == ("inconclusive", "not measured")
            continue
        if claim.measure == "r2":
            svr = results.stored["exhibits"]["svr"]
            expected = 1 - svr["error"] / svr["variance"]
        else:
            first, second = (beside(results, claim, x).stored for x in (claim.first, claim.second))
            expected = first[claim.measure] - second[claim.measure]
        assert claim.difference == pytest.approx(expected, abs=1e-9)

        quantile = 1 - 0.05 / 2
        reach = student.ppf(quantile, stored["documents"] - 1) * stored["document_error"]
        if error := stored["seed_error"]:
            reach = math.hypot(reach, student.ppf(quantile, stored["seeds"] - 1) * error)
        assert claim.interval == pytest.approx((expected - reach, expected + reach))

        (low, high), margin = claim.interval, stored["margin"]
        holds, fails = {
            "higher": (low > 0, high < 0),
            "lower": (high < 0, low > 0),
            "far_higher": (low > margin, high < margin),
            "not_higher": (high < margin, low > margin),
            "same": (-margin < low and high < margin, high < -margin or low > margin),
        }[claim.expect]
        if claim.reason in (None, "for this one training"):
            is_sure = claim.adjusted_p < 0.05
            assert (claim.verdict == "supported") == (holds and is_sure)
            assert (claim.verdict == "contradicted") == (fails and is_sure)
        else:
            assert claim.verdict == "inconclusive"


def test_the_reading_checks_figures_are_those_of_its_labels():
    texts = json.loads((ROOT / "results" / "reading-check.json").read_text())["texts"]
    shares = re.findall(r"(\d+)%\** \|", (ROOT / "docs" / "methods" / "ours.md").read_text())
    expected = []
    for corpora, methods in {
        ("cnn-cased",): ("readable", "lead", "coverage"),
        ("scitldr", "brown"): ("readable", "lead", "coverage"),
        ("squality",): ("readable", "plot", "coverage", "lead"),
    }.items():
        for method in methods:
            rows = [r for t in texts if t["corpus"] in corpora for r in t["labels"][method]]
            columns = [*zip(*rows, strict=True), *[list(map(all, rows))] * (len(rows[0]) > 1)]
            expected += [100 * fmean(column) for column in columns]
    assert list(map(int, shares)) == pytest.approx(expected, abs=0.51)
