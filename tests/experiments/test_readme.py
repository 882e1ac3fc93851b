import re
import shlex

from tests.experiments.conftest import ROOT


def test_the_readmes_commands_run_at_a_tiny_size(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "article.txt").write_text("The ferry stops. A bridge opens. It is long. It is red.")
    (tmp_path / "outputs.jsonl").write_text('{"candidate": "a b", "references": ["a b"]}')
    checkpoint = str(workspace.train())
    lines = re.findall(r"^python -m experiments\.(.*)", (ROOT / "README.md").read_text(), re.M)
    assert len(lines) >= 5
    tiny = ["profile=quick", "data.cnndm=null"]
    for line in lines:
        command, *words = shlex.split(line.replace("FILE", checkpoint), comments=True)
        if command in ("score", "summarize"):
            assert workspace.ok(command, *words, bare=True).out
        else:
            assert workspace.ok(command, *words, *tiny).out
