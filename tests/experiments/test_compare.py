"""`report A B`, on rows that need no training."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_rel

from experiments.runner.publish import _contents
from stas_core import Document

ROWS = ("table2", "rows=lead3,random", "splits=test")


@pytest.fixture
def compare(workspace, other):
    return lambda *words: workspace.ok("report", workspace.folder, other.folder, *words, bare=True)


def numbers(out, label):
    line = next(line for line in out.splitlines() if line.startswith(f"{label}  "))
    return list(map(float, re.findall(r"[-+]?\d[\d.]*", line.removeprefix(label))))


def scores(workspace, row):
    return {line["id"]: line["rouge1"] for line in workspace.selections() if line["row"] == row}


def test_runs_are_paired_on_their_common_documents(workspace, other, on_corpus, compare, tmp_path):
    corpus = on_corpus(test=40)
    workspace.ok("run", *ROWS, *corpus)
    other.ok("run", *ROWS, *corpus, "seed=2", "data.test=30")
    out = compare().out
    assert re.search(r"^seed +1 +2$", out, re.M) and re.search(r"^data.test +500 +30$", out, re.M)
    assert "model.width" not in out and "signatures differ" not in out and "so few" not in out
    assert "WARNING: The data differ in CNN/DailyMail test" in out
    assert "30 documents in common, of A's 40 and B's 30" in out

    a, b = scores(workspace, "random"), scores(other, "random")
    first, second = np.array([(a[name], b[name]) for name in b]).T
    expected = ttest_rel(second, first).confidence_interval()
    count, *means, low, high = numbers(out, "random")[:6]
    assert count == 30 and np.std(second - first) > 3
    assert means == pytest.approx([first.mean(), second.mean(), (second - first).mean()], abs=0.006)
    assert (low, high) == pytest.approx(expected, abs=0.006)
    assert numbers(out, "LEAD-3")[3:] == [0] * 9

    compare(f"page={tmp_path / 'page.md'}")
    assert "| random | 30 |" in (tmp_path / "page.md").read_text()


def test_equal_ids_do_not_pair_other_documents(workspace, other, on_corpus, compare):
    workspace.ok("run", *ROWS, *on_corpus())
    other.ok("run", *ROWS, *on_corpus(name="b", edit=lambda _, a, s: (["New words .", *a], s)))
    assert scores(workspace, "lead3").keys() == scores(other, "lead3").keys()
    out = compare().out
    assert "under two documents in common" in out and "Paired differences" not in out
    assert "Not paired: each run on its own documents" in out


def test_case_and_tokenisation_leave_a_document_the_same():
    def name(sentences, summary):
        return _contents([Document("id", sentences, (summary,))])["id"]

    plain = name(("He didn't (go).", "Café."), ("It's so.",))
    assert name(("he did n't -LRB- go -RRB- . cafe\u0301 .",), ("it 's so .",)) == plain
    assert name(("He didn't (go).", "Café."), ("Another summary.",)) != plain


def test_another_signature_and_other_rows_are_named(workspace, other, compare):
    workspace.ok("run", *ROWS)
    other.ok("run", "table2", "rows=lead3", "splits=test", "rouge=rouge-score")
    out = compare().out
    assert "WARNING: The ROUGE signatures differ" in out and "The data differ" not in out
    assert "so few documents give intervals that may be too narrow" in out
    assert "Only A measured, on the bundled articles test: random." in out


def test_what_cannot_be_paired_is_said(workspace, other, compare):
    workspace.ok("run", *ROWS)
    other.ok("run", "table3", "table4", *ROWS[1:])
    words = ("report", workspace.folder, other.folder)
    assert "no experiment in common" in workspace.refusal(*words, bare=True)
    assert "B − A R-1" in workspace.ok(*words[:2], other.folder / "table3", bare=True).out

    other.ok("run", *ROWS)
    path, lines = other.folder / "table2/selections.jsonl", other.selections()
    with_scores = compare().out
    (other.folder / "table2/scores-cnndm-test-1.npz").unlink()
    assert compare().out == with_scores
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines[1:]))
    assert "does not add up to the figures of row lead3" in workspace.refusal(*words, bare=True)
    path.write_text("{}\n")
    assert "selections.jsonl, line 1, is damaged" in workspace.refusal(*words, bare=True)
    path.unlink()
    out = compare().out
    assert "one is missing" in out and "Only B has table3, table4." in out


def test_a_newer_releases_defaults_are_no_change_and_no_verdict_is_named(workspace, tmp_path):
    workspace.ok("run", "table3", "trainer.checkpoint_minutes=5")
    older = shutil.copytree(Path(__file__).parents[2] / "results", tmp_path / "older") / "table3"
    stored = json.loads((older / "results.json").read_bytes())
    stored["config"].pop("quoted", None)
    (older / "results.json").write_text(json.dumps(stored))
    out = workspace.ok("report", older, workspace.folder / "table3", bare=True).out
    assert not re.search(r"^quoted ", out, re.M) and "trainer.checkpoint_minutes" in out
    assert re.search(r"^A_ji beats A_ij .* supported +no verdict$", out, re.M)
