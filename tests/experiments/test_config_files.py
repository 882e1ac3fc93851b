"""`config=FILE`, the scraper's manifest, and what results say of where they came from."""

import json
import shlex
import subprocess
from dataclasses import asdict

import pytest

from datamodules.scraping.manifest import read_manifest
from experiments.config.request import Request, implied_by_fiction
from experiments.config.settings import Settings
from experiments.config.values import without_passwords
from experiments.config.words import parse_pairs
from experiments.runner.provenance import commit
from experiments.runner.study import SweepCommandSettings
from experiments.summarize import summarize
from stas_core import UserError

TYPED = ["seed=10", "rows=lead3,random", "optim.token_lr=0.001", "data.ptb=false"]
TYPED += ["data.own=café 😀.csv", "data.id_column=no", "data.train=1000", "model.width=null"]
CLEAN = """\
seed: 10
rows: [lead3, random]
optim:
  token_lr: 0.001
data:
  ptb: false
  own: café 😀.csv
  id_column: 'no'
  train: 1000
model.width: null
"""
NESTED = {
    **{"seed": 10, "rows": ["lead3", "random"], "optim": {"token_lr": 1e-3}},
    "data": {"ptb": False, "own": "café 😀.csv", "id_column": "no", "train": 1000},
    "model": {"width": None},
}
MANIFEST = """\
format: 1
stories:
  - &first
    title: Maelström
    author: Poe
    ebook: 123
    summaries: [{wikipedia: A}]
  - <<: *first
    title: '1984 No'
    heading: '1984 No'
    until: 'No'
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="run.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        f"\ufeff---\n# Mine\n{CLEAN}\t\ntrainer:\n  # devices: 2".replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").encode("utf-16"),
        CLEAN.replace("  ", "\t").replace(": ", ":\t"),
        CLEAN.replace("  ", "\xa0\xa0").replace(": ", ":\xa0"),
        CLEAN.replace("0.001", "1e-3").replace("1000", "1e3").replace("false", "0"),
        CLEAN.replace("false", "Off").replace("'no'", "no").replace("null", "~"),
        CLEAN.replace("[lead3, random]", "lead3, random").replace("seed: 10", 'seed: "10"'),
        json.dumps(NESTED, indent="\t"),
        "// Mine\n" + json.dumps(NESTED, indent=1).replace("{\n", "{\n  // a note: this\n"),
        CLEAN.replace("[lead3, random]", "lead3, random,"),
        CLEAN.replace("[lead3, random]", "'[lead3, random]'"),
    ],
    ids=[
        *("clean", "windows", "utf-16", "tabs", "pasted", "numbers", "words", "strings", "json"),
        *("comments", "last comma", "quoted list"),
    ],
)
def test_a_file_as_people_save_it_is_the_typed_settings(saved, content):
    assert parse_pairs(Settings, [f"config={saved(content)}"]) == parse_pairs(Settings, TYPED)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("figures", "0", False),
        ("figures", "y", True),
        ("seed", "007", 7),
        ("seed", "008", 8),
        ("systems", "2024.10,no,010", ["2024.10", "no", "010"]),
        ("sweep.temperatures", "0.5,2,", [0.5, 2.0]),
    ],
)
def test_a_value_means_the_same_typed_and_in_a_file(saved, key, text, value):
    for word in f"{key}={text}", f"config={saved(f'{key}: {text}')}":
        assert Request.parse(Settings, [word]).settings.flat()[key] == value


def test_a_typed_octal_number_gets_a_notice(capsys):
    assert parse_pairs(Settings, ["seed=010"]) == {"seed": 8}
    assert "read as octal: 8" in capsys.readouterr().err


def test_typed_pairs_beat_files_and_a_rows_command_needs_no_file(saved):
    first = saved("seed: 2\nexamples: 2\nprofile: laptop\nsystems: ['a, b.csv']\nrows: []")
    second = saved("examples: 3", "second.yaml")
    request = Request.parse(Settings, ["seed=5", f"config={first}", f"config={second}"])
    settings = request.settings
    assert (settings.seed, settings.examples, settings.seeds) == (5, 3, 8)
    words = shlex.split(request.command("run"))[3:]
    assert "config" not in "".join(words) and Request.parse(Settings, words) == request


def test_an_empty_file_gets_a_notice(saved, capsys):
    assert parse_pairs(Settings, [f"config={saved('# Nothing yet')}"]) == {}
    assert "holds no settings" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: 1\noptim:\n  tokn_lr: 1", "line 3: unknown setting 'optim.tokn_lr'. Did you mean"),
        ("seed: 1\nseed: 2", "line 2 is not valid YAML: `seed` is given twice"),
        ("data.seed: 1\ndata: {seed: 2}", "line 2: data.seed is given twice"),
        ("data:\n  seed: 1\n\tptb: true", "line 3 is not valid YAML: it is indented with a tab"),
        ("- seed: 1", "line 1 is not a mapping"),
        ("seed=1", "`key: value`"),
        ("```yaml\nseed: 1\n```", "code fence"),
        ("seed: 1\n---\nseed: 2", "a second document"),
        ("seed: !!python/name:int ''", "the tag python/name:int is not read"),
        ("data:\n  own:", "line 2: data.own has no value"),
        ("wandb.mode: off", "wandb.mode=off is not valid. Give offline or"),
        ("seed: 1.5", "line 1: seed=1.5 is not valid. Give a whole number"),
        ("data.train: 1.000", "data.train=1.000 is not valid"),
        ("optim.clip: 0,5", "Give a number"),
        ("seed: 010", "seed=010 could be 10 or, as YAML reads it, octal"),
        ("output: “runs”", "output is in curly quotes"),
        ("output: []", "is not valid. Give text"),
        ("seed: null", "seed=null is not valid"),
        ("seed: -1", "line 1: seed=-1 is out of range"),
        ("rows: [[a]]", "nested too deeply"),
        ("data: &a {data: *a}", "nested too deeply"),
        ('data.own: "C:\\new.csv"', "use single ones"),
        ("config: other.yaml", "cannot include another"),
        ("data.own: run.yaml", "not in the working folder, where relative paths start"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(saved, content, message):
    with pytest.raises(UserError, match=r"run\.yaml, line \d") as caught:
        parse_pairs(Settings, [f"config={saved(content)}"])
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["profile=paper", "dataset=nyt", "seed=4"],
        ["data.own=a.csv", "model.encoder=hashing", "optim.token_lr=1e-05", "data.train=all"],
        ["checkpoint=a.pt", "data.ptb=false"],
    ],
)
def test_the_config_of_a_result_gives_back_what_was_typed(saved, words):
    request = Request.parse(Settings, words)
    path = saved(json.dumps(asdict(request.settings)))
    assert Request.parse(Settings, [f"config={path}"]).typed == request.typed


def test_a_config_that_is_older_than_a_setting_gives_the_model_that_it_gave(saved):
    config = asdict(Request.parse(Settings, []).settings)
    for newer in ("init", "content_scale", "pointer_repeats"):
        del config["model"][newer]
    model = Request.parse(Settings, [f"config={saved(json.dumps(config))}"]).settings.model
    assert (model.init, model.content_scale, model.pointer_repeats) == ("authors", 1, True)


def test_what_fiction_implied_is_not_taken_for_typed(saved):
    ran = Request.parse(Settings, ["seed=2"]).implying(implied_by_fiction(2))
    path = saved(json.dumps(asdict(ran.settings)))
    assert Request.parse(Settings, [f"config={path}"]).typed == {"dataset": "fiction", "seed": 2}


def test_the_python_function_follows_a_file_as_it_is_now(saved):
    text = "One is here. Two is here. Three is here. Four is here."
    path = saved("method: lead3\nsentences: 1\ngenre: fiction")
    summary = summarize(text, config=path, systems=[path.with_name("a (1).csv")])
    assert (summary.selected, summary.genre) == ([0], "fiction")
    assert summarize(text, config=path, words=6).selected == [0, 1]
    saved("method: paragraph_first\nwords: 6")
    assert summarize(text, config=path, systems=[path.with_name("a (1).csv")]).selected == [0]


def test_a_result_runs_again_from_its_own_file(workspace):
    workspace.ok("run", "table1", "rows=lead3", "splits=validation", "dataset=cnndm")
    first = workspace.results("table1")
    workspace.ok("run", "table1", f"config={workspace.folder}/table1/results.json", bare=True)
    again = workspace.results("table1")
    assert again["typed"] == first["typed"] and set(again["changed"]) == set(first["changed"])
    assert [row["rouge1"] for row in again["rows"]] == [row["rouge1"] for row in first["rows"]]


def test_score_takes_a_file_of_its_own_settings(workspace, saved):
    pairs = saved("mine,theirs\na b,a b", "a.csv")
    config = saved("format: JSON\ncandidate_column: mine\nreference_column: [theirs]")
    done = workspace.ok("score", pairs, f"config={config}", bare=True)
    assert json.loads(done.out)["rouge1"] == 100


@pytest.mark.parametrize(
    "content",
    [
        MANIFEST.replace("\n", "\r\n").encode("utf-16"),
        MANIFEST.encode("cp1252"),
        MANIFEST.replace("ö", "o\u0308").replace(" No", "\xa0No"),
        MANIFEST.replace("\n  ", "\n\t"),
        MANIFEST.replace("'", "").replace("123", "0123"),
        MANIFEST.replace("123", "'123'").replace("format: 1", 'format: "1"'),
    ],
    ids=["utf-16", "cp1252", "decomposed", "tabs", "unquoted", "quoted"],
)
def test_a_manifest_as_people_save_it(saved, content):
    clean = read_manifest(saved(MANIFEST))
    assert [(each.title, each.ebook) for each in clean] == [("Maelström", 123), ("1984 No", 123)]
    assert read_manifest(saved(content)) == clean


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://me:hunter2@db/x", "postgresql://me:***@db/x"),
        ("mysql+pymysql://me:hun@t/er2@db:3306/x", "mysql+pymysql://me:***@db:3306/x"),
        ("postgresql://db:5432/x?password=hunter2&a=1", "postgresql://db:5432/x?password=***&a=1"),
    ],
)
def test_no_password_is_stored_or_shown(url, shown):
    request = Request.parse(SweepCommandSettings, [f"sweep.storage={url}"])
    assert without_passwords(asdict(request.settings))["sweep"]["storage"] == shown
    assert shlex.split(request.command("sweep"))[3:] == [f"sweep.storage={shown}"]


def test_the_commit_is_ours_or_none(tmp_path):
    def git(*words):
        identity = ["-c", "user.name=A", "-c", "user.email=a@a.invalid", "-c", "commit.gpgsign=no"]
        return subprocess.check_output(["git", *identity, *words], cwd=tmp_path, text=True).strip()

    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "another"')
    assert commit(tmp_path) is None
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "stas-suite"')
    assert commit(tmp_path) == git("rev-parse", "HEAD")

    (installed := tmp_path / "site" / "stas_suite-0.1.0.dist-info").mkdir(parents=True)
    origin = {"url": "https://me:hunter2@a.invalid/x.git", "vcs_info": {"commit_id": "f" * 40}}
    (installed / "direct_url.json").write_text(json.dumps(origin))
    assert commit(installed.parent) == "f" * 40
    (installed / "direct_url.json").write_text('{"url": "file:///a.whl", "archive_info": {}}')
    assert commit(installed.parent) is None
