"""The comparison systems in the commands."""

import json

import pytest

from evaluation.generated import text_figures
from stas_core import Document

IDS = ["refresh", "ptr_gen", "bertsum_ext", "bertsum_abs", "adv_rf", "ted"]
WRITERS = ["ptr_gen", "bertsum_abs", "adv_rf", "ted"]


def on_test(workspace, name):
    rows = workspace.results(name)["rows"]
    return {row["id"]: row for row in rows if (row["dataset"], row["split"]) == ("cnndm", "test")}


def test_rivals_measures_all_six_and_each_then_summarizes_a_text(workspace, tmp_path):
    out = workspace.ok("run", "rivals", "examples=1").out
    rows, models = on_test(workspace, "rivals"), workspace.results("rivals")["models"]
    assert list(rows) == ["oracle", *IDS, "coverage_learned", "lead3", "random"]
    for name in IDS:
        row = rows[name]
        assert "[small" in row["label"] and "grade" not in row and row["published"]
        assert row["supervised"] == (name != "ted") and ("text" in row) == (name in WRITERS)
        assert models[row["seeds"][0]["model"]]["published"] is False
    assert "unpaired summaries" in rows["adv_rf"]["label"]
    assert "(the published system has 21,501,265)" in " ".join(out.split())
    page = (workspace.folder / "index.html").read_text()
    for shown in (out, page):
        assert "Mismatched R-1" in shown and "Article 1 of the bundled sample" in shown
    assert f"{rows['ted']['text']['mismatched']['rouge1']:.2f}" in out
    assert "A system marked small" in page and "and TED at a small size" in page
    workspace.ok("report", workspace.folder, bare=True)

    before, asked = workspace.entries(), f"rows={','.join(IDS)},lead3"
    workspace.ok("run", "table1", asked)
    assert {on_test(workspace, "table1")[name]["status"] for name in IDS} == {"quoted"}
    workspace.ok("run", "table1", asked, "quoted=false")
    for name, row in on_test(workspace, "table1").items():
        assert (row["rouge1"], row["published"]) == (rows[name]["rouge1"], rows[name]["published"])
    assert workspace.entries() == before

    text = tmp_path / "long.txt"
    text.write_text(
        " ".join(f"The council met on day {n} to talk of the bridge." for n in range(150))
    )
    for folder in workspace.folder.glob("cache/module/*/"):
        recipe = json.loads((folder / "manifest.json").read_text())["recipe"]
        kinds = ["Refresh", "PointerGenerator", "BertSumExt", "BertSumAbs", "AdvRF", "Ted"]
        name = IDS[kinds.index(recipe["method"]["code"])]
        words = text, f"checkpoint={folder / 'model.ckpt'}"
        done = workspace.ok("summarize", *words, f"method={name}", bare=True)
        assert done.out.strip() and "The model read only the first" in done.err
        assert "long=windows" not in done.err
        asked = *words, f"method={name}"
        assert "opening" in workspace.refusal("summarize", *asked, "long=windows", bare=True)
        if name == "refresh":
            assert (
                workspace.ok("summarize", *asked, "options.picks=5", bare=True).out.count("\n") == 5
            )
        if name == "bertsum_ext":
            short = tmp_path / "short.txt"
            short.write_text(
                "The council met on Monday to talk. Nobody came. It rained. So it goes."
            )
            done = workspace.ok("summarize", short, *asked[1:], bare=True)
            assert done.out == "The council met on Monday to talk.\n"
            assert "Very short sentences are not read: 3." in done.err
        other = "ted" if name != "ted" else "refresh"
        error = workspace.refusal("summarize", *words, f"method={other}", bare=True)
        assert f"holds {name}, not {other}" in error


def test_a_file_of_outputs_still_fills_a_quoted_row(workspace, tmp_path):
    workspace.ok("run", "table1", "rows=lead3")
    ids = [each["id"] for each in workspace.selections("table1")]
    path = tmp_path / "refresh.jsonl"
    path.write_text("".join(json.dumps({"id": i, "selected": [0, 1, 2]}) + "\n" for i in ids))
    workspace.ok("run", "table1", "rows=refresh,lead3", "quoted=false", f"systems={path}")
    rows = on_test(workspace, "table1")
    assert rows["refresh"]["rouge1"] == rows["lead3"]["rouge1"]
    assert not list(workspace.folder.glob("cache/module/*"))


def test_a_comparison_system_has_one_seed_unless_more_are_asked_for(workspace):
    words = ["run", "rivals", "rows=adv_rf", "profile=laptop", "--dry-run"]
    assert "Train AdvRF, seed 1: 4 steps" in workspace.ok(*words).out
    assert "Train AdvRF, 2 seeds: 4 steps" in workspace.ok(*words, "seeds=2").out


def test_the_figures_of_generated_text():
    documents = [
        Document("a", ("One two three, four.",), (("one two",),)),
        Document("b", ("Five six.",), (("five six",),)),
    ]
    figures = text_figures([["One two three one", "two three."], ["five two"]], documents)
    assert (figures["words"], figures["repeated_trigrams"]) == (4, 1 / 4)
    assert figures["novel"] == pytest.approx([1 / 8, 2 / 6, 2 / 4])
    assert figures["mismatched"]["rouge1"] == pytest.approx((0 + 50) / 2)
