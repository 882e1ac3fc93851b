"""The README's commands, and the guides' main ones, at a tiny size."""

import json
import re
import shlex
import subprocess

from datamodules.corpora.layouts import bundled_sample
from tests.experiments.conftest import ROOT

README = (ROOT / "README.md").read_text()
PAGES = README + "".join(path.read_text() for path in sorted(ROOT.glob("docs/[gm]*/*.md")))
FIGURE = r" +\d+\.\d\d \["  # with its interval
# What each command must print, by how it begins.
PRINTED = {
    "run --list": r"^table1 +Table 1: main results",
    "summarize article": r"\A(?:(?:The ferry stops|A bridge opens|It is long|It is red)\.\n){3}\Z",
    "run table2 data.own": r"^Scores on news.* test \(\d+ articles?\)",
    "run table3 profile=paper checkpoint": rf"^with A_ji \(STAS\){FIGURE}",
    "run table2 profile=paper --dry-run": r"^Train MSP, seed 1: 4 steps +cached",
    "run rivals profile=laptop": rf"^ptr_gen with beam=8 \[small.*{FIGURE}",
    "run fiction sweep": rf"^Ensemble \(supervised\){FIGURE}",
}


def made_by(target):
    """The command that `make` would run, once all is installed."""
    assert f"\nmake {target}" in README
    command = ["make", "--dry-run", "--silent", "--assume-old=.venv/installed", target]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).strip().splitlines()
    return lines[-1].replace(".venv/bin/", "").strip()


def test_the_commands_run(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "article.txt").write_text("The ferry stops. A bridge opens. It is long. It is red.")
    news = ({"text": a.text, "summary": a.highlights} for a in bundled_sample().articles("test"))
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, news)))
    workspace.settings |= {"output": "runs", "cache": "cache", "model.encoder": "hashing"}
    checkpoint = str(workspace.train())
    assert made_by("test") == "python -m pytest"
    lines = {made_by("table2"): rf"^MSP\+SS \(STAS\){FIGURE}"}
    for start, expected in PRINTED.items():
        lines[re.search(rf"^python -m experiments\.{start}.*", PAGES, re.MULTILINE)[0]] = expected
    for line, expected in lines.items():
        _, _, module, *words = shlex.split(line, comments=True)
        words = [word.replace("checkpoint85.pt", checkpoint) for word in words]
        command = module.removeprefix("experiments.")
        tiny = ["profile=quick", f"data.bundled={'data.own' not in line}"]
        is_bare = command != "run"
        out = workspace.ok(command, *words, *([] if is_bare else tiny), bare=is_bare).out
        assert re.search(expected, out, re.MULTILINE), (line, out)
