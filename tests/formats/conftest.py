from pathlib import Path

import pytest

from tests.experiments.conftest import Workspace


@pytest.fixture
def user(tmp_path, capfd, monkeypatch):
    """Runs commands in an empty working folder, with no settings but those given."""
    monkeypatch.chdir(tmp_path)
    workspace = Workspace(Path(), capfd)
    workspace.settings = {}
    return workspace
