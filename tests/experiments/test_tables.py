"""Tables are checked before any work, and a run loses no measured row."""

import json

import pytest

from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.config.tables import genres_of, load_tables, table_names
from experiments.methods.registry import METHODS, method_of
from experiments.runner.pipeline import request_for
from reports import load

STORIES = "datasets: [fiction]\n"


@pytest.fixture
def table(tmp_path):
    def write(text, name="mine.yaml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (STORIES + "rows:\n- {id: a, method: scoer}", 3, "no method 'scoer'. Did you mean scorer?"),
        ("rows:\n- {id: a, method: textrank_bert}", 2, "write `like: textrank_bert`"),
        ("rows:\n- lead3\n- covrage", 3, "Did you mean coverage?"),
        ("rows:\n- {id: a, like: stsa}", 2, "Did you mean stas?"),
        ("rows:\n- {id: a, method: scorer}", 2, "is for fiction, and this table is for news"),
        (STORIES + "rows:\n- pacsum_bert", 3, "reads only a text's opening"),
        ("rows:\n- {id: a, method: pacsum, options: {similarty: bert}}", 2, "mean similarity?"),
        ("rows:\n- {id: a, method: pacsum, options: {similarity: gpt}}", 2, "bert or roberta"),
        ("rows:\n- {id: a, method: pacsum, options: {beta: 7}}", 2, "out of range"),
        ("rows:\n- {id: a, method: lead, options: {n: 4}}", 2, "It takes none"),
        ("rows:\n- {id: a, like: coverage, options: {goal: {swap: false}}}", 2, "mean goal.swaps?"),
        ("rows:\n- {id: a, like: coverage, options: {learning: {has_table: no}}}", 2, "no option"),
        ("rows:\n- {id: a, like: stas, options: {rank.blocking: false}}", 2, "under `settings:`"),
        ("rows:\n- {id: a, like: coverage, settings: {rank.blocking: false}}", 2, "no effect"),
        (STORIES + "rows:\n- {id: a, like: kmeans, settings: {fiction.window: 3}}", 3, "no effect"),
        (STORIES + "rows:\n- {id: a, like: stas, settings: {rank.blocking: no}}", 3, "no effect"),
        ("rows:\n- {id: a, like: lead3, settings: {seed: 2}}", 2, "no effect"),
        ("rows:\n- {id: a, like: stas, settings: {data.ptb: true}}", 2, "cannot differ between"),
        ("rows:\n- {id: a, like: stas, settings: {data.test: 3}}", 2, "cannot differ between"),
        ("rows:\n- {id: a, like: lead3, settings: {rouge: perl}}", 2, "Type rouge= for the whole"),
        ("rows:\n- {id: a, like: stas, settings: {model.widht: 8}}", 2, "mean model.width?"),
        ("rows:\n- {id: a, like: stas, settings: {model.layers: 0}}", 2, "Give 1 or more"),
        ("rows:\n- {id: a, like: stas, settings: {model.frozen: false}}", 2, "loss.vector=0"),
        ("rows:\n- {id: a, like: stas, setings: {}}", 2, "Did you mean settings?"),
        ("rows:\n- {id: a, like: stas, tune: {optim.lr: [1, 2]}}", 2, "no setting 'optim.lr'"),
        ("rows:\n- {id: a, like: stas, tune: {seed: [1, 9]}}", 2, "no setting 'seed'"),
        ("rows:\n- {id: a, like: stas, tune: {optim.clip: [2, 1]}}", 2, "the lower first"),
        ("rows:\n- {id: a, like: stas, tune: {model.frozen: [true, false]}}", 2, "loss.vector=0"),
        ("rows:\n- {id: a, like: msp, tune: {model.shuffling: [yes, no]}}", 2, "fixed and tuned"),
        ("rows:\n- {id: a, method: lead}\n- {id: a, method: random}", 3, "line 2 has the id 'a'"),
        ("rows:\n- {id: a, method: lead, method: random}", 2, "given twice"),
        ("rows:\n- {id: a, like: msp, method: coverage}", 2, "gives the method already"),
        ("rows:\n- {id: a, method: quoted, settings: {seed: 2}}", 2, "runs nothing"),
        ("rows:\n- textrank", 2, "give textrank_tfidf"),
        ("rows:\n- {method: lead}", 2, "has no id"),
        ("rows:\n- {id: a, method: lead, group: tuned}", 2, "no group 'tuned'"),
        ("rows:\n- {id: a, method: lead, genre: fiction}", 2, "both news and fiction"),
        ("rows:\n- {id: a, method: lead, supervised: true}", 2, "the method declares it"),
        ("rows:\n- {id: a, method: quoted, published: {cnndm: {test: [1, 2]}}}", 2, "R-L]"),
        ("rows:\n- {id: a, method: quoted, published: {cnn: {test: [1, 2, 3]}}}", 2, "cnndm or"),
        ("rows:\n- {id: a, method: quoted, published: {nyt: {test: [1, 2, 3]}}}", 2, "`source:`"),
        ("rows: [coverage]\nbaseline: lead", 2, "no row 'lead'. Did you mean lead3?"),
        ("rows: [coverage]\ndataset: nyt", 2, "Did you mean datasets?"),
        ("rows: [coverage]\nkind: fiction\ndatasets: [cnndm]", 3, "is for fiction"),
        ("rows: [coverage]\nclaims:\n- {id: c, text: t, first: a, second: lead3}", 3, "no row 'a'"),
        ("rows: [coverage]\nclaims:\n- {id: c, text: t, first: coverage}", 3, "no `second`"),
        (
            "rows: [coverage]\nclaims:\n- {id: c, text: t, first: random, second: lead3, by: ours}",
            3,
            "attributed to you",
        ),
        ("rows:\n- absent.py:f", 2, "absent.py is not there"),
    ],
)
def test_a_faulty_table_is_refused_by_its_line_before_any_work(
    workspace, table, text, line, message
):
    error = workspace.refusal("run", "table2", table(text))
    assert f"mine.yaml, line {line}" in error and message in error
    assert not workspace.entries()


