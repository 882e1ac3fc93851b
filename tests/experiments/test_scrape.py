import errno
import html
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from datamodules.fiction.layouts import open_fiction
from datamodules.scraping.manifest import read_manifest
from datamodules.scraping.scraper import split_of
from experiments import scrape
from tests.experiments.scraping import PLOT, RETOLD, article, site  # noqa: F401

# ruff: noqa: F811
POE = "Edgar Allan Poe"
# Each file's place on a mirror, title, author, and first and last line of story.
SINGLES = {
    "1063.txt": ("/1/0/6/1063/1063.txt", "The Cask of Amontillado", POE, 43, 363),
    "1064-8.txt": ("/1/0/6/1064/1064-8.txt", "The Masque of the Red Death", POE, 44, 261),
    "19921201-magi10.txt": (
        "/cache/epub/7256/pg7256.txt",
        "The Gift of the Magi",
        "O. Henry",
        252,
        506,
    ),
    "3174-h.htm": ("/3/1/7/3174/3174-h/3174-h.htm", "A Dog's Tale", "Mark Twain", 165, 607),
    "68283-h.2025.htm": (
        "/6/8/2/8/68283/68283-h/68283-h.htm",
        "The Call of Cthulhu",
        "H. P. Lovecraft",
        130,
        1357,
    ),
    "usher10h.htm": ("/9/3/932/932-h/932-h.htm", "The Fall of the House of Usher", POE, 93, 943),
}
COLLECTION = "/2/1/4/2148/2148-0.txt"


def letters(text):
    return re.sub(r"\s", "", text)


def lines_of(path, first, last):
    """What a reader sees there, by other means than the scraper's."""
    data = b"\n".join(path.read_bytes().split(b"\n")[first - 1 : last])
    text = data.decode("latin-1" if path.name in ("1064-8.txt", "usher10h.htm") else "utf-8")
    if path.suffix == ".htm":
        text = re.sub(r'<div class="caption">.*?</div>', "", text, flags=re.DOTALL)
        text = html.unescape(re.sub(r"<[^>]*>", "", text))
    return letters(text)


def tales_of(path):
    """In this file, exactly the titles follow four blank lines."""
    text = path.read_text(encoding="utf-8-sig").partition("NOTES TO THIS VOLUME")[0]
    sections = [part.strip().partition("\n") for part in re.split(r"\n{5,}", text)][-23:-1]
    return {title.rstrip("."): re.sub(r"\(\*\d+\)", "", body) for title, _, body in sections}


def test_real_files_keep_all_of_the_story_and_nothing_else(site, shared_data):
    folder = shared_data / "gutenberg"
    tales = tales_of(folder / "2148-0.txt")
    site.pages[COLLECTION] = (folder / "2148-0.txt").read_bytes()
    for name, (path, title, author, first, last) in SINGLES.items():
        site.pages[path] = (folder / name).read_bytes()
        number = int(re.findall(r"\d\d+", path)[0])
        story = {"title": title, "author": author, "ebook": number}
        assert site.scrape([story | {"summaries": [{"wikipedia": title}]}]).status == 0
        record = site.records()[title]
        assert letters(record["text"]) == lines_of(folder / name, first, last), name
        assert record["source"] == site.url + path
        assert record["licence"] == f"Public domain in the USA (Project Gutenberg ebook {number})"
        assert not re.search("(?i)gutenberg|e-?text|ebook|small print", record["text"])

    common = {"author": POE, "ebook": 2148, "summaries": [{"wikipedia": "Any"}]}
    assert site.scrape([{"title": title.title(), **common} for title in tales]).status == 0
    cut = {title.upper(): letters(record["text"]) for title, record in site.records().items()}
    assert cut == {title: letters(body) for title, body in tales.items()}
    assert len(cut) == 22
    assert site.paths().count(COLLECTION) == 1

    done = site.scrape("classics")  # nine of which are in none of the files
    site.corpus = site.corpus.with_name("classics")
    assert done.status == 1 and "9 of 26 stories failed" in done.err
    cut = {r["title"].upper(): r["text"] for r in site.records().values() if "2148" in r["source"]}
    assert len(cut) == 12
    assert all(letters(text) == letters(tales[title]) for title, text in cut.items())


def test_classics_uses_checked_ebooks_and_fills_each_split():
    stories = read_manifest(scrape._manifest_path("classics"))
    checked = {41, 375, 396, 932, 1063, 1064, 1916, 1952, 2148, 2347, 2349, 3174, 6087, 7256}
    assert len(stories) >= 25 and {story.ebook for story in stories} <= checked
    assert len({split_of(story.id, 0, 0.2, 0.4) for story in stories}) == 3


