import json

import pytest

from sweeps.storage import open_storage
from tests.formats.stored import ON_ARTICLES, read, require_fixture, shape, unpack

SEARCH = ["checkpoint=model.safetensors", "space.gamma1=0.1..0.7", "space.iterations=1..2"]


@pytest.fixture(params=["journal.log", "sqlite:///study.db"])
def storage(request, user):
    unpack("articles", "model.safetensors.xz", "journal.log", "study.db.xz", "sweep.json")
    return request.param


def words(storage, trials):
    own = [f"sweep.storage={storage}", f"sweep.trials={trials}", "format=json"]
    return [*ON_ARTICLES, *SEARCH, *own]


def test_a_study_goes_on_with_its_trials_intact(user, storage):
    old = read("sweep.json")
    reopened, longer = (json.loads(user.ok("sweep", *words(storage, n)).out) for n in (1, 5))
    assert len(old["trials"]) == 4 and len(longer["trials"]) == 5
    assert reopened["trials"] == longer["trials"][:4]  # a new study would have had one
    for before, after in zip(old["trials"], reopened["trials"], strict=True):
        assert before.items() <= after.items()
    require_fixture("sweep.json", longer["format"])
    assert shape(old) <= shape(longer)


def test_a_newer_study_is_refused_and_kept(user, storage, monkeypatch):
    settings = [*words(storage, 1), "sweep.name=newer"]
    with monkeypatch.context() as patch:
        patch.setattr("sweeps.storage.FORMAT", 99)
        user.ok("sweep", *settings)
    assert "'newer' has format 99" in user.refusal("sweep", *settings, "sweep.trials=3")
    with open_storage(storage) as opened:
        assert opened.get_n_trials(opened.get_study_id_from_name("newer")) == 1