@pytest.mark.parametrize("name", ["table2.yaml", "cache.yaml"])
def test_a_table_cannot_take_a_folder_of_the_suites(workspace, table, name):
    assert "Rename the file" in workspace.refusal("run", table("rows: [lead3]", name))


@pytest.mark.parametrize("profile", ["quick", "paper"])
def test_every_built_in_row_passes_the_check_and_every_method_has_a_row(profile):
    request, used = Request.parse(Settings, [f"profile={profile}"]), {"outside"}
    for each in load_tables(table_names()):
        for row in (row for row in each.rows if row.method != "quoted"):
            for genre in genres_of(each, row):
                own = request_for("fiction" if genre == "fiction" else "cnndm", request)
                assert method_of(row, own, genre).settings.flat().items() >= row.settings.items()
            used.add(row.method)
    assert used == METHODS.keys()


def test_a_rows_settings_equal_typing_them(workspace, other, table):
    changed = "settings: {fiction.word_limit: 30}"
    rows = f"- {{id: a, like: textrank, {changed}}}\n- {{id: b, like: coverage, {changed}}}\n"
    rows += "- {id: c, like: random, settings: {seed: 7}}\n- textrank\n- coverage"
    workspace.ok("run", table(f"{STORIES}rows:\n{rows}"))
    other.ok("run", "fiction", "rows=textrank,coverage", "fiction.word_limit=30")
    ours, typed = workspace.figures("mine"), other.figures("fiction")
    assert ours["a", "test"] == typed["textrank", "test"] != ours["textrank", "test"]
    assert ours["b", "test"] == typed["coverage", "test"] != ours["coverage", "test"]
    other.ok("run", "fiction", "rows=random", "seed=7")
    assert ours["c", "test"] == other.figures("fiction")["random", "test"] != ours["random", "test"]
    assert "The row a has fiction.word_limit=30" in " ".join(workspace.results("mine")["notes"])


def test_a_news_row_has_its_own_seed_and_training_sample(workspace, other, table):
    rows = "- {id: a, like: stas_plus, settings: {seed: 5, data.train: 7}}\n- stas_plus"
    workspace.ok("run", table(f"rows:\n{rows}"))
    other.ok("run", "table2", "rows=stas_plus", "seed=5", "data.train=7")
    ours, typed = workspace.results("mine"), other.results()
    assert ours["rows"][0]["seeds"] == typed["rows"][0]["seeds"] != ours["rows"][1]["seeds"]
    assert sorted(m["training"]["articles"] for m in ours["models"].values()) == [7, 24]


def test_a_changed_row_takes_neither_the_name_nor_the_published_figures_of_its_model(table):
    rows = (
        "- stas\n- {id: a, like: stas, settings: {rank.copy: yes}}\n- {id: lead3, method: random}"
    )
    [mine] = load_tables([str(table(f"rows:\n{rows}"))])
    described = [(row.label, bool(row.published)) for row in mine.rows]
    assert described == [("STAS", True), ("a", False), ("lead3", False), ("random", False)]
    assert mine.rows[1].settings == {"model.shuffling": True, "rank.copy": True}


def test_a_checkpoint_never_stands_in_for_a_rows_own_training(workspace, table):
    path = table("rows:\n- {id: a, like: stas, settings: {optim.warmup: 3}}")
    workspace.ok("run", path, f"checkpoint={workspace.train()}", "splits=validation")
    row = workspace.results("mine")["rows"][0]
    assert row["status"] == "unavailable" and "optim.warmup=3" in row["reason"]


