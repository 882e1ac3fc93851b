"""Scraped corpora, the scraper's manifests, and what `calibrate` writes."""

import json
from pathlib import Path

import pytest

from datamodules.fiction.layouts import open_fiction
from stas_core.files import write_json
from summarizers.coverage import shipped as shipped
from tests.experiments.scraping import site  # noqa: F401
from tests.formats.stored import read, read_lines, unpack

ORACLE = ["fiction", "rows=oracle", "data.fiction=tales", "splits=validation"]
ORACLE += ["fiction.word_limit=80", "wandb.mode=disabled", "figures=false", "output=."]


def test_a_corpus_gives_the_same_stories(user):
    unpack("tales")
    corpus = open_fiction(Path("tales"), 0)
    for split in ("train", "validation"):
        [stored], [story] = read_lines(f"tales/{split}.jsonl"), corpus.stories(split)
        assert (story.id, story.text) == (stored["id"], stored["text"])
        assert story.summaries == (stored["summaries"][0]["text"],)
    user.ok("run", *ORACLE)
    assert user.figures("fiction")["oracle", "validation"] == pytest.approx(
        (60.94, 17.46, 51.56), abs=0.005
    )


@pytest.fixture
def tales(site, tmp_path, monkeypatch):  # noqa: F811
    """The stored manifest, with its pages on a loopback server."""
    monkeypatch.chdir(tmp_path)
    unpack("tales.yaml", "tales")
    marker = "*** {} OF THE PROJECT GUTENBERG EBOOK ***".format
    for number, split in enumerate(["train", "validation"], 1):
        [story] = read_lines(f"tales/{split}.jsonl")
        book = [marker("START"), story["title"], story["text"], marker("END")]
        site.pages[f"/cache/epub/{number}/pg{number}.txt"] = "\n\n".join(book)
        site.pages[f"/plot/{number}"] = f"<div id=plot><p>{story['summaries'][0]['text']}</p></div>"
    site.manifest = (
        Path("tales.yaml").read_bytes().replace(b"https://example.org", site.url.encode())
    )
    return site


def test_a_manifest_builds_the_same_corpus(tales):
    assert tales.scrape(tales.manifest).status == 0
    for name in ("train.jsonl", "validation.jsonl"):
        rebuilt = (tales.corpus / name).read_text().replace(tales.url, "https://example.org")
        assert read(f"tales/{name}").items() <= json.loads(rebuilt).items()


def test_a_newer_manifest_is_refused(tales):
    done = tales.scrape(tales.manifest.replace(b"format: 1", b"format: 99"))
    assert done.status == 2 and "99. Upgrade" in done.err


def test_a_newer_corpus_is_not_read(user):
    unpack("tales")
    write_json(Path("tales/corpus.json"), read("tales/corpus.json") | {"format": 99})
    assert "has format 99" in user.refusal("run", *ORACLE)


def test_a_newer_corpus_is_not_overwritten(tales):
    write_json(tales.corpus / "corpus.json", read("tales/corpus.json") | {"format": 99})
    files, done = tales.files(), tales.scrape(tales.manifest)
    assert done.status == 2 and "has format 99" in done.err and tales.files() == files


@pytest.fixture
def adopted(user, monkeypatch):
    unpack("coverage", "summary.json")
    Path("article.jsonl").write_text(json.dumps({"sentences": read("summary.json")["sentences"]}))
    monkeypatch.setattr(shipped, "STATISTICS", Path("coverage/terms.jsonl"))
    monkeypatch.setattr(shipped, "CONSTANTS", Path("coverage/constants.yaml"))
    for name in ("statistics", "constants"):  # without their caches
        monkeypatch.setattr(shipped, name, getattr(shipped, name).__wrapped__)


@pytest.mark.parametrize(
    ("genre", "selected", "score"),
    [("news", [0, 1, 4], 0.367536), ("fiction", [0, 4, 6], 0.229019)],
)
def test_coverage_files_give_the_same_summary(user, adopted, genre, selected, score):
    words = ["article.jsonl", "sentences=3", "format=json", f"genre={genre}", "method=coverage"]
    summary = json.loads(user.ok("summarize", *words).out)
    assert summary["selected"] == selected
    assert summary["scores"][0] == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize("name", ["terms.jsonl", "constants.yaml"])
def test_newer_coverage_files_are_refused(user, adopted, name):
    path = Path("coverage", name)
    text = path.read_text()
    path.write_text(text.replace('"format":1', '"format":99').replace("format: 1", "format: 99"))
    assert f"{name} has format 99" in user.refusal("summarize", "article.jsonl", "genre=fiction")


def test_a_learned_model_gives_the_same_summary(user):
    unpack("summary.json")
    unpack("coverage_learned.npz", version=2)
    Path("article.jsonl").write_text(json.dumps({"sentences": read("summary.json")["sentences"]}))
    words = ["article.jsonl", "checkpoint=coverage_learned.npz", "format=json"]
    summary = json.loads(user.ok("summarize", *words).out)
    assert summary["selected"] == [0, 1, 2]
    assert summary["scores"][:3] == pytest.approx([0.28709, 0.209754, 0.242083], abs=1e-6)