def test_the_fiction_reader_reads_the_corpus(site):
    done = site.scrape([site.story(summaries=[{"wikipedia": "Mill"}, site.page()], split="test")])
    assert done.status == 0
    assert done.out.endswith(f"python -m experiments.run fiction data.fiction={site.corpus}\n")
    text = ("The wheel turned again. " * 30).strip()
    assert open_fiction(site.corpus).stories("test") == [("lee-the-mill", text, (PLOT, RETOLD))]
    assert [(s["source"], s["licence"]) for s in site.records()["The Mill"]["summaries"]] == [
        (f"{site.url}/w/index.php?title=Mill&oldid=77", "CC BY-SA"),
        (f"{site.url}/guide", "CC0"),
    ]


def test_a_copyrighted_ebook_is_not_called_public_domain(site):
    story, path = site.story(), "/cache/epub/1/pg1.txt"
    site.pages[path] = "** This is a COPYRIGHTED Project Gutenberg eBook **\n" + site.pages[path]
    site.scrape([story])
    assert site.records()["The Mill"]["licence"].startswith("Copyrighted")


def test_a_plot_includes_its_subsections_and_follows_a_redirect(site):
    extract = f"== Story ==\nIts past.\n== Synopsis ==\n{PLOT}\n=== End ===\nFin.\n== Use ==\nNo."
    site.pages["Mill"] = article(
        "The Mill (story)", extract, redirects=[{"to": "The Mill (story)"}]
    )
    site.scrape([site.story(summaries=[{"wikipedia": "Mill"}])])
    (summary,) = site.records()["The Mill"]["summaries"]
    assert summary["text"] == f"{PLOT}\n\nFin."
    assert "title=The_Mill_%28story%29&" in summary["source"]
    site.scrape([site.story(summaries=[{"wikipedia": "Mill", "section": "synopsis"}])])
    assert site.records()["The Mill"]["summaries"] == [summary]


@pytest.mark.parametrize(
    ("page", "answer", "message"),
    [
        ("The Mill", '{"query": {"pages": [{"missing": true}]}}', "has no article 'The Mill'"),
        ("The Mill", article("Tales", redirects=[{"to": "Tales"}]), "leads to 'Tales'"),
        ("The Mill", article("The Mill", f"== Film ==\n=== Plot ===\n{PLOT}"), "has: Film, Plot"),
        ("The Mill", "<html>Maintenance</html>", "did not return a valid Wikipedia API response"),
        ("/guide", "<p>Are you human?</p>", "summary 2: '#plot, #plot p' on"),
        ("/guide", f"<p id=plot>{PLOT}", "equals an earlier summary"),
        ("/guide", (403, {}, ""), "HTTP 403"),
        ("/cache/epub/1/pg1.txt", "*** START OF THE PROJECT GUTENBERG EBOOK", "not a whole"),
        ("/cache/epub/1/pg1.txt", (404, {}, ""), "has no ebook 1"),
    ],
)
def test_a_bad_page_costs_one_story_and_only_it_is_fetched_again(site, page, answer, message):
    mill = site.story(summaries=[{"wikipedia": "The Mill"}, site.page()])
    stories, good = [mill, site.story("Low Tide", 2)], dict(site.pages)
    site.pages[page] = answer
    done = site.scrape(stories)
    *_, failure, last = done.err.splitlines()
    assert done.status == 1 and last.startswith("error: 1 of 2 stories failed")
    assert failure.startswith("Failed: The Mill: ") and message in failure
    assert list(site.records()) == ["Low Tide"]
    assert list(json.loads(site.files()["corpus.json"])["failed"]) == ["lee-the-mill"]
    if "equals" not in message:  # which is the manifest's fault
        site.pages = good
        assert site.scrape(stories).status == 0 and len(site.records()) == 2
        assert "/cache/epub/2/pg2.txt" not in site.paths()
        assert len(set(site.paths()) - {"/robots.txt"}) == (3 if "epub" in page else 1)


def test_a_wrong_ebook_number_is_caught_by_the_title(site):
    done = site.scrape([site.story(), site.story("Low Tide", 1)])
    assert "Low Tide: in ebook 1, the book is 'The Mill' and has no heading" in done.err
    assert list(site.records()) == ["The Mill"]


