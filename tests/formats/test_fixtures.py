"""That the fixtures stay as they were written, and that no version goes without one."""

import hashlib
import re

import pytest

from datamodules.fiction.corpus import _SCRAPED_FORMAT
from datamodules.scraping import manifest
from datamodules.scraping.scraper import _HEAD
from experiments.config import table
from lightning_modules import checkpoint, hooks
from reports import stored
from stas_core import store
from summarizers.coverage import learned, terms
from sweeps import storage
from tests.formats.stored import HERE, content, require_fixture

# A format that has no constant is checked by its own test, from what a command writes.
VERSIONS = [
    ("results/*/results.json*", stored.FORMAT),
    ("results/*/selections.jsonl*", stored.FORMAT),
    ("results/*/trials.json*", stored.DETAILS_FORMAT),
    ("results/*/curves.json*", stored.DETAILS_FORMAT),
    ("results/*/examples.json*", stored.DETAILS_FORMAT),
    ("model.safetensors.xz", checkpoint.FORMAT),
    ("interrupted.tar.xz", hooks.RESUME_FORMAT),
    ("stas.ckpt.xz", checkpoint.FORMAT),
    ("own/model.ckpt", hooks.RESUME_FORMAT),
    ("own/mine.yaml", table.FORMAT),
    ("cache.tar.xz", store._FORMAT),
    ("journal.log", storage.FORMAT),
    ("study.db.xz", storage.FORMAT),
    ("tales/corpus.json", _HEAD["format"]),
    ("tales/corpus.json", _SCRAPED_FORMAT),
    ("tales.yaml", manifest._FORMAT),
    ("coverage/*", terms.FORMAT),
]
FOLDERS = sorted(HERE.glob("v[0-9]*"))


def files_in(folder):
    return [path for path in folder.rglob("[!.]*") if path.is_file() and path.name != "SHA256SUMS"]


@pytest.mark.parametrize(("pattern", "version"), VERSIONS)
def test_each_version_has_a_fixture(pattern, version):
    require_fixture(pattern, version)


def test_so_has_each_version_of_the_quoted_systems_checkpoints():
    require_fixture("rivals.tar.xz", checkpoint.FORMAT, first=2)


def test_so_has_each_version_of_a_learned_coverage_model():
    require_fixture("coverage_learned.npz", learned.FORMAT, first=2)


@pytest.mark.parametrize("pattern", ["results/*/scores-*.npz", "results/*/documents-*.json.xz"])
def test_so_has_each_version_of_the_files_that_came_with_results_of_format_2(pattern):
    require_fixture(pattern, stored.FORMAT, first=2)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_no_fixture_is_changed_removed_or_unlisted(folder):
    found = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder).as_posix()}"
        for path in files_in(folder)
    ]
    assert set(found) == set((folder / "SHA256SUMS").read_text().splitlines()), (
        "A fixture stands for files that users already have. Mend the code, and not the fixture."
    )


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_fixtures_are_small_and_hold_no_path_of_a_machine(folder):
    for path in files_in(folder):
        assert path.stat().st_size < 50_000, path
        assert not re.search(rb"/(home|Users|root|tmp|work|var|opt)/", content(path)), path
