"""The conclusion, the forest plot and the sweeps' panels, from results that are edited to suit."""

import shutil
from copy import deepcopy
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from reports.axes import spanning
from reports.conclusion import answers
from reports.forest import draw_forest, forest, forest_figure
from reports.glossary import Glossary
from reports.index import index_page
from reports.learning import learning_blocks
from reports.output import report
from reports.pages import conclusion_page
from reports.stored import Experiment, read_experiment
from reports.trials import sweeps
from tests.formats.stored import unpack

RESULTS = Path(__file__).parents[2] / "results"
TABLE2 = read_experiment(RESULTS / "table2").results
LEARNED = {"articles": 200, "recovery": 0.9, "order": 0.7}
LEARNED |= {"rouge1": 40.0, "position_only": 39.5, "lead3": 40.3}


def claim(text, verdict, difference, interval, published, **more):
    stated = {"id": text, "text": text, "expect": "higher", "reason": None, "caveats": []}
    found = {"verdict": verdict, "difference": difference, "interval": interval}
    outlook = {"seeds_needed": 30, "seeds_needed_if_published": 12, "published": published}
    return TABLE2["claims"][0] | stated | found | outlook | more


@pytest.fixture
def table():
    """Table 2, with a claim of each outcome, and models that meet their aims."""
    return teach(deepcopy(TABLE2)) | {
        "claims": [
            claim("Up", "supported", 0.5, [0.25, 0.75], 0.4),
            claim("Down", "contradicted", -0.5, [-0.7, -0.3], 0.4, caveats=["It is weak."]),
            claim("Flat", "inconclusive", 0.0, [-0.2, 0.2], None),
            claim("Toy", "inconclusive", 0.9, [0.8, 1.0], 0.9, reason="a model has not learned"),
        ]
    }


def findings(results):
    return {each.label: each for each in answers([results])[0].findings}


def teach(results, **changes):
    """MSP has no order. Seeds differ, and their means are the figures given."""
    for row in results["rows"]:
        runs = [run for run in row["seeds"] if "model" in run]
        for number, run in enumerate(runs):
            run["learning"] = LEARNED | changes | ({"order": None} if row["id"] == "msp" else {})
            run["learning"]["recovery"] += 0.01 * (number - (len(runs) - 1) / 2)
    return results


def test_each_claim_stands_under_its_outcome(table):
    assert answers([table])[0].headline.startswith(
        "Of 4 claims on CNN/DailyMail, 1 is supported, 1 is contradicted, 1 is inconclusive and "
        "1 gets no verdict. STAS here is a small model, not the paper's"
    )
    found = findings(table)
    assert {label: each.claims for label, each in found.items() if each.claims} == {
        "Reproduced": ["Up"],
        "Did not reproduce": ["Down†"],
        "Inconclusive": ["Flat"],
        "Not judged": ["Toy"],
    }
    assert "a model has not learned" in found["Not judged"].text
    assert "published effect in 1 of 2 cases" in found["Read with care"].text
    assert "±0.20 at the median, and ±0.25 at the widest" in found["Read with care"].text
    lacking = found["Not tested"].text
    assert "New York Times" in lacking and "Table 1, Table 3" in lacking
    assert "Table 2" not in lacking and "Table 2" in found["What was run"].text


@pytest.mark.parametrize("count", [11_490, 3_000])
def test_raw_scores_stand_beside_the_papers_only_on_the_whole_test_set(table, count):
    table["data"]["cnndm"]["splits"]["test"] |= {"documents": count, "available": 11_490}
    for row in (row for row in table["rows"] if row["split"] == "test"):
        row["rouge1"] = {"lead3": 40.36, "msp_ss": 39.87}.get(row["id"], 1)
    found, is_whole = findings(table), count == 11_490
    assert ("the whole test set of" in found["What was run"].text) == is_whole
    assert ("The scores" in found) == is_whole
    if is_whole:
        text = found["The scores"].text
        assert "40.36" in text and "gives 40.50" in text
        assert "small STAS has 39.87" in text and "gives 40.90" in text


