import json

import pytest

from datamodules.corpora.layouts import bundled_sample

ARTICLES = list(bundled_sample().articles("test"))
LEAD = [{"id": article.id, "selected": [0, 1, 2]} for article in ARTICLES]


@pytest.fixture
def outputs(tmp_path):
    def write(name, records):
        (tmp_path / f"{name}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
        return tmp_path / f"{name}.jsonl"

    return write


def test_outputs_are_matched_by_id_and_scored_and_tested_like_ours(workspace, outputs):
    gold = [{"id": article.id, "candidate": article.highlights} for article in ARTICLES]
    files = [outputs("mine", [*LEAD[::-1], {"id": 7, "selected": []}]), outputs("refresh", gold)]
    words = ["table1", f"systems={files[0]},{files[1]}", "rows=mine,refresh,lead3"]
    out = workspace.ok("run", *words).out
    results = workspace.results("table1")
    rows = {(r["id"], r["split"]): r for r in results["rows"] if r["dataset"] == "cnndm"}
    assert rows["mine", "test"]["rouge2"] == rows["lead3", "test"]["rouge2"]
    refresh = rows["refresh", "test"]
    assert (refresh["rouge1"], refresh["published"]["rouge1"]) == (100, 41.30)
    assert rows["mine", "validation"]["status"] == "unavailable" and "mine, your outputs" in out
    claims = {claim["id"]: claim for claim in results["claims"]}
    assert claims["mine_beats_lead3"]["difference"] == 0
    assert claims["refresh_beats_lead3"]["difference"] == pytest.approx(
        100 - rows["lead3", "test"]["rouge1"]
    )

    outputs("mine", [record | {"selected": [3]} for record in LEAD])
    workspace.ok("run", *words)
    assert (
        workspace.figures("table1")["mine", "test"] != workspace.figures("table1")["lead3", "test"]
    )


def test_unsplit_outputs_lose_nothing_and_the_table_says_so(workspace, outputs):
    words = [each.highlights.split() for each in ARTICLES]  # the first three are moved to the end
    ends = [f"{' '.join(each[3:])}\n{' '.join(each[:3])} ." for each in words]
    files = [
        outputs(
            name,
            [
                {"id": a.id, "summary_text": e.replace("\n", gap)}
                for a, e in zip(ARTICLES, ends, strict=True)
            ],
        )
        for name, gap in (("split", "\n"), ("unsplit", " "))
    ]
    workspace.ok("run", "table2", f"systems={files[0]},{files[1]}", "rows=split,unsplit")
    results = workspace.results("table2")
    assert [row["rougeL"] for row in results["rows"] if row["status"] == "measured"] == [100, 100]
    assert "unsplit.jsonl, line 1 and 7 more: a candidate had several" in results["notes"][-1]


@pytest.mark.parametrize(
    ("name", "records", "message"),
    [
        ("mine", LEAD[1:], f"lacks 1 of the table's 8 test articles, such as '{ARTICLES[0].id}'"),
        ("mine", [{"id": "x", "selected": [0]}], "has none of the test articles"),
        ("mine", [*LEAD, LEAD[0]], "line 9 repeats the id"),
        ("mine", [*LEAD[1:], LEAD[0] | {"selected": [99]}], "line 8 selects sentence 99"),
        ("mine", [{"id": "x", "selected": [1, 1]}], "different sentence numbers"),
        ("mine", [{"id": "x", "selected": [-1]}], "different sentence numbers"),
        ("mine", [{"id": "x", "candidate": 3}], "line 1: the candidate is not a text"),
        ("mine", [{"summary": "x"}], "line 1 is not an output"),
        ("mine", [], "has no outputs"),
        ("msp", LEAD, "the row 'msp', which is taken"),
    ],
)
def test_a_bad_file_is_refused_before_any_training(workspace, outputs, name, records, message):
    assert message in workspace.refusal("run", "table2", f"systems={outputs(name, records)}")
    assert not (workspace.folder / "cache" / "model").exists()


def test_figure4_takes_a_users_picks_but_gives_no_divergence_to_none(workspace, outputs):
    files = outputs("mine", LEAD), outputs("empty", [each | {"selected": []} for each in LEAD])
    workspace.ok("run", "figure4", f"systems={files[0]},{files[1]}", "rows=mine,empty,lead3")
    rows = {row["id"]: row for row in workspace.results("figure4")["rows"]}
    assert rows["mine"]["kl"] == rows["lead3"]["kl"] > 0
    assert rows["empty"]["status"] == "unavailable"


def test_see_et_als_outputs_get_their_published_scores(workspace, shared_data, tmp_path):
    """See, Liu and Manning (2017), Table 1: the pointer-generator with coverage."""
    (outputs := tmp_path / "ptr_gen.jsonl.gz").symlink_to(
        shared_data / "pointer-generator" / "outputs.jsonl.gz"
    )
    corpus = [
        "data.bundled=false",
        f"data.cnndm={shared_data / 'cnndm-full-test'}",
        "data.test=all",
    ]
    workspace.ok("run", "table1", "rows=ptr_gen", f"systems={outputs}", "splits=test", *corpus)
    row = workspace.results("table1")["rows"][0]
    assert (row["label"], row["documents"]) == ("PTR-GEN, your outputs (supervised)", 11_490)
    assert [round(row[name], 2) for name in ("rouge1", "rouge2", "rougeL")] == [39.53, 17.28, 36.38]
