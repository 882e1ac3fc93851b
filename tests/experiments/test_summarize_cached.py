"""`summarize` with the models and constants that runs left in the cache."""

import json
import re
import shlex

import pytest

from datamodules.fiction.layouts import bundled_stories

NEURAL = ["textrank_skipthought", "pacsum_bert", "pacsum_roberta", "stas", "stas_pacsum"]


@pytest.fixture
def summarize(workspace, tmp_path):
    def run(records, *words):
        path = tmp_path / "docs.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        done = workspace.ok("summarize", path, "format=json", *words)
        return list(map(json.loads, done.out.splitlines())), done.err

    return run


def test_each_method_picks_what_its_row_picked(
    workspace, summarize, on_corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr("sweeps.searches._TENTHS", (0.2, 0.4))  # none is a default
    workspace.settings["pacsum.roberta_articles"] = 6  # so that the two encoders differ
    workspace.ok("run", "table1", "splits=test", f"rows={','.join(NEURAL)}", *on_corpus())
    articles = (tmp_path / "corpus" / "test.article").read_text().splitlines()
    records = [{"sentences": article.split(" <S_SEP> ")} for article in articles]
    before = workspace.entries()
    for row in NEURAL:
        printed, err = summarize(records, f"method={row}")
        stored = [each for each in workspace.selections("table1") if each["row"] == row]
        for line, each in zip(printed, stored, strict=True):
            # By score, as a table draws lots between equals, and does not fill up.
            scores = [sorted(line["scores"][i] for i in x["selected"]) for x in (line, each)]
            assert scores[0] == pytest.approx(scores[1], abs=1e-5), row
        assert "Using the last" in err and "tuned in" in err and "default" not in err
    assert workspace.entries() == before

    [plus, *_], err = summarize(records, "method=stas_plus")
    assert "copy=True" in err and sum(plus["scores"]) == pytest.approx(1)
    newer = workspace.train(*on_corpus(), "seed=2")
    _, err = summarize(records[:1], "method=stas")
    assert str(newer) in err and "untuned" in err
    newer.write_bytes(b"damaged")
    assert "seed 1" in summarize(records[:1], "method=stas")[1]


@pytest.mark.parametrize(
    ("method", "command"),
    [
        ("stas", "train"),
        ("stas_pacsum", "run table1 rows=pacsum_bert"),
        ("textrank_skipthought", "run table1 rows=textrank_skipthought"),
        ("ensemble", "run fiction rows=ensemble"),
    ],
)
def test_a_missing_model_is_never_trained(workspace, tmp_path, method, command):
    (tmp_path / "a.txt").write_text("A b.")
    output = f"output={workspace.folder}"
    error = workspace.refusal(
        "summarize", tmp_path / "a.txt", f"method={method}", output, bare=True
    )
    assert f"`python -m experiments.{command} {output}`" in error
    assert not workspace.folder.exists()


def test_a_fiction_scorer_picks_what_its_row_picked(workspace, summarize, tmp_path):
    (brown := tmp_path / "brown").mkdir()
    (brown / "ca01").write_text("The/at keeper/nn said/vbd nothing/pn and/cc went/vbd ./.\n")
    workspace.settings["data.brown"] = brown
    (tmp_path / "a.txt").write_text("A b.")
    error = workspace.refusal("summarize", tmp_path / "a.txt", "method=verb")
    _, _, _, *words = shlex.split(re.search("`(.*)`", error)[1])
    workspace.ok("run", *words, "splits=validation")
    records = [{"text": story.text} for story in bundled_stories().stories("validation")]
    printed, err = summarize(records, "method=verb", "words=79", "genre=fiction")
    assert [x["selected"] for x in printed] == [
        x["selected"] for x in workspace.selections("fiction")
    ]
    assert "fitted on the bundled sample" in err and "defaults" in err

    workspace.ok("run", "fiction", "rows=verb_tuned", "splits=validation", "sweep.trials=4")
    printed, err = summarize(records, "method=verb", "words=79", "genre=fiction")
    assert [x["selected"] for x in printed] == [
        x["selected"] for x in workspace.selections("fiction")
    ]
    assert "tuned on the bundled sample" in err
    [line], _ = summarize(records[:1], "method=noun_adjective", "sentences=4")
    assert len(line["selected"]) == 4