@pytest.mark.parametrize(
    ("changes", "missed", "words"),
    [
        ({}, "none", "meets its aims"),
        ({"recovery": 0.7}, "recovery", "does not recover masked"),
        ({"order": 0.55}, "order", "does not restore a shuffled order"),
        ({"position_only": 40.0}, "position", "does not beat its position-only control"),
        ({"lead3": 40.31}, "LEAD-3", "does not come within 0.3"),
    ],
)
def test_a_missed_aim_is_in_the_headline_and_the_table(table, changes, missed, words):
    teach(table, **changes)
    assert words in findings(table)["The models"].text
    assert ("misses 1 of our aims" in answers([table])[0].headline) == bool(changes)
    grid, _ = learning_blocks([table, deepcopy(table)])
    msp, whole = (dict(zip(grid.header, row, strict=True)) for row in grid.rows)  # each once
    assert whole["Model"].startswith("Small MSP+SS") and whole["Aims missed"] == missed
    assert whole["Recovery"] == ("70.0%" if "recovery" in changes else "90.0%")
    assert (msp["Order"], msp["R-1"]) == ("–", "40.00")


def test_a_conclusion_judges_the_models_that_its_claims_rest_on(table):
    other = teach(deepcopy(table), order=0.5) | {"experiment": "again"}
    [unclaimed, _], [claimed, _] = (answers([table, x]) for x in (other | {"claims": []}, other))
    assert "misses" not in unclaimed.headline and "misses 1 of our aims" in claimed.headline
    text = claimed.findings[1].text
    assert "STAS of Table 2 (run “again”) on CNN/DailyMail does not restore" in text


def test_a_claim_about_stand_in_encoders_has_a_caveat():
    found = findings(read_experiment(RESULTS / "table1").results)
    assert found["Reproduced"].claims[0].endswith("as with BERT†")


def test_a_model_of_the_papers_size_is_judged_on_its_tasks_alone(table):
    teach(table, rouge1=None, position_only=None, lead3=None)
    assert learning_blocks([table])[0].header[-2:] == ["Recovery", "Order"]
    text = findings(table)["The models"].text
    assert "meets its aims" in text and "LEAD-3" not in text


