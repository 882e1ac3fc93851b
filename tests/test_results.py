"""The committed results, and the page that is made from them."""

import json
import re
import shutil
from pathlib import Path

from experiments.report import _main as report

ROOT = Path(__file__).parents[1]
STORED = sorted(ROOT.glob("results/*/results.json"))


def test_the_results_page_is_the_report_of_the_committed_results(tmp_path):
    shutil.copytree(ROOT / "results", tmp_path / "results")
    page = tmp_path / "docs" / "results.md"
    report([str(tmp_path / "results"), f"page={page}"])
    assert page.read_text() == (ROOT / "docs" / "results.md").read_text()


def test_they_are_from_real_data_and_committed_code_and_name_no_private_path():
    assert len(STORED) >= 9
    for path in STORED:
        results = json.loads(path.read_bytes())
        assert not results["sample"] and re.fullmatch("[0-9a-f]{40}", results["commit"])
        assert not re.search(r'["=]/\w', path.read_text())


def test_the_readmes_measured_figures_are_on_the_results_page():
    readme, page = ((ROOT / name).read_text() for name in ("README.md", "docs/results.md"))
    rows = [line for line in readme.splitlines() if re.match(r"\| .*\| \d\d\.\d\d ", line)]
    assert len(rows) >= 8
    assert all(figure in page for row in rows for figure in re.findall(r"\d+\.\d\d+", row))
