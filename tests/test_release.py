"""What a release says of itself. .ci/check_wheel.py builds the wheel and uses it."""

import tomllib
from pathlib import Path

import pytest
import yaml

from datamodules.corpora.layouts import bundled_sample
from datamodules.fiction.layouts import bundled_stories
from experiments import calibrate
from experiments.runner import calibration
from summarizers.coverage import shipped as shipped

ROOT = Path(__file__).parents[1]


def test_the_citation_is_of_this_release_and_credits_both_papers():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_bytes())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (citation["title"], citation["version"]) == (project["name"], project["version"])
    authors = [[a["family-names"] for a in paper["authors"]] for paper in citation["references"]]
    assert authors == [["Xu", "Zhang", "Wu", "Wei", "Zhou"], ["Holmdahl", "Farhangi", "Tan"]]


def test_calibrate_writes_under_output_and_tunes_beside_its_own_counts(tmp_path, monkeypatch):
    for corpus, name, value in (
        (bundled_sample(), "is_sample", False),
        (bundled_stories(), "layout", "squality"),
    ):
        monkeypatch.setattr(type(corpus), name, value)  # calibrate refuses the samples
    files = (shipped.STATISTICS, shipped.CONSTANTS)
    before = [path.stat().st_mtime_ns for path in files]
    monkeypatch.setattr(shipped, "statistics", lambda: pytest.fail("read the shipped counts"))
    monkeypatch.setattr(calibration.FictionCoverage, "constants", lambda self: {})  # 40 trials
    calibrate._main(["data.bundled=true", "sweep.trials=1", f"output={tmp_path}"])
    assert [path.stat().st_mtime_ns for path in files] == before
    terms, constants = (tmp_path / "calibration" / path.name for path in files)
    assert shipped.read_terms(terms).stories == len(bundled_stories().stories("train"))
    news = yaml.safe_load(constants.read_bytes())["news"]
    assert news["constants"].keys() == shipped.constants("news").keys()
    assert news["validation documents"] == 8
