import json
import re
import shlex
import subprocess

from datamodules.corpora.layouts import bundled_sample
from tests.experiments.conftest import ROOT

README = (ROOT / "README.md").read_text()
FIGURE = r" +\d+\.\d\d \["  # with its interval
# What each of the README's commands must print, by how the command begins.
PRINTED = {
    "run table2": rf"^MSP\+SS \(STAS\){FIGURE}",
    "summarize": r"\A(?:(?:The ferry stops|A bridge opens|It is long|It is red)\.\n){3}\Z",
    "run table2 data.own": r"^Scores on news.* test \(\d+ articles?\)",
    "run table2 rows=": rf"^Expected coverage{FIGURE}",
    "run mine.yaml": r"^longest +decay=",
    "run --list": r"^table1 +Table 1: main results",
    "run table3 profile=laptop": rf"^with A_ij{FIGURE}",
    "run table3 profile=paper checkpoint": rf"^with A_ji \(STAS\){FIGURE}",
    "run table2 profile=paper --dry-run": r"^Train MSP, seed 1: 4 steps +cached",
    "run rivals": rf"^PTR-GEN \[small.*{FIGURE}",
    "run fiction": rf"^Ensemble \(supervised\){FIGURE}",
    "report": r"^with A_ij .*[+-]\d+\.\d\d",
    "score": r"^ROUGE-2 100\.00",
}


def made_by(target):
    """The command that `make` would run, once all is installed."""
    assert f"\nmake {target}" in README
    command = ["make", "--dry-run", "--silent", "--assume-old=.venv/installed", target]
    return subprocess.check_output(command, cwd=ROOT, text=True).replace(".venv/bin/", "").strip()


def test_the_readmes_commands_run_at_a_tiny_size(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "article.txt").write_text("The ferry stops. A bridge opens. It is long. It is red.")
    (tmp_path / "outputs.jsonl").write_text('{"candidate": "a b", "references": ["a b"]}')
    news = ({"text": a.text, "summary": a.highlights} for a in bundled_sample().articles("test"))
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, news)))
    workspace.settings |= {"output": "runs", "cache": "cache", "model.encoder": "hashing"}
    checkpoint = str(workspace.train())
    page = (ROOT / "docs" / "own-tables.md").read_text()
    blocks = dict(reversed(re.findall(r"```(yaml|python)\n(.*?)```", page, re.DOTALL)))
    (tmp_path / "mine.yaml").write_text(blocks["yaml"])
    (tmp_path / "mine.py").write_text(blocks["python"])
    lines = [made_by("table2"), *re.findall(r"^python -m experiments\..*", README, re.M)]
    assert made_by("test") == "python -m pytest"
    for line, (start, expected) in zip(lines, PRINTED.items(), strict=True):
        assert line.startswith(f"python -m experiments.{start}")
        _, _, module, *words = shlex.split(line.replace("FILE", checkpoint), comments=True)
        command = module.removeprefix("experiments.")
        tiny = ["profile=quick", f"data.bundled={'data.own' not in line}"]
        is_bare = command != "run"
        out = workspace.ok(command, *words, *([] if is_bare else tiny), bare=is_bare).out
        assert re.search(expected, out, re.MULTILINE), (line, out)
