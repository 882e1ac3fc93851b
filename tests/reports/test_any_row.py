"""Every format shows any row: supervised, tuned in any way, or of a user's own table.

The results are those that an earlier release stored, edited to be what a user's table gives.
"""

import csv
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from reports import load
from reports.comparison import compare_runs
from reports.figures import plots_of
from reports.index import index_page
from reports.output import write_reports
from reports.pages import results_page
from reports.stored import Experiment, read_experiment, whole_trials
from reports.wandb.runs import public_results, study_content, table_content
from stas_core.files import write_json
from tests.formats.stored import read, unpack
from tests.programs import typeset

HOSTILE = "=<script>$x$ | 5% & *b* _c_ #"
LEARNERS = {"verb", "svr", "multinomial_nb", "ensemble"}
SELECTORS = {"greedy", "backtracking", "beam"}
CONSTANTS = {"optim.sentence_lr": 0.0003, "steps": 12500, "pool": "max", "log.interval": True}
MODULE = {"kind": "module", "name": "_Tiny", "parameters": 1234, "steps": 50, "batch_size": 8}
MODULE |= {"articles": 400, "seed": 1, "supervised": True, "weights": "w", "hyperparameters": {}}
TRIALS = [
    {"number": 0, "value": 30.0, "tied": 0.0, "optim.sentence_lr": 0.0003, "pool": "max"},
    {"number": 1, "value": 99.0, "tied": 0.0, "optim.sentence_lr": 0.1, "pool": 2, "pruned": True},
    {"number": 2, "value": 20.0, "tied": 0.0, "optim.sentence_lr": 0.01, "pool": "mean"},
]
STUDY = {"dataset": "cnndm", "row": "../Mine", "label": HOSTILE, "seed": 1, "metric": "rouge1"}
STUDY |= {"max_tied": 0.01, "tuned": ["optim.sentence_lr", "pool"], "best": 0, "trials": TRIALS}
STUDY |= {"fixed": {"gamma1": 0.8, "gamma2": 0.2, "iterations": 2, "temperature": 1.0}}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unpack("results")


def opened(name):
    return read_experiment(Path("results", name))


def formats(experiment):
    """What a reader sees of each."""
    write_reports(experiment, with_figures=False)
    files = {path.name: path.read_text() for path in experiment.folder.glob("results.*")}
    markdown = MarkdownIt().enable("table").render(files["results.md"])
    pages = {"Markdown": markdown, "HTML": index_page([experiment])}
    texts = {name: BeautifulSoup(page, "html.parser").get_text(" ") for name, page in pages.items()}
    terminal = results_page(experiment).as_text()
    texts |= {"terminal": terminal, "LaTeX": files["results.tex"].replace("{[}", "[")}
    return {name: " ".join(text.split()) for name, text in texts.items()}


def lines_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def as_users(name, **changes):
    results = opened(name).results
    rows = [
        row | {"published": None, "published_score": None, "group": "paper"}
        for row in results["rows"]
        if row["status"] == "measured" and "stas" not in row["id"]
    ]
    for row in rows:
        row["command"] = "python -m experiments.run 'my tables/mine.yaml' rows=a"
    own = {"experiment": "mine", "title": HOSTILE, "notes": [HOSTILE], "source": "", "rows": rows}
    return results | own | {"claims": [], "models": {}, "warning": None, "typed": {}} | changes


def test_older_results_learn_which_rows_are_supervised():
    def supervised(folder):
        rows = load(folder).rows
        assert all(row.label.endswith(" (supervised)") == row.supervised for row in rows)
        return {(row.dataset, row.id) for row in rows if row.supervised}

    assert supervised("results/fiction") == {("fiction", name) for name in LEARNERS | SELECTORS}
    ablations = {"no_penalty", "no_redundancy", "no_pairs", "no_swaps", "no_table", "no_names"}
    assert supervised("results/beyond") == {
        ("fiction", name) for name in {"coverage", "ensemble", *ablations}
    }
    table1 = supervised(Path(__file__).parents[2] / "results/table1")
    assert {name for _, name in table1} == {"refresh", "ptr_gen", "bertsum_ext", "bertsum_abs"}

    results = read("results/fiction/results.json")
    results["config"]["fiction"]["scorer"] = "textrank"
    for row in (row for row in results["rows"] if row["id"] == "verb"):
        row["supervised"] = False  # what a run says of itself stands
    write_json(Path("results/fiction/results.json"), results)
    assert supervised("results/fiction") == {("fiction", name) for name in LEARNERS - {"verb"}}


