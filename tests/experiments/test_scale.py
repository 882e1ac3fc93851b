"""The experiment `scale`, from the command to its files."""

import csv
import json

import pytest

from datamodules.corpora.layouts import bundled_sample
from reports import load
from reports.wandb.runs import is_public_figure, public_results, table_content

FAST = ["trainer.max_steps=10", "rank.gamma1=0.9", "rank.iterations=2"]


def test_scale_adds_smaller_models_to_the_stas_of_the_other_tables(
    workspace, monkeypatch, tmp_path
):
    words = [*FAST, "data.train=1000"]  # of the bundled 24
    workspace.ok("run", "controls", "rows=stas,position_only", *words)
    whole = workspace.entries()
    monkeypatch.setattr("lightning_modules.nn.pretrained.write_vectors", None)
    plan = workspace.ok("run", "scale", *words, "rows=stas", "--dry-run").out
    assert "Train MSP+SS, seed 1: 10 steps" in plan and "to do" not in plan.partition("Score")[0]

    out = workspace.ok("run", "scale", *words).out
    assert len([each for each in workspace.entries() - whole if each.parent.name == "model"]) == 2
    assert workspace.figures("controls").items() < workspace.figures("scale").items()
    results = load(workspace.folder / "scale")
    for name, articles, steps in [("stas_10", 2, 1), ("position_only_30", 7, 3), ("stas", 24, 10)]:
        row = results.row(name)
        assert row.label.endswith(f", {articles} articles")
        assert row.stored["size"]["passes"] == steps * 5 / articles
        assert (row.published is not None) == (name == "stas")
        assert f"of 5 on {articles} bundled articles" in " ".join(out.split())
    largest = results.row("stas")
    for key, other in {"growth": "stas_10", "last_growth": "stas_30"}.items():
        assert largest.stored[key]["from"] == other
        assert largest.stored[key]["rouge1"] == pytest.approx(
            largest.rouge1 - results.row(other).rouge1
        )
    assert results.row("stas_30").stored["over_control"]["from"] == "position_only_30"

    answer = (
        "This run cannot say whether more training helps, because it ran on the bundled sample."
    )
    table, _, conclusion = " ".join(out.split()).rpartition("More training: ")
    assert answer in table and answer in conclusion
    for name in ("scale/results.md", "scale/results.tex", "index.html"):
        assert answer in (workspace.folder / name).read_text()
    lines = csv.DictReader((workspace.folder / "scale/results.csv").read_text().splitlines())
    assert [line["size_articles"] for line in lines][:3] == ["2", "7", "24"]
    logged = table_content(public_results(results.stored), []).tables["results"]
    assert [line["training_articles"] for line in logged[:3]] == [2, 7, 24]
    assert is_public_figure(tmp_path / "scale-cnndm.png")

    # The smaller models are the newest in the cache, and must not pass for the run's STAS.
    monkeypatch.undo()
    text = tmp_path / "text.txt"
    text.write_text(next(iter(bundled_sample().articles("test"))).text)

    def notice(*more):
        return workspace.ok("summarize", text, f"output={workspace.folder}", *more, bare=True).err

    assert "10 steps" in notice("method=stas")
    assert "3 steps" in notice("method=stas", "scale.share=0.3")
    [positions] = [each for each in whole if each.parent.name == "positions"]
    assert str(positions) in notice("method=position_only")


def test_other_sizes_and_some_rows_of_a_users_corpus(workspace, tmp_path):
    articles = [each for split in ("train", "test") for each in bundled_sample().articles(split)]
    lines = [json.dumps({"text": each.text, "summary": "A summary."}) for each in articles[:20]]
    (corpus := tmp_path / "mine.jsonl").write_text("\n".join(lines))
    words = ["data.bundled=false", f"data.own={corpus}", "model.encoder=hashing", "data.train=all"]
    words += ["scale.sizes=0.5,0.125", "rows=stas_12_5,stas_50", "splits=test", *FAST]
    out = workspace.ok("run", "scale", *words).out
    labels = [row["label"] for row in workspace.results("scale")["rows"]]
    assert labels == ["STAS, 2 articles", "STAS, 8 articles", "LEAD-3"]
    assert "From 2 to 8 training articles" in " ".join(out.split()) and "287" not in out


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("scale.sizes=2000,6000", "cannot be 2000. Give a share"),
        ("scale.sizes=0,1", "cannot be 0"),
        ("scale.sizes=1", "needs a smaller size"),
        ("scale.sizes=half", "each item a number"),
        ("scale.share=0.5", "list the shares as scale.sizes"),
        ("checkpoint=model.safetensors", "Leave checkpoint out"),
        ("rows=stas_20", "Did you mean stas_"),
        ("dataset=fiction", "this experiment is for news"),
    ],
)
def test_what_scale_cannot_do_is_refused(workspace, word, message):
    assert message in workspace.refusal("run", "scale", word)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("[msp, {id: msp_10, method: lead}]", "'msp_10', which is taken"),
        ("[{id: a, like: msp, settings: {scale.share: 0.5}}]", "sets scale.share itself"),
    ],
)
def test_a_users_table_of_kind_scale_is_checked(workspace, tmp_path, rows, message):
    (table := tmp_path / "mine.yaml").write_text(f"kind: scale\nrows: {rows}")
    error = workspace.refusal("run", table)
    assert "mine.yaml, line 2" in error and message in error
