"""A loopback server that plays a mirror, Wikipedia and any other site, with its own clock."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from datamodules.scraping.web import Clock
from experiments import scrape
from experiments.command import exit_status
from tests.experiments.conftest import Done

PLOT = "A miller loses his wheel in a flood and builds a better one by spring."
RETOLD = "The river takes the wheel away, so the miller spends the winter making another."
EPOCH = 1_700_000_000  # Tue, 14 Nov 2023 22:13:20 GMT


class Request(NamedTuple):
    path: str
    query: dict
    headers: dict
    time: float


def ebook(title):
    marker = "*** {} OF THE PROJECT GUTENBERG EBOOK ***".format
    return f"{marker('START')}\n\n{title}\n\n{'The wheel turned again. ' * 30}\n\n{marker('END')}\n"


def article(title, extract=f"Lead.\n\n== Plot ==\n{PLOT}\n\n== Themes ==\nWater.", **more):
    page = {"title": title, "extract": extract, "revisions": [{"revid": 77}]}
    return json.dumps({"query": {"pages": [page], "rightsinfo": {"text": "CC BY-SA"}, **more}})


class Site:
    """`pages` maps a path, or an article's title, to a body or (status, headers, body).

    A list of those is served in turn, and its last item from then on.
    """

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.corpus = folder / "corpora" / "tales"
        self.pages, self.requests, self.now = {}, [], 0.0
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = site._answer(self.path, dict(self.headers))
                body = body.encode() if isinstance(body, str) else body
                with suppress(ConnectionError):
                    self.send_response_only(status)
                    for name, value in {"Content-Length": len(body), **headers}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def _answer(self, target, headers):
        path, query = urlsplit(target).path, parse_qs(urlsplit(target).query)
        self.requests.append(Request(path, query, headers, self.now))
        if path == "/w/api.php":
            page = self.pages.get(query["titles"][0], article(query["titles"][0]))
        else:
            page = self.pages.get(path, (404, {}, ""))
        if isinstance(page, list):
            page = page.pop(0) if len(page) > 1 else page[0]
        page = page() if callable(page) else page
        return page if isinstance(page, tuple) else (200, {}, page)

    def sleep(self, seconds):
        self.now += seconds

    def story(self, title="The Mill", number=1, summaries=None, **more):
        self.pages.setdefault(f"/cache/epub/{number}/pg{number}.txt", ebook(title))
        summaries = summaries or [{"wikipedia": title}]
        return {"title": title, "author": "Ann Lee", "ebook": number, "summaries": summaries} | more

    def page(self, path="/guide"):
        self.pages.setdefault(path, f"<p>Menu</p><div id=plot><h2>Plot</h2><p>{RETOLD}</p></div>")
        return {"url": self.url + path, "selector": "#plot, #plot p", "licence": "CC0"}

    def scrape(self, manifest, *settings):
        """`manifest` is a list of stories, a file's bytes, or a name."""
        if isinstance(manifest, list):
            manifest = yaml.safe_dump({"format": 1, "stories": manifest}).encode()
        if isinstance(manifest, bytes):
            (self.folder / "tales.yaml").write_bytes(manifest)
            manifest = str(self.folder / "tales.yaml")
        words = [manifest, f"gutenberg={self.url}", f"wikipedia={self.url}/w/api.php"]
        words += ["contact=ann@example.org", f"output={self.folder}", *settings]
        clock = Clock(lambda: self.now, self.sleep, lambda: EPOCH + self.now)
        self.requests.clear()
        status = exit_status(lambda: scrape._main(words, clock))
        return Done(status, *self._capsys.readouterr())

    def records(self):
        """By title, each with its split."""
        lines = [
            (p.stem, x) for p in self.corpus.glob("*.jsonl") for x in p.read_bytes().splitlines()
        ]
        return {json.loads(x)["title"]: json.loads(x) | {"split": split} for split, x in lines}

    def files(self):
        return {path.name: path.read_bytes() for path in self.corpus.iterdir()}

    def paths(self):
        return [request.path for request in self.requests]

    def times(self, path):
        return [request.time for request in self.requests if request.path == path]


@pytest.fixture
def site(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("httpx._transports.default.create_ssl_context", lambda **_: None)  # slow
    site = Site(tmp_path, capsys)
    threading.Thread(target=site.server.serve_forever, args=[0.005], daemon=True).start()
    yield site
    site.server.shutdown()
    site.server.server_close()