def test_the_mark_is_in_every_format_and_on_the_claims_that_involve_the_row():
    experiment = opened("fiction")
    for name, text in formats(experiment).items():
        assert "Ensemble (supervised)" in text and "Greedy (supervised)" in text, name
        assert "paragraph openings (supervised: ensemble)" in text, name
        assert "TextRank (supervised)" not in text and "beat random (" not in text, name
    for file in ("results.csv", "seeds.csv"):
        marked = {x["id"] for x in lines_of(experiment.folder / file) if x["supervised"] == "True"}
        assert marked == LEARNERS | SELECTORS
    verdicts = {x["id"]: x["supervised"] for x in lines_of(experiment.folder / "verdicts.csv")}
    assert (verdicts["humans_far_ahead"], verdicts["kmeans_alike"]) == ("ensemble", "")

    tables = table_content(public_results(experiment.results), []).tables
    assert {row["id"] for row in tables["results"] if row["supervised"]} == LEARNERS | SELECTORS
    assert tables["verdicts"][1]["supervised"] == "ensemble"
    plots = {plot.name: plot for plot in plots_of(experiment)}
    axes = plots["differences-fiction"].draw().axes[0]
    labels = [" ".join(label.get_text().split()) for label in axes.get_yticklabels()]
    assert "Greedy selector (supervised)" in labels
    assert sum("(supervised)" in label for label in labels) == len(LEARNERS | SELECTORS)


def test_an_old_run_and_a_new_one_are_compared_row_by_row(capsys):
    new = opened("fiction").results
    new["claims"][1]["verdict"] = "supported"
    rows = [row for row in new["rows"] if row["id"] != "svr"]
    write_json(Path("new/results.json"), new | {"rows": rows})
    compare_runs([Path("results/fiction"), Path("new")], None)
    out = capsys.readouterr().out
    assert "\nEnsemble (supervised)  " in out and "Ensemble /" not in out
    assert (
        "validation: svr (supervised)." in out
        and "fiction validation; supervised: ensemble)" in out
    )


@pytest.mark.parametrize("name", ["table3", "fiction", "beyond"])
def test_a_users_table_shows_each_row_and_is_not_worded_as_a_papers(name, tmp_path):
    results = as_users(name, exhibits={"split": "test", "story": "1", "along": {}})
    rows = [row for row in results["rows"] if row["id"] not in ("lead3", "paragraph_first")]
    for number, row in enumerate(rows):  # of one label, with the baseline gone, and with no picks
        row |= {"label": HOSTILE, "faults": None, "rouge1": 60 + number + 0.25}
        row["group"] = ["paper", "unheard of"][number % 2]
        row.pop("ablation", None)
    for data in results["data"].values():
        data["sample"] = False
    experiment = Experiment(tmp_path / "mine", results | {"rows": rows})
    texts = formats(experiment)
    for kind, text in texts.items():
        shown = text.partition("Provenance mine")[0]
        assert all(f"{row['rouge1']:.2f} [" in shown for row in rows), kind
        assert kind == "LaTeX" or shown.count(HOSTILE) >= len(rows) + 2, kind
        assert not [word for word in ("paper", "ublished", "STAS", "LEAD-3") if word in shown], kind
    assert "python -m experiments.run 'my tables/mine.yaml' " in texts["HTML"]
    assert "Figure 4" not in texts["HTML"] and index_page([experiment]).count("<script>") == 1
    if name == "table3":
        assert "5% & *b*" in typeset((tmp_path / "mine/results.tex").read_text(), tmp_path)
        [plot] = plots_of(experiment)
        assert "Difference from lead3" in plot.draw().axes[0].get_xlabel()


