"""The manual's links, and that its generated pages are current and complete."""

import re
import runpy
from importlib import import_module
from pathlib import Path

import pytest

from experiments.config.settings import Settings
from experiments.config.values import keys
from experiments.methods.registry import METHODS

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference"
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*/*.md")), ROOT / "results" / "README.md"]
SOURCES = [path for package in ROOT.glob("*/__init__.py") for path in package.parent.rglob("*.py")]
LINK = r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)[)"]'


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_as_plain_markdown(page):
    for file, anchor in re.findall(LINK, page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_pages_that_messages_and_comments_name_exist():
    named = {name for path in SOURCES for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert len(named) > 4 and not [name for name in named if not (ROOT / name).exists()]


def test_the_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "docs" / "site" / "reference.py"))["pages"]()
    assert len(pages) == 2
    for path, text in pages.items():
        assert path.read_text() == text, "Run `make docs`."


def test_every_setting_and_method_is_listed():
    page = (REFERENCE / "settings.md").read_text()
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", page, re.MULTILINE))
    assert {*keys(Settings), *METHODS} <= set(re.findall(r"`([\w.]+)`", first_cells))
    assert "| `seeds` | `1` / `8` / `1` |" in page


def test_every_public_name_is_listed():
    page = (REFERENCE / "python.md").read_text()
    for path in (path for path in SOURCES if re.search("^__all__", path.read_text(), re.MULTILINE)):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        section = page.partition(f"\n## {module}\n")[2].partition("\n## ")[0]
        assert re.findall(r"^### (.*)", section, re.MULTILINE) == import_module(module).__all__
