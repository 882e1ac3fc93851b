"""Follows each tutorial as a reader would: saves its files, runs its commands, reads its output."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STEP = re.compile(r"(?:Save \w+(?: two)? as `([\w.]+)`:\s+)?```(\w+)\n(.*?)```", re.DOTALL)


def spaced(line):
    return " ".join(line.split())


def shape(line):
    """A trained model's figures differ from machine to machine."""
    return re.sub(r"[+-]?\d+\.\d+|-{3,}", "#", spaced(line))


def lacking(shown, printed, form):
    """The first line that a page shows and that was not printed in its turn."""
    lines = map(form, printed.splitlines())
    return next((x for x in shown.splitlines() if x != "…" and form(x) not in lines), None)


def execute(line, folder):
    command = line.replace("python", shlex.quote(sys.executable), 1)
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, (line, done.stderr)
    return done.stdout.replace("\r", "\n")


def follow(name, folder, run=execute, form=lambda shown: spaced):
    """How many outputs were checked."""
    page, checked, printed = (ROOT / "docs" / "tutorials" / name).read_text(), 0, ""
    for file, language, text in STEP.findall(page):
        if file:
            (folder / file).write_text(text)
        elif language == "sh":
            printed = "".join(run(line, folder) for line in text.splitlines())
        else:
            assert lacking(text, printed, form(text)) is None, printed
            checked += 1
    return checked


@pytest.fixture(autouse=True)
def _this_checkout(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


def test_a_line_that_is_wrong_or_out_of_turn_is_found():
    assert lacking("a  1.0\n…\nc", "a 1.0\nb\nc", spaced) is None
    assert lacking("a 1.1", "a 1.0", spaced) == "a 1.1"
    assert lacking("c\na 1.1", "a 1.0\nc", shape) == "a 1.1"


def test_checking_a_claim(tmp_path):
    shutil.copytree(ROOT / "results", tmp_path / "results")

    def run(line, folder):
        """The hour's run is planned on the sample, and then played from its committed results."""
        if "--dry-run" in line:
            return execute(f"{line} data.bundled=true model.encoder=hashing", folder)
        if "profile=laptop" in line:
            shutil.copytree(folder / "results" / "table3", folder / "runs" / "table3")
            for ids in folder.glob("results/table1/documents-*"):
                shutil.copy(ids, folder / "runs" / "table3")
            line = "python -m experiments.report runs/table3 figures=false"
        return execute(line, folder)

    def form(shown):
        return shape if "bundled sample" in shown else spaced

    assert follow("check-a-claim.md", tmp_path, run, form) == 4


def test_training_and_extending(tmp_path):
    assert follow("train-and-extend.md", tmp_path, form=lambda shown: shape) == 3


def test_summarizing_and_scoring(tmp_path):
    assert follow("summarize-and-score.md", tmp_path) == 4
    assert "maritime museum" in (tmp_path / "summary.html").read_text()
