import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from datamodules.records.formats import read_records
from datamodules.records.source import read_text
from experiments.command import exit_status
from experiments.methods.outside import read_outputs
from experiments.score import _main
from stas_core import UserError

ROOT = Path(__file__).parents[2]
GOOD = {"candidate": "a b", "references": ["a b"]}
TEXT = '{"text": "é\u2028x"}\n\n  \n{"n": 2}'


@pytest.fixture
def score(tmp_path, capsys):
    def run(records, *settings):
        path = tmp_path / "outputs.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return exit_status(lambda: _main([str(path), *settings])), *capsys.readouterr()

    return run


def test_one_document_gets_no_interval(score):
    assert "ROUGE-1 100.00  needs two documents" in score([GOOD])[1]
    assert "ROUGE-1 100.00  100.00 to 100.00" in score([GOOD, GOOD])[1]


def test_gives_the_perl_scripts_values(shared_data, capsys):
    path = shared_data / "rouge" / "fiction.jsonl.gz"
    _main([str(path), "format=json"])
    out, err = capsys.readouterr()
    report, rows = (
        json.loads(out),
        [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()],
    )
    for metric in "rouge1", "rouge2", "rougeL":
        expected = [100 * row[metric]["f"] for row in rows]
        assert [row[metric] for row in report["documents"]] == pytest.approx(expected, abs=0.002)
        assert report[metric] == pytest.approx(sum(expected) / len(rows), abs=0.002)
        low, high = report["intervals"][metric]
        assert low < report[metric] < high
    assert "line" not in err


def test_the_example_in_the_docs():
    page = (ROOT / "docs" / "reference" / "rouge.md").read_text()
    lines, output = re.search(
        r"score - <<'END'\n(.*?)END\n```.*?```text\n(.*?)```", page, re.S
    ).groups()
    command = [sys.executable, "-m", "experiments.score", "-"]
    result = subprocess.run(command, input=lines, capture_output=True, text=True, cwd=ROOT)
    assert (result.returncode, result.stdout, result.stderr) == (0, output, "")


@pytest.mark.parametrize(
    ("candidate", "references", "rouge_l", "notice"),
    [
        ("c d\na b", "a b\nc d", 100, ""),
        (["c d", "a b"], [["a b", "c d"]], 100, ""),
        ("Cats nap. Dogs run.", ["Dogs run.\nCats nap."], 100, "several sentences"),
        ("a b", ["a b", "c d"], 50, "a reference of its own"),
        ("a b", ["a b", ["c d"]], 50, ""),
        ("cafe\u0301", ["café"], 100, "NFC.*ROUGE-1.5.5.pl does not"),
        ("a\\nb", "a b", 100, "the characters .n in a candidate were taken for the end"),
        (["a\\nb"], "a b", 50, "the characters .n, which are scored as text"),
        ("", ["a"], 0, "no ASCII"),
        ([], ["a"], 0, "no ASCII"),
        ("猫", ["猫"], 0, "no ASCII"),
    ],
)
def test_how_texts_are_read(score, candidate, references, rouge_l, notice):
    status, out, err = score(
        [{"candidate": candidate, "references": references}] * 2, "format=json"
    )
    assert (status, json.loads(out)["rougeL"]) == (0, rouge_l)
    assert re.fullmatch(f".*line 1 and 1 more: .*{notice}.*\n", err) if notice else not err


def test_a_systems_outputs_are_composed_with_the_same_notice(tmp_path, capsys):
    (path := tmp_path / "mine.jsonl").write_text('{"id": 1, "candidate": "cafe\\u0301"}')
    assert read_outputs(str(path)).by_id["1"].candidate == ["café"]
    assert "ROUGE-1.5.5.pl does not" in capsys.readouterr().err


def test_backend_and_seed(score):
    records = [{"candidate": "went " + "x " * n, "references": ["go"]} for n in range(9)]
    first, again, reseeded, google = (
        json.loads(score(records, "format=json", setting)[1])
        for setting in ("seed=0", "rouge=exact", "seed=1", "rouge=rouge-score")
    )
    assert first == again
    assert first["documents"][1]["rouge1"] == 200 / 3
    assert reseeded["intervals"] != first["intervals"]
    assert google["rouge1"] == 0
    assert google["signature"].startswith("backend:rouge-score|")


@pytest.mark.parametrize(
    ("records", "settings", "message"),
    [
        ([], [], "no documents"),
        ([GOOD, {"candidate": "a", "reference": "a"}], [], 'line 2 has no "references"'),
        ([{"references": ["a"]}], [], "line 1 has no column for the candidate"),
        ([GOOD | {"references": []}], [], "line 1 has no reference"),
        ([GOOD | {"references": None}], [], "line 1 has no reference"),
        ([GOOD | {"references": " "}], [], "reference 1 is empty"),
        ([GOOD | {"references": ["a", []]}], [], "reference 2 is empty"),
        ([GOOD | {"references": [[["a"]]]}], [], "reference 1 is not a text"),
        ([GOOD | {"candidate": None}], [], "candidate is not a text"),
        ([GOOD], ["formt=json"], "Did you mean format?"),
        ([GOOD], ["format=xml"], "text or json"),
        ([GOOD], ["rouge=fast"], "exact or rouge-score or perl"),
        ([GOOD], ["seed=-1"], "0 or more"),
    ],
)
def test_a_mistake_gets_one_line(score, records, settings, message):
    status, out, err = score(records, *settings)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_needs_a_file(capsys):
    assert exit_status(lambda: _main([])) == 2
    assert "one FILE" in capsys.readouterr().err


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        f"\ufeff{TEXT}".encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        gzip.compress(TEXT.encode(), mtime=0),
    ],
    ids=["utf-8", "marked", "utf-16", "utf-32", "big-endian", "crlf", "gzip"],
)
def test_files_of_any_usual_kind_are_read_alike(tmp_path, data):
    path = tmp_path / "file"
    path.write_bytes(data)
    assert read_text(str(path)) == TEXT
    assert [(each.place, each.cells) for each in read_records(str(path))] == [
        (f"{path}, line 1", {"text": "é\u2028x"}),
        (f"{path}, line 4", {"n": 2}),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (bytes(range(256)), "binary data"),
        (b"{}\n{}\n{\0}", "line 3 holds a NUL"),
        (gzip.compress(b"{}", mtime=0)[:-4], "truncated gzip"),
        (b'{}\n{"a": ', "line 2 is not valid JSON"),
        (b"[1]", "line 1 is not a JSON object"),
        (b"[" * 100_000, "too deep"),
    ],
    ids=["binary", "nul", "truncated", "cut", "list", "deep"],
)
def test_a_bad_file_is_named_with_the_place(tmp_path, data, message):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(UserError, match=f"bad.*{message}"):
        list(read_records(str(tmp_path / "bad")))


@pytest.mark.parametrize(("name", "message"), [("absent", "does not exist"), ("", "is a folder")])
def test_a_path_that_is_no_file(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        read_text(str(tmp_path / name))
