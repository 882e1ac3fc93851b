"""Tables, `score`, `systems=` and `summarize` on a user's files."""

import csv
import json
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datamodules.corpora.layouts import bundled_sample
from datamodules.fiction.layouts import bundled_stories

SPLITS = ("train", "validation", "test")
ARTICLES = [
    {"id": each.id, "Body Text": each.text, "gist": each.highlights or "A gist.", "split": split}
    for split in SPLITS
    for each in bundled_sample().articles(split)
]
NAMED = ["data.text_column=body text", "data.summary_column=gist"]
PAIRS = [
    {"candidate": ["The café shut.", "It rained."], "references": [["It rains.", "A café shuts."]]},
    {"candidate": ["Go home"], "references": [["They go home"], ["Home they went"]]},
]


@pytest.fixture
def saved(tmp_path):
    def save(name, rows):
        path = tmp_path / name
        if path.suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist(rows), path)
        elif path.suffix == ".csv":
            with path.open("w", encoding="utf-16", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
                writer.writeheader()
                writer.writerows(rows)
        else:
            path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return path

    return save


def test_a_table_names_the_corpus_and_its_leaks_and_borrows_no_figure(workspace, other, saved):
    leak = ARTICLES[24] | {"id": "leak", "split": "train"}
    mine = [{"id": each["id"], "selected": [0, 1, 2], "candidate": ""} for each in ARTICLES]
    words = ["table1", "rows=stas,lead3,refresh,mine", "splits=validation"]
    words += [f"systems={saved('mine.csv', mine)}"]
    corpus = [f"data.own={saved('news.csv', [*ARTICLES, leak])}", *NAMED]
    done = workspace.ok("run", *words, *corpus, "data.bundled=false", "model.encoder=hashing")
    results = workspace.results("table1")

    other.ok("run", *words, "rows=lead3")
    figures, lead = workspace.figures("table1"), ("lead3", "validation")
    assert figures[lead] == figures["mine", "validation"] == other.figures("table1")[lead]

    assert {(r["dataset"], r["published"], r.get("grade")) for r in results["rows"]} == {
        ("own", None, None)
    }
    assert "CNN" not in done.out + done.err and "Scores on news.csv validation" in done.out
    claims = {claim["id"]: claim for claim in results["claims"]}
    assert claims["stas_beats_lead3"]["published"] is None
    assert claims["stas_beats_lead3"]["difference"] == pytest.approx(
        figures["stas", "validation"][0] - figures[lead][0]
    )
    assert results["data"]["own"]["overlaps"][0]["splits"] == ["train", "validation"]
    for stream in done.out, done.err:
        assert "1 of the 8 validation documents in news.csv also occurs in train" in stream
    assert not results["config"]["data"]["skip_bylines"]


def test_stories_from_a_file_score_as_from_their_own_layout(workspace, other, saved):
    rows = [
        {"id": each.id, "story": each.text, "summaries": list(each.summaries), "split": split}
        for split in SPLITS
        for each in bundled_stories().stories(split)
    ]
    words = ["fiction", "rows=paragraph_first", "splits=validation", "fiction.word_limit=80"]
    path = saved("tales.parquet", [*rows, rows[4] | {"id": "again", "split": "test"}])
    done = workspace.ok("run", *words, "data.bundled=false", f"data.own={path}")
    other.ok("run", *words, f"cache={workspace.folder / 'cache'}")
    assert workspace.figures("fiction") == other.figures("fiction")
    assert "test documents in tales.parquet also occurs in validation" in done.out


def test_a_folder_of_stories_is_checked_for_leaks(workspace, tmp_path):
    for split in SPLITS:
        (folder := tmp_path / "tales" / split).mkdir(parents=True)
        (folder / f"{split}.txt").write_text("It rained." if split == "train" else "The sun rose.")
        (folder / f"{split}.summary.txt").write_text("Weather.")
    words = ["rows=random", "data.bundled=false", f"data.fiction={folder.parent}", "--dry-run"]
    assert "tuned on it: test is validation." in workspace.ok("run", "fiction", *words).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["dataset=own"], "data.own=PATH"),
        (["data.cnndm=x", "data.text_column=body"], "data.own=PATH"),
        (["data.own=x", "rows=refresh"], "only quoted"),
        (["data.own=x", "dataset=nyt"], "name two corpora"),
        (["data.own=x", "data.bundled=true"], "takes the place of a corpus"),
    ],
)
def test_settings_that_name_no_corpus_or_two(workspace, words, message):
    assert message in workspace.refusal("run", "table1", "data.bundled=false", *words)


def test_score_reads_every_format_alike(workspace, saved):
    def score(name, rows, *words):
        return workspace.ok("score", saved(name, rows), "format=json", *words, bare=True).out

    clean = score("a.jsonl", PAIRS)
    assert score("a.csv", PAIRS) == score("a.parquet", PAIRS) == clean
    decomposed = [unicodedata.normalize("NFD", each) for each in PAIRS[0]["candidate"]]
    composed = json.loads(score("b.jsonl", [PAIRS[0] | {"candidate": decomposed}, PAIRS[1]]))
    assert composed | {"notes": []} == json.loads(clean) and "NFC" in composed["notes"][0]
    wide = [
        {"Mine": "The café shut.\nIt rained.", "a": "It rains.\nA café shuts.", "b": "NaN"},
        {"Mine": "Go home", "a": "They go home", "b": "Home they went"},
    ]
    assert score("b.csv", wide, "candidate_column=mine", "reference_column=a,b") == clean


@pytest.mark.parametrize(
    ("column", "words", "rouge1"),
    [("summary", [], 200 / 3), ("summary", ["reference_list=references"], 50), ("targets", [], 50)],
)
def test_what_a_flat_list_of_references_is(workspace, saved, column, words, rouge1):
    path = saved("a.jsonl", [{"prediction": "a b", column: ["a b", "c d"]}])
    done = workspace.ok("score", path, "format=json", *words, bare=True)
    assert json.loads(done.out)["rouge1"] == pytest.approx(rouge1)
    assert f'"prediction" against "{column}"' in done.err
    assert ("reference_list=" in done.err) == (not words)


def test_score_does_not_choose_between_columns(workspace, saved):
    path = saved("a.csv", [{"prediction": "a", "target": "a", "summary": "b"}])
    assert "each could be the reference" in workspace.refusal("score", path, bare=True)


def test_summarize_reads_parquet_and_lists_in_csv(workspace, saved):
    rows = [{"id": 7, "sentences": ["The ferry stops. Truly.", "A bridge opens."]}]
    for name in "a.parquet", "a.csv":
        words = [saved(name, rows), "method=lead3", "sentences=1"]
        assert workspace.ok("summarize", *words, bare=True).out == "The ferry stops. Truly.\n"
