import gzip
import re
import threading
from itertools import pairwise

import pytest

from tests.experiments.scraping import RETOLD, article, site  # noqa: F401

# ruff: noqa: F811
API = "/w/api.php"
LAGGED = '{"error": {"code": "maxlag", "lag": 9}}'


def test_it_names_itself_and_spaces_its_requests(site):
    assert site.scrape([site.story(summaries=[{"wikipedia": "Mill"}, site.page()])]).status == 0
    assert site.paths() == ["/robots.txt", "/cache/epub/1/pg1.txt", API, "/guide"]
    assert [request.time for request in site.requests] == [0, 2, 4, 6]
    for request in site.requests:
        agent = request.headers["User-Agent"]
        assert re.fullmatch(r"stas-suite-bot/\S+ \(ann@example.org\) httpx/\S+", agent)
        assert request.headers["Accept-Encoding"] == "gzip"
    assert site.requests[2].query.items() >= {"maxlag": ["5"], "redirects": ["1"]}.items()


def test_hosts_are_paced_apart(site):
    page = site.page() | {"url": site.url.replace("127.0.0.1", "localhost") + "/guide"}
    site.scrape([site.story(summaries=[page])])
    assert [request.time for request in site.requests] == [0, 2, 2, 4]


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        ((429, {"Retry-After": "120"}, ""), 120),
        ((503, {"Retry-After": "Tue, 14 Nov 2023 22:14:24 GMT"}, ""), 60),  # asked at :13:24
        (
            (
                503,
                {"Retry-After": "Mon Jan  1 00:00:30 2001", "Date": "Mon Jan  1 00:00:00 2001"},
                "",
            ),
            30,
        ),
        ((429, {"Retry-After": "soon"}, ""), 5),
        ((200, {"Retry-After": "9"}, LAGGED), 9),
        ((200, {"Content-Length": "999"}, "{"), 5),
    ],
)
def test_a_refusal_is_waited_out(site, refusal, wait):
    site.pages["The Mill"] = [refusal, article("The Mill")]
    assert site.scrape([site.story()]).status == 0
    assert site.times(API) == [4, 4 + wait]


def test_retries_back_off_and_end(site):
    site.pages["The Mill"] = (500, {}, "")
    assert "gave no page in 4 tries (HTTP 500)" in site.scrape([site.story()]).err
    assert [b - a for a, b in pairwise(site.times(API))] == [5, 10, 20]


def test_a_long_wait_is_neither_slept_nor_ignored(site):
    site.pages["The Mill"] = (429, {"Retry-After": "86400"}, "")
    done = site.scrape([site.story(), site.story("Low Tide", 2)])
    assert done.err.count("asks for a wait of 86,400 s") == 2
    assert site.paths()[-1] == API and site.times(API) == [site.now] == [4]


def test_a_host_that_keeps_failing_is_left_alone(site):
    stories = [site.story(f"Tale {letter}", n) for n, letter in enumerate("BDEFG", 1)]
    site.pages = dict.fromkeys(site.pages, (502, {}, ""))
    assert site.scrape(stories, "retries=0").err.count("keeps failing") == 2
    assert len(site.requests) == 1 + 3


def test_a_slow_answer_earns_the_server_a_rest(site):
    site.pages["Mill"] = lambda: site.sleep(1.5) or article("Mill")
    site.scrape([site.story(summaries=[{"wikipedia": "Mill"}, site.page()])])
    assert site.times("/guide") == [4 + 1.5 + 5]


def test_a_silent_server_times_out(site):
    released = threading.Event()
    site.pages["/robots.txt"] = lambda: released.wait() and ""
    done = site.scrape([site.story()], "timeout=0.05", "retries=0")
    released.set()
    assert done.status == 1 and "timed out" in done.err


def test_robots_txt_rules_pages_and_redirects_but_not_the_api(site):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 7\nDisallow: /w/\nDisallow: /*private"
    site.pages["/moved"] = (302, {"Location": "/also-private"}, "")
    site.pages["/old"] = (301, {"Location": "guide"}, "")
    site.page("/guide"), site.page("/also-private")
    stories = [
        site.story(summaries=[{"wikipedia": "The Mill"}, site.page("/old")]),
        site.story("Low Tide", 2, [site.page("/private")]),
        site.story("High Tide", 3, [site.page("/moved")]),
    ]
    assert site.scrape(stories).err.count("forbids robots") == 2
    assert not [path for path in site.paths() if "private" in path]
    assert site.records()["The Mill"]["summaries"][1]["source"] == f"{site.url}/guide"
    assert site.times("/guide")[0] - site.times("/old")[0] == 7
    assert site.paths().count("/robots.txt") == 1


@pytest.mark.parametrize(
    ("robots", "message"),
    [
        ("User-agent: stas-suite-bot\nDisallow: /", "forbids"),
        ((503, {}, ""), "robots.txt could not be read"),
    ],
)
def test_nothing_is_fetched_without_leave(site, robots, message):
    site.pages["/robots.txt"] = robots
    assert message in site.scrape([site.story()]).err
    assert set(site.paths()) == {"/robots.txt"}


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("file://{folder}/tales.yaml", "not a web address"),
        ("http://localhost:{port}/guide", "is for human readers"),
        ("http://ann:secret@127.0.0.1:{port}/guide", "holds a login"),
        ("http://127.0.0.1:port/", "Failed: The Mill"),
        ("/moved", "redirects more than 5 times"),
    ],
)
def test_some_redirects_are_not_followed(site, monkeypatch, target, message):
    monkeypatch.setattr("datamodules.scraping.web._FOR_HUMANS_ONLY", ["localhost"])
    target = target.format(folder=site.folder, port=site.server.server_port)
    site.pages["/moved"] = (302, {"Location": target}, "")
    done = site.scrape([site.story(summaries=[site.page("/moved")])])
    assert done.status == 1 and message in done.err and "/guide" not in site.paths()


def test_the_size_limit_counts_decompressed_bytes(site):
    site.pages["/guide"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 200_000))
    done = site.scrape([site.story(summaries=[site.page()])], "max_megabytes=0.1")
    assert "is over 0.1 MB" in done.err


def test_a_pages_declared_encoding_is_used(site):
    page = f"<meta charset=iso-8859-2><p id=plot>Łódź. {RETOLD}"
    site.pages["/guide"] = page.encode("iso-8859-2")
    site.scrape([site.story(summaries=[site.page()])])
    assert site.records()["The Mill"]["summaries"][0]["text"] == f"Łódź. {RETOLD}"