def test_any_method_joins_any_table_that_it_suits(workspace, other):
    other.ok("run", "beyond", "rows=coverage")
    workspace.ok("run", "table2", "fiction", "rows=lead3,coverage,pacsum_tfidf,kmeans")
    news, stories = workspace.results()["rows"], workspace.results("fiction")["rows"]
    assert [row["id"] for row in news[:3]] == ["coverage", "pacsum_tfidf", "lead3"]
    assert {row["id"] for row in stories} == {"coverage", "pacsum_tfidf", "kmeans"}
    both = [row["rouge1"] for row in news + stories if row["id"] == "coverage"]
    assert both == [row["rouge1"] for row in other.results("beyond")["rows"]]
    assert [row["supervised"] for row in news + stories if row["id"] == "coverage"] == [
        *(False, False, True, True)
    ]
    assert "is for fiction" in workspace.refusal("run", "table2", "rows=kmeans")


def test_a_typed_option_reaches_its_row_or_is_refused(workspace):
    workspace.ok("run", "table1", "rows=pacsum_tfidf", "options.pacsum_tfidf.beta=0.25")
    [seed] = workspace.results("table1")["rows"][0]["seeds"]
    assert (seed["ranking"]["beta"], seed["tuned"]) == (0.25, ["lambda1"])
    assert "names no row" in workspace.refusal("run", "table1", "options.pacsum.beta=0.2")
    left_out = ["table1", "rows=lead3", "options.stas.nonsense=2"]
    assert "does not measure" in workspace.refusal("run", *left_out)
    unsound = ["table2", "rows=coverage", "options.coverage.constants.offset=-1"]
    assert "negative or not finite" in workspace.refusal("run", *unsound)


def test_a_row_with_a_typed_option_is_no_longer_the_papers(workspace):
    rows = "rows=kmeans,kmeans_angular,lead3"
    workspace.ok("run", "fiction", rows, "options.kmeans.scorer=kmeans_angular")
    results = workspace.results("fiction")
    assert [(row["label"], row["published_score"]) for row in results["rows"][:3]] == [
        ("kmeans with scorer=kmeans_angular", None),
        ("Angular K-means", 0.020723),
        ("Opening, to the word limit", None),
    ]
    assert results["claims"] == []


def test_a_row_that_is_deleted_from_a_table_leaves_its_results(workspace, table):
    workspace.ok("run", table("rows: [coverage]"))
    assert "other figures for coverage" in workspace.ok("run", table("rows: [lead3]")).err
    assert {row["id"] for row in workspace.results("mine")["rows"]} == {"lead3", "random"}


def test_rows_keeps_a_users_systems(workspace, tmp_path):
    workspace.ok("run", "table2", "rows=lead3")
    lines = [{"id": line["id"], "selected": [0]} for line in workspace.selections()]
    (path := tmp_path / "theirs.jsonl").write_text("\n".join(map(json.dumps, lines)))
    workspace.ok("run", "table2", "rows=lead3", f"systems={path}")
    results = workspace.results()
    assert {row["id"] for row in results["rows"]} == {"theirs", "lead3"}
    assert [claim["id"] for claim in results["claims"]] == ["theirs_beats_lead3"]


def test_fewer_rows_leave_the_fuller_results_as_they_are(workspace):
    workspace.ok("run", "table2", "rows=lead3,random")
    before = (workspace.folder / "table2" / "results.json").read_bytes()
    done = workspace.ok("run", "table2", "rows=lead3")
    assert (workspace.folder / "table2" / "results.json").read_bytes() == before
    assert "is not overwritten" in done.err and not (workspace.folder / "earlier").exists()
    assert {row.id for row in load(workspace.folder / "rows" / "table2").rows} == {"lead3"}


@pytest.mark.parametrize("words", [["rows=lead3,coverage"], ["rows=lead3,random", "seed=2"]])
def test_rows_that_a_run_replaces_are_kept_and_named(workspace, words):
    workspace.ok("run", "table2", "rows=lead3,random")
    assert "kept in" not in workspace.ok("run", "table2", "rows=lead3,random").err
    scores = load(workspace.folder / "table2").scores("random")
    done = workspace.ok("run", "table2", *words)
    [earlier] = workspace.folder.glob("earlier/*/table2")
    assert f"held other figures for random. They are kept in {earlier}" in done.err
    assert list(load(earlier).scores("random")) == list(scores)


def test_results_of_a_newer_release_are_kept_too(workspace):
    (folder := workspace.folder / "table2").mkdir(parents=True)
    (folder / "results.json").write_text('{"format": 99}')
    workspace.ok("run", "table2", "rows=lead3")
    [kept] = workspace.folder.glob("earlier/*/table2/results.json")
    assert kept.read_text() == '{"format": 99}'
