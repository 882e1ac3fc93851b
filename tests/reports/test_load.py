"""`load`, on the results that earlier releases stored and on a new run's."""

import dataclasses
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evaluation import compare
from experiments.run import run
from reports import load
from stas_core import UserError
from tests.experiments.conftest import Workspace
from tests.formats.stored import read, read_lines, unpack

ROOT = Path(__file__).parents[2]
ROUGE = ("rouge1", "rouge2", "rougeL")


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unpack("results")


def test_each_stored_result_loads_with_its_figures_and_is_not_rewritten():
    paths = sorted(Path("results").glob("*/results.json"))
    assert len(paths) == 6
    for path in paths:
        before, results = path.read_bytes(), load(path)
        stored = read(path)
        assert (results.title, results.warning) == (stored["title"], stored["warning"])
        assert [(r.id, r.split, r.rouge1, r.rouge2, r.rougeL) for r in results.rows] == [
            tuple(map(row.get, ("id", "split", *ROUGE))) for row in stored["rows"]
        ]
        assert [(claim.id, claim.verdict, claim.difference) for claim in results.claims] == [
            tuple(map(claim.get, ("id", "verdict", "difference"))) for claim in stored["claims"]
        ]
        assert results.rows == load(str(path.parent)).rows and path.read_bytes() == before
        assert pickle.loads(pickle.dumps(results)).rows == results.rows
        lines = repr(results).splitlines()
        assert len(lines) < 24 and max(map(len, lines[:-1])) <= 100
    with pytest.raises(dataclasses.FrozenInstanceError):
        results.rows[0].rouge1 = 50


def test_scores_are_the_stored_ones_and_outlast_their_folder():
    lines, results = read_lines("results/table3/selections.jsonl"), load("results/table3")
    shutil.rmtree("results")
    scores = results.scores("lead3", "rouge2", split="validation")
    assert list(scores) == [line["rouge2"] for line in lines[3:]] and scores[0] == 16
    assert scores.ids == ("validation-1", "validation-2", "validation-3")
    assert results.scores("a_ji", split="validation").mean() == pytest.approx(38.58, abs=0.005)
    assert "38.58" in repr(results) and "small model" in repr(results)


def test_seeds_are_averaged_for_each_document():
    path = Path("results/table3/selections.jsonl")
    lines = read_lines(path)
    seeds = [x | {"seed": n, "rouge1": x["rouge1"] + n} for n in (-2, 2) for x in lines[:3]]
    path.write_text("".join(f"{json.dumps(line)}\n" for line in seeds + lines[3:]))
    scores = load(path.parent).scores("a_ji", split="validation")
    assert list(scores) == pytest.approx([line["rouge1"] for line in lines[:3]])


@pytest.mark.filterwarnings("ignore:With only")
def test_compare_gives_the_tables_own_difference(tmp_path, capfd):
    workspace = Workspace(tmp_path / "runs", capfd)
    workspace.ok("run", "table2", "rows=lead3,random", "data.seed=7")
    new, old = load(workspace.folder), load("results/table3")
    for results, name, split in [(new, "random", "test"), (old, "a_ji", "validation")]:
        row = results.row(name, split=split)
        for metric in ROUGE:
            pair = [results.scores(each, metric, split=split) for each in (name, row.baseline)]
            found, stored = compare(*pair), getattr(row.difference, metric)
            assert (found.difference, found.low, found.high) == pytest.approx(stored, abs=1e-9)
    ours, lead = new.scores("random"), new.scores("lead3")
    resampled = compare(ours, lead, resamples=1000)
    assert compare(ours, lead, seed=0) != compare(ours, lead, seed=7) == resampled
    assert resampled == compare(list(ours), list(lead), seed=7) != compare(ours, lead)
    with pytest.raises(UserError, match="differ in split"):
        compare(ours, new.scores("lead3", split="validation"))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("results", "several experiments. Load one of results/beyond, results/examples, "),
        ("nowhere", "nowhere does not exist"),
        (".", "holds no results.json"),
        ("results/table3/selections.jsonl", "is not a results.json"),
    ],
)
def test_what_is_not_one_experiment_is_refused(path, message):
    with pytest.raises(UserError, match=message):
        load(path)


def test_each_lack_of_scores_is_explained():
    def refusal(folder, *words, **options):
        with pytest.raises(UserError) as caught:
            load(folder).scores(*words, **options)
        return str(caught.value)

    table1, table3 = ROOT / "results/table1", "results/table3"
    assert "no row 'lead'. Give one of a_ji, lead3." in refusal(table3, "lead")
    assert "no split 'test'. Give split='validation'." in refusal(table3, "lead3")
    assert "no metric 'bleu'" in refusal(table3, "lead3", "bleu")
    assert "no dataset 'nyt'" in refusal(table3, "lead3", dataset="nyt")
    assert "quoted from a paper" in refusal(table1, "refresh")
    assert "unavailable on nyt test. The New York Times" in refusal(table1, "stas", dataset="nyt")
    assert "Give dataset='cnndm' or dataset='fiction'" in refusal("results/beyond", "coverage")

    path = Path(table3, "selections.jsonl")
    path.write_text(path.read_text().replace("45.0", "46.0"))
    assert "does not add up" in refusal(table3, "lead3", split="validation")
    path.unlink()
    assert "selections.jsonl is missing" in refusal(table3, "lead3", split="validation")


@pytest.mark.filterwarnings("ignore:With only")
def test_run_returns_results_whose_rows_can_be_compared(tmp_path):
    words = "rows=lead3,random", "data.bundled=true", f"output={tmp_path}", "wandb.mode=disabled"
    results = run("table2", *words, "figures=false")
    lead, found = results.row("lead3"), compare(results.scores("lead3"), results.scores("random"))
    assert lead.interval.rouge1[0] < lead.rouge1 < lead.interval.rouge1[1]
    assert found.difference == pytest.approx(lead.rouge1 - results.row("random").rouge1)


def test_importing_loads_no_slow_library():
    code = "import sys, reports.page, reports.output, reports.wandb.runs; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "reports.results" in modules
    assert not {"matplotlib", "jinja2", "wandb", "torch", "scipy"} & set(modules)