def test_a_users_fiction_table_may_have_exhibits_with_nothing_published(tmp_path):
    results = as_users("fiction")
    for each in [results["exhibits"]["svr"], *results["exhibits"]["features"]]:
        each["published"] = None
    text = formats(Experiment(tmp_path, results))["terminal"]
    assert f"Mean squared error {results['exhibits']['svr']['error']:.4f} Variance" in text
    assert "Has no noun" in text and "Published" not in text


def test_a_users_claim_and_a_table_named_like_a_section(tmp_path):
    claim = opened("fiction").results["claims"][-1] | {"by": "user", "published": None}
    results = as_users("fiction", experiment="verdicts", claims=[claim | {"text": HOSTILE}])
    page = BeautifulSoup(index_page([Experiment(tmp_path, results)]), "html.parser")
    assert f"{HOSTILE} (with a margin of 2; supervised: ensemble)" in page.find(id="verdicts").text
    assert "Your claims on" in page.text and "TextRank" in page.find(id="verdicts-table").text


@pytest.mark.parametrize("name", ["table3", "fiction", "beyond"])
def test_whatever_was_tuned_is_printed_by_its_name(name, tmp_path):
    results = as_users(name)
    first = results["rows"][0]
    first["seeds"] = [first["seeds"][0] | {"ranking": CONSTANTS, "tuned": list(CONSTANTS)}]
    first["seeds"][0].pop("defaults", None)
    results["rows"].append(first | {"id": "namesake", "seeds": [first["seeds"][0]]})
    text = formats(Experiment(tmp_path, results))["terminal"]
    line = "optim.sentence_lr=0.0003 steps=12500 pool=max log.interval=true"
    assert text.count(line.replace("=", " – ") if name == "fiction" else line) == 2
    assert lines_of(tmp_path / "seeds.csv")[0]["ranking_log.interval"] == "True"


def test_a_pruned_trial_is_set_apart_and_is_never_the_best(tmp_path):
    def points(study):
        [plot] = plots_of(Experiment(tmp_path, as_users("table3"), [study]))[1:]
        assert plot.name == "sweep-cnndm-mine"
        return {x.get_label(): x.get_xydata().tolist() for x in plot.draw().axes[0].lines}

    unchosen = {"finished": [[0.0003, 30], [0.01, 20]], "pruned": [[0.1, 99]]}
    assert points(STUDY) == unchosen | {"chosen": [[0.0003, 30]]}
    assert points(STUDY | {"best": 1}) == unchosen

    content = study_content(whole_trials(STUDY), "rouge1", {})
    assert [step.get("trial/rouge1") for step in content.history] == [30, None, 20]
    columns = ("pruned", "rouge1_when_pruned", "pool")
    assert [tuple(map(row.get, columns)) for row in content.tables["trials"]] == [
        (False, None, "max"),
        (True, 99, "2"),
        (False, None, "mean"),
    ]


def test_any_module_is_described_and_its_curves_are_drawn(tmp_path):
    results = as_users("table3", models={"w": MODULE, "v": MODULE | {"seed": 2, "weights": "v"}})
    results["rows"][0]["label"] = "A long name " * 20 + "(supervised)"
    series = {"span": 1, "steps": [1, 2], "values": [3.0, 2.0]}
    curve = {"network": "module", "variant": "_Tiny", "dataset": "cnndm", "weights": "w", "seed": 1}
    curve["series"] = {"val/$x": series, "val/x": series | {"values": [5.0, 4.0]}}
    experiment = Experiment(tmp_path / "mine", results, curves=[curve])
    assert (
        "_Tiny (supervised): 1,234 parameters, trained for 50 steps in batches of 8 on 400 "
        "documents, with seeds 1, 2." in formats(experiment)["terminal"]
    )
    differences, *curves = plots_of(experiment)
    assert differences.draw().axes[0].get_yticklabels()[0].get_text().endswith("…\n(supervised)")
    figures = {plot.name: plot.draw() for plot in curves}
    assert [list(f.axes[0].lines[0].get_ydata()) for f in figures.values()] == [[3, 2], [5, 4]]
    assert all(f.legends[0].texts[0].get_text() == "_Tiny (supervised)" for f in figures.values())
    assert all(name.startswith("loss-_tiny-val-x-cnndm") for name in figures)