def test_the_page_the_markdown_and_the_terminal_have_one_conclusion(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unpack("results/figure4", "results/fiction")
    folder = Path("results")
    report(folder, None, with_figures=False)
    report(folder, Path("page.md"), with_figures=False)
    expected = conclusion_page([read_experiment(folder / name) for name in ("figure4", "fiction")])
    assert "The 2 claims on the bundled articles get no verdict." in expected.as_markdown()
    assert capsys.readouterr().out.rstrip().endswith(expected.as_text().rstrip())
    markdown = Path("page.md").read_text()
    assert 0 < markdown.index(expected.as_markdown(2)) < markdown.index("## Verdicts")
    shown = BeautifulSoup((folder / "index.html").read_text(), "html.parser").find(id="conclusion")
    for paper, part in zip(shown.select(".answer"), expected.blocks[-2:], strict=True):
        headline, *lines = part.blocks[0].lines
        assert paper.select_one(".headline").text == headline
        assert [each.text for each in paper.select("dt")] == [x.split(":")[0] for x in lines]


def test_a_run_ends_with_the_conclusion_of_its_folder(tmp_path, capsys):
    from experiments.run import run
    from tests.experiments.conftest import TINY

    shutil.copytree(RESULTS / "fiction", tmp_path / "fiction")
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/results.json").write_text("{")
    run("table2", "rows=lead3", f"output={tmp_path}", *(f"{k}={v}" for k, v in TINY.items()))
    ending = " ".join(capsys.readouterr().out.rpartition("\nConclusion\n")[2].split())
    assert "The results cover Table 2, on 8 test articles of the bundled sample" in ending
    assert "8 claims on SQuALITY" in ending and "Scores on" not in ending


def test_a_term_is_explained_once_and_never_in_a_users_table():
    glossary = Glossary()
    assert glossary.glossed("LEAD-3 beats LEAD-3") == (
        "LEAD-3 (the first three sentences) beats LEAD-3"
    )
    assert glossary.glossed("LEAD-3") == "LEAD-3"
    assert not glossary.notes(["LEAD-3"], is_users=False).lines
    [line] = Glossary().notes(["PacSum, R-1"], is_users=True).lines
    assert "ROUGE" in line and "PacSum" not in line


def test_the_forest_plot_draws_the_stored_values(table):
    [group] = forest([table])
    [axes] = forest_figure([group], "").axes
    ticks = dict(
        zip((t.get_text() for t in axes.get_xticklabels()), axes.get_xticks(), strict=True)
    )
    zero, unit = ticks["0"], 2 * (ticks["+0.5"] - ticks["0"])

    def drawn(marker):
        lines = (line for line in axes.lines if line.get_marker() == marker)
        return [(x - zero) / unit for line in lines for x in line.get_xdata()]

    assert drawn("o") == pytest.approx([0.5, -0.5, 0, 0.9])
    assert drawn("D") == pytest.approx([0.4, 0.4, 0.9])
    assert drawn("None")[:8] == pytest.approx([0.25, 0.75, -0.7, -0.3, -0.2, 0.2, 0.8, 1.0])
    assert [band.get_x() for band in axes.patches] == pytest.approx([zero] * 4)
    assert {"−0.50 [−0.70, −0.30]", "no verdict"} <= {text.get_text() for text in axes.texts}


def test_a_claims_line_says_why_it_is_undecided_and_gives_its_caveat(table, tmp_path):
    page = BeautifulSoup(index_page([Experiment(tmp_path, table)]), "html.parser")
    up, down, flat, toy = (each.p.text for each in page.select(".effect"))
    assert "includes the published" in up and "does not include the published" in down
    assert "It is weak." in down and "no verdict" in toy
    assert "below -0.20 and above +0.20" in flat and "about 30 seeds" in flat


def test_the_forests_file_is_never_outdated_and_never_replaces_a_users(
    table, tmp_path, monkeypatch
):
    def rendered(_, stamp):
        return {"png": stamp.encode(), "pdf": stamp.encode()}

    monkeypatch.setattr("reports.figures.rendered", rendered)  # drawing takes a second
    (tmp_path / "claims.png").write_bytes(b"mine")
    path = draw_forest([table], tmp_path)
    assert path.name == "stas-suite-claims.png"
    assert draw_forest([table], tmp_path, may_draw=False) == path
    table["claims"][0]["difference"] = 0.51
    assert draw_forest([table], tmp_path, may_draw=False) is None
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [
        ("claims.png", b"mine")
    ]


@given(st.lists(st.floats(-60, 60).map(lambda x: round(x, 3)), min_size=1), st.booleans())
def test_an_axis_keeps_its_values_and_ticks_in_order_and_in_view(values, may_compress):
    axis = spanning(values, may_compress=may_compress)
    shares = [axis.share(value) for value in sorted([*values, *axis.ticks()])]
    assert shares == sorted(shares) and shares[0] > 0 and shares[-1] < 1


def test_a_sweep_rings_the_chosen_trial_and_is_shown_once(table, tmp_path):
    points = [(0.0, 1, 39.0), (1.0, 1, 38.0), (0.0, 2, 39.5), (0.25, 2, 40.0), (1.0, 2, 41.0)]
    trials = [
        {"number": n, "gamma1": g, "gamma2": 1 - g, "iterations": t, "value": value, "tied": 0}
        for n, (g, t, value) in enumerate(points)
    ]
    trials[-1]["tied"] = 0.5
    study = {"dataset": "cnndm", "row": "msp", "label": "MSP", "seed": 4, "metric": "rouge1"}
    study |= {"tuned": ["gamma1", "iterations"], "fixed": {"temperature": 1.0}, "max_tied": 0.01}
    experiment = Experiment(tmp_path, table, [study | {"trials": trials, "best": 3}])
    [sweep] = sweeps([experiment, experiment])
    [panel] = sweep.panels
    assert (sweep.legend, panel.title) == (["T = 1", "T = 2"], "Seed 4: 0.25, T = 2")
    across, up = ({text: share for share, text in ticks} for ticks in (panel.across, sweep.up))
    assert panel.chosen == [pytest.approx(((across["0"] + across["0.5"]) / 2, up["40"]))]
    assert panel.crosses == [(across["1"], up["41"])]
    assert panel.lines[0] == [(across["0"], up["39"]), (across["1"], up["38"])]


def test_a_claims_sentences_name_its_rows_and_own_up_to_rounding(table):
    outlook = {"seeds_needed": None, "seeds_needed_if_published": None}
    table["claims"] = [claim("Flat", "inconclusive", 0.0, [-0.158, 0.158], 0.16, **outlook)]
    text = " ".join(forest([table])[0].panels[0].effects[0].sentences)
    assert "R-1 of “MSP+SS (STAS)” less that of “MSP”, in Table 2." in text
    assert "above +0.16." in text and "by less than the rounding, the published effect" in text
    assert "measured or the published one, no number" in text and text.count("no number") == 1
