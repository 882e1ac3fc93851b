"""`coverage_learned` in the commands."""

import json
import shutil

import pytest

from datamodules.corpora.layouts import bundled_sample

TREES = "options.trees=5"
TEXT = next(iter(bundled_sample().articles("test"))).text


@pytest.fixture
def article(tmp_path):
    (path := tmp_path / "article.txt").write_text(TEXT)
    return path


def test_a_user_fits_it_keeps_the_file_and_summarizes_with_it(workspace, article, tmp_path):
    asked = article, "method=coverage_learned", f"output={workspace.folder}"
    assert "train method=coverage_learned" in workspace.refusal("summarize", *asked, bare=True)
    rows = ({"text": a.text, "summary": a.highlights} for a in bundled_sample().articles("test"))
    (corpus := tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    words = "method=coverage_learned", "data.bundled=false", f"data.own={corpus}", TREES
    assert "to do" in workspace.ok("train", *words, "--dry-run").out
    kept = shutil.copy(workspace.train(*words), tmp_path / "kept.npz")
    last = workspace.ok("summarize", *asked, bare=True)
    assert "Using the last" in last.err and "supervised" in last.err

    shutil.rmtree(workspace.folder)
    done = workspace.ok("summarize", article, f"checkpoint={kept}", "format=json", bare=True)
    found = json.loads(done.out)
    assert (found["method"], found["summary"]) == ("coverage_learned", last.out.strip())
    longer = workspace.ok("summarize", article, f"checkpoint={kept}", "sentences=6", bare=True)
    assert len(longer.out.splitlines()) == 6
    words = article, f"checkpoint={kept}", TREES
    assert "fixed when the model was fitted" in workspace.refusal("summarize", *words, bare=True)


def test_a_table_uses_the_model_that_train_fitted_and_marks_it_supervised(workspace):
    workspace.train("method=coverage_learned", TREES)
    words = "rivals", "rows=coverage_learned", "options.coverage_learned.trees=5"
    workspace.ok("run", *words, "options.coverage_learned.length_share=0.05")
    [short] = [r for r in workspace.results("rivals")["rows"] if r["status"] == "measured"][-1:]
    assert short["supervised"] and short["rouge1"] > 0
    few = sum(len(line["selected"]) for line in workspace.selections("rivals"))
    workspace.ok("run", *words)
    assert few < sum(len(line["selected"]) for line in workspace.selections("rivals"))
    assert len(list(workspace.folder.glob("cache/learned-coverage/*/"))) == 1


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("options.trees=0", "Give 1 to 5000"),
        ("options.learning_rate=nan", "learning_rate"),
        ("options.pair_weight=2", "Pass it to the summarize command"),
        ("options.tree=2", "trees"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(workspace, word, message):
    assert message in workspace.refusal("train", "method=coverage_learned", word)
