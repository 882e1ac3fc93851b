"""The outside programs that read our reports: a browser and LaTeX."""

import os
import shutil
import subprocess

import pytest


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return path


def typeset(source, folder):
    """The words that pdflatex sets from this source, on one line."""
    (folder / "main.tex").write_text(source)
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (folder / "main.log").read_text(errors="replace")
    text = subprocess.check_output([program("pdftotext"), "-layout", "main.pdf", "-"], cwd=folder)
    return " ".join(text.decode().split())
