import json
import re
import shlex
import subprocess

from datamodules.corpora.layouts import bundled_sample
from tests.experiments.conftest import ROOT

README = (ROOT / "README.md").read_text()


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
    lines = [made_by("table2"), *re.findall(r"^python -m experiments.*", README, re.M)]
    assert len(lines) >= 6 and made_by("test") == "python -m pytest"
    for line in lines:
        _, _, module, *words = shlex.split(line.replace("FILE", checkpoint), comments=True)
        command = module.removeprefix("experiments.")
        tiny = ["profile=quick", f"data.bundled={'data.own' not in line}"]
        is_bare = command != "run"
        assert workspace.ok(command, *words, *([] if is_bare else tiny), bare=is_bare).out
