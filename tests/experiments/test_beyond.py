import pytest

from datamodules.corpora.layouts import bundled_sample
from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.config.tables import claims_made, load_tables
from experiments.methods import sumy
from experiments.methods.coverage import NewsCoverage
from experiments.runner.pipeline import Pipeline
from summarizers.coverage import shipped as shipped

ROWS = [row for row in load_tables(["beyond"])[0].rows if row.method not in ("stas", "scorer")]


def rows_of(workspace):
    rows = workspace.results("beyond")["rows"]
    return {(row["dataset"], row["id"]): row for row in rows if row["split"] == "test"}


def test_both_halves_make_one_set_of_results(workspace):
    wanted = [row for row in ROWS if row.id != "pacsum_tfidf"]
    words = [
        "beyond",
        "splits=test",
        f"rows={','.join(row.id for row in wanted)}",
    ]
    page = workspace.ok("run", *words).out
    rows, claims = rows_of(workspace), workspace.results("beyond")["claims"]
    for dataset, genre in {"cnndm": "news", "fiction": "fiction"}.items():
        own = {name: row for (place, name), row in rows.items() if place == dataset}
        assert set(own) == {row.id for row in wanted if row.genre in (None, genre)}
        assert all(row["status"] == "measured" and row["words"] > 0 for row in own.values())
        assert own["coverage"]["seeds"][0]["ranking"] == shipped.constants(genre)
        gap = own["no_pairs"]["rouge2"] - own["coverage"]["rouge2"]
        assert own["no_pairs"]["ablation"]["rouge2"] == pytest.approx(gap)
    assert rows["cnndm", "lead_matched"]["words"] == rows["cnndm", "coverage"]["words"]
    assert rows["fiction", "coverage"]["difference"]["from"] == "paragraph_first"
    assert rows["fiction", "coverage"]["faults"]["any"] < rows["fiction", "random"]["faults"]["any"]
    assert {c["family"] for c in claims if c["dataset"] == "cnndm"} == {
        claims_made("cnndm", "ours")
    }
    assert "with a fault" in workspace.ok("report", workspace.folder, bare=True).out

    entries = workspace.entries()
    assert (workspace.ok("run", *words).out, workspace.entries()) == (page, entries)


def test_it_picks_what_the_shipped_function_does(workspace):
    from datamodules.text.processor import TextRecipe, text_processor

    workspace.ok("run", "beyond", "dataset=cnndm", "rows=coverage", "splits=test")
    articles = [each.text for each in bundled_sample().articles("test")]
    texts = text_processor(TextRecipe("builtin", False)).split(articles)
    picks = [shipped.choose(text, "news", count=3)[0] for text in texts]
    assert sorted(line["selected"] for line in workspace.selections("beyond")) == sorted(picks)


def test_a_half_alone_and_without_sumy(workspace, monkeypatch):
    monkeypatch.setattr(sumy, "find_spec", lambda name: None)
    workspace.ok("run", "beyond", "dataset=cnndm", "rows=lead3,sumy_lexrank,human")
    rows = rows_of(workspace)
    assert set(rows) == {("cnndm", "lead3"), ("cnndm", "sumy_lexrank")}
    assert "pip install sumy" in rows["cnndm", "sumy_lexrank"]["reason"]
    assert "dataset=fiction" in workspace.refusal("run", "beyond", "dataset=fiction", "rows=lead3")


def test_the_samples_cannot_replace_the_shipped_files(workspace):
    assert "SQuALITY" in workspace.refusal("calibrate")


def test_tuning_keeps_the_penalty_and_cannot_lose_to_where_it_starts(workspace):
    request = Request.parse(Settings, workspace.words("sweep.trials=4", "splits=validation"))
    pipeline, start = Pipeline(request, []).open(), shipped.constants("news")
    tuned = NewsCoverage(pipeline.data, start)
    first, *others = tuned.study()["trials"]
    untuned = NewsCoverage(pipeline.data).scored("validation").rouge[:, 0].mean()
    assert first["value"] == pytest.approx(untuned) and len(others) == 3
    assert tuned.scored("validation").rouge[:, 0].mean() >= untuned
    assert tuned.constants()["fault_cost"] == start["fault_cost"]