def test_a_second_run_asks_for_nothing_unless_the_cache_is_damaged(site):
    stories = [site.story(summaries=[{"wikipedia": "The Mill"}, site.page()])]
    site.scrape(stories)
    first = site.files()
    assert site.scrape(stories).status == 0
    assert (site.paths(), site.files()) == ([], first)
    for body in site.folder.glob("cache/pages/*/body"):
        body.write_bytes(body.read_bytes()[:-9])
    assert site.scrape(stories).status == 0
    assert (len(site.paths()), site.files()) == (4, first)


def test_a_failing_rerun_keeps_the_corpus(site, monkeypatch):
    stories = [site.story(), site.story("Low Tide", 2)]
    site.scrape(stories)
    records, files = site.records(), site.files()

    def full(path, data, write=Path.write_bytes):
        if "validation" in path.name:
            raise OSError(errno.ENOSPC, "full")
        return write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        assert "no room" in site.scrape(stories, "seed=1").err
    assert site.files() == files

    site.pages["The Mill"] = site.pages["Low Tide"] = (500, {}, "")
    done = site.scrape(stories, f"cache={site.folder / 'empty'}")
    assert done.status == 1 and "Nothing was written" in done.err and site.files() == files

    del site.pages["Low Tide"]
    done = site.scrape(stories, f"cache={site.folder / 'empty'}")
    assert done.status == 1 and "The Mill (its earlier copy stays)" in done.err
    assert site.records() == records


def test_other_peoples_files_are_not_overwritten(site):
    site.corpus.mkdir(parents=True)
    (site.corpus / "test.jsonl").write_text('{"mine": 1}\n')
    done = site.scrape([site.story()])
    assert done.status == 2 and "test.jsonl is not from this scraper" in done.err
    assert site.files() == {"test.jsonl": b'{"mine": 1}\n'}


def test_splits_follow_the_seed_and_not_the_other_stories(site):
    def splits(stories, seed):
        site.scrape(stories, f"seed={seed}")
        return {title: record["split"] for title, record in site.records().items()}

    stories = [site.story(f"Tale {letter}", n) for n, letter in enumerate("BDEFGH", 1)]
    assert splits(stories[3:], 0).items() < splits(stories[::-1], 0).items()
    assert splits(stories, 0) != splits(stories, 1)
    shares = Counter(split_of(str(n), 0, 0.1, 0.3) for n in range(3000))
    assert shares == pytest.approx({"train": 1800, "validation": 300, "test": 900}, abs=70)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ebok": 1}, "unknown key `ebok`. Did you mean `ebook`?"),
        ({"ebook": True}, "`ebook` is empty or not valid. Give a positive whole number"),
        ({"summaries": []}, "`summaries` is empty"),
        ({"split": "dev"}, "Give train or validation or test"),
        ({"summaries": ["Mill"]}, "summary 1: give `wikipedia: TITLE`"),
        ({"summaries": [{"wikipedia": "A"}, {"wikipedia": "A"}]}, "summary 2 repeats"),
        ({"summaries": [{"url": "x", "selector": "p"}]}, "`licence` is missing"),
        ({"summaries": [{"url": "x", "selector": "p", "licence": "CC0"}]}, "not a web address"),
        ({"ebook": 3, "title": "Low tide!"}, "repeats story 1"),
    ],
)
def test_a_bad_entry_is_named_before_any_request(site, change, message):
    done = site.scrape([site.story("Low Tide", 2), site.story() | change])
    assert (done.status, site.requests) == (2, [])
    assert f"tales.yaml, story 2 ({change.get('title', 'The Mill')})" in done.err
    assert message in done.err


@pytest.mark.parametrize(
    ("manifest", "setting", "message"),
    [
        (b"format: 2\nstories: []", "seed=0", "tales.yaml is not a manifest of format 1"),
        (b"format: 1\nstories:\n- title: a: b", "seed=0", "tales.yaml, line 3 is not valid YAML"),
        (b"stories:\n- title: a\n  title: b", "seed=0", "`title` is given twice"),
        ("clasics", "seed=0", "Did you mean classics?"),
        ("classics", "contact=me", "Add contact="),
        ("classics", "delay=0.5", "delay=0.5 is out of range"),
        ("classics", "test=0.9", "add up to more than 1"),
        ("classics", "gutenberg=mirror", "gutenberg= is not valid"),
    ],
)
def test_a_users_mistake_gets_one_line(site, manifest, setting, message):
    done = site.scrape(manifest, setting)
    assert (done.status, site.requests, done.err.count("\n")) == (2, [], 1)
    assert message in done.err


def test_each_setting_is_documented():
    for key in scrape._Settings.__annotations__:
        assert f"  {key}=" in scrape.__doc__
