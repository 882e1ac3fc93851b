import pytest

from tests.experiments.conftest import corpus, workspace  # noqa: F401


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
