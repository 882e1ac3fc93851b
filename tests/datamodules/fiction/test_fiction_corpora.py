import hashlib
import json
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from datamodules.corpora.corpus import CorpusUnavailable
from datamodules.fiction.corpus import SQUALITY_SHA256, download_squality
from datamodules.fiction.layouts import bundled_stories, open_fiction
from stas_core import RunError, UserError

SPLITS = ("train", "validation", "test")
MARKER = {"format": 1, "kind": "stas-suite fiction corpus"}
SCRAPED = {"id": "a", "text": "It rained.", "summaries": [{"text": "Rain."}, {"text": "Wet."}]}
QUESTIONS = [{"responses": [{"response_text": text}]} for text in ("The plot.", "The setting.")]
SQUALITY = {"metadata": {"passage_id": "7"}, "document": "It rained.", "questions": QUESTIONS}


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def pairs(names):
    return {f"{kind}/{name}.txt": f"{name}." for name in names for kind in ("stories", "summaries")}


def ids(corpus):
    return [[each.id for each in corpus.stories(s)] if corpus.has(s) else [] for s in SPLITS]


def test_squality_as_published(shared_data):
    corpus = open_fiction(shared_data / "squality")
    assert (corpus.name, corpus.layout, corpus.is_sample) == ("SQuALITY", "squality", False)
    assert [len(each) for each in ids(corpus)] == [50, 25, 52]
    assert {len(story.summaries) for split in SPLITS for story in corpus.stories(split)} == {4}


@pytest.mark.parametrize("place", ["", "data/v1-3/txt/"])
def test_only_the_plot_is_read_and_other_stories_are_not_called_squality(tmp_path, place):
    corpus = open_fiction(write(tmp_path / "mine", {f"{place}dev.jsonl": SQUALITY}))
    assert corpus.stories("validation") == [("7", "It rained.", ("The plot.",))]
    assert "SQuALITY" not in corpus.name
    with pytest.raises(UserError, match=r"no test split\. Add test\.jsonl"):
        corpus.fingerprint("test")


def test_a_scraped_corpus(tmp_path):
    corpus = open_fiction(write(tmp_path, {"corpus.json": MARKER, "test.jsonl": SCRAPED}))
    assert corpus.layout == "scraped"
    assert corpus.stories("test") == [("a", "It rained.", ("Rain.", "Wet."))]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"corpus.json": MARKER | {"format": 2}}, "has format 2.*Update"),
        ({"corpus.json": "[]"}, "does not describe a scraped corpus"),
        ({"test.jsonl": '\n{"id": '}, "line 2 is not valid JSON"),
        ({"test.jsonl": SCRAPED | {"text": None}}, "line 1: not a story"),
        ({"test.jsonl": SCRAPED | {"summaries": ["Rain."]}}, "line 1: not a story"),
        ({"test.jsonl": f"{json.dumps(SCRAPED)}\n" * 2}, "line 2: the id 'a' is used twice"),
    ],
)
def test_a_bad_scraped_corpus_is_refused(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        open_fiction(write(tmp_path, {"corpus.json": MARKER} | files)).stories("test")


@pytest.mark.parametrize(
    ("name", "message"), [("gone", "does not exist"), ("a.txt", "is a file"), ("", "known layout")]
)
def test_what_is_no_corpus_is_refused(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        open_fiction(write(tmp_path, {"a.txt": "A story with no summary."}) / name)


@pytest.mark.parametrize(
    "names",
    [
        ("stories/tale-1.txt", "summaries/tale-1.ann.txt", "summaries/tale-1.bob.txt"),
        ("Stories/tale-1.TXT", "Summaries/tale-1_1.txt", "Summaries/tale-1_2.txt"),
        ("stories/tale-1.txt", "summaries/tale-1/a.txt", "summaries/tale-1/b.md"),
        ("tale-1.txt", "tale-1.summary.txt", "tale-1.summary2.txt"),
    ],
)
@pytest.mark.parametrize(("place", "split"), [("", "test"), ("dev/", "validation")])
def test_folder_layouts(tmp_path, names, place, split):
    files = dict(zip(names, ("Story.", "One.", "Two."), strict=True))
    files |= {"README.md": "Mine.", "stories/._tale.txt" if "s/" in names[0] else ".a.txt": b"\0"}
    corpus = open_fiction(write(tmp_path, {place + name: text for name, text in files.items()}))
    assert corpus.stories(split) == [("tale-1", "Story.", ("One.", "Two."))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(tmp_path, encoding):
    text = "“Café,” she said.\n\nHe went."
    saved = text.replace("\n", "\r\n").encode(encoding)
    corpus = open_fiction(write(tmp_path, {"a.txt": saved, "a.summary.txt": saved}))
    assert corpus.stories("test") == [("a", text, (text,))]


def test_a_gutenberg_file_loses_its_licence(tmp_path, shared_data):
    shutil.copy(shared_data / "gutenberg" / "1063.txt", tmp_path / "a.txt")
    [story] = open_fiction(write(tmp_path, {"a.summary.txt": "Revenge."})).stories("test")
    assert "Fortunato" in story.text
    assert "gutenberg" not in story.text.lower()


def test_a_summary_with_no_story_is_reported(tmp_path, capsys):
    open_fiction(write(tmp_path, pairs("a") | {"summaries/b.txt": "Lost."}))
    assert "b.txt: no story has its name" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("count", "sizes"),
    [(1, [0, 0, 1]), (2, [1, 0, 1]), (3, [1, 1, 1]), (4, [1, 1, 2]), (10, [4, 2, 4])],
)
def test_splits_are_filled_with_usable_stories(tmp_path, count, sizes):
    files = pairs(map(str, range(count))) | {f"stories/alone{i}.txt": "No summary." for i in "abc"}
    dealt = ids(open_fiction(write(tmp_path, files)))
    assert [sum(map(str.isdigit, split)) for split in dealt] == sizes
    assert len({name for split in dealt for name in split}) == count + 3


def test_splits_and_fingerprints_follow_the_seed_and_the_content_alone(tmp_path):
    here = open_fiction(write(tmp_path / "here", pairs("abcdefghij")))
    there = open_fiction(write(tmp_path / "there", pairs("jihgfedcba")))
    assert ids(here) == ids(there) != ids(open_fiction(tmp_path / "here", seed=1))
    assert here.fingerprint("test") == there.fingerprint("test")

    edited = open_fiction(write(tmp_path / "there", {f"summaries/{ids(here)[2][0]}.txt": "New."}))
    same = [here.fingerprint(split) == edited.fingerprint(split) for split in SPLITS]
    assert same == [True, True, False]


def test_the_bundled_stories_are_marked():
    corpus = bundled_stories()
    assert corpus.is_sample
    assert "model-written" in corpus.name
    assert [len(each) for each in ids(corpus)] == [4, 2, 2]
    assert all(len(story.summaries) >= 2 for split in SPLITS for story in corpus.stories(split))


@pytest.fixture
def host(monkeypatch):
    """A loopback stand-in for GitHub."""
    files = dict.fromkeys(SQUALITY_SHA256, json.dumps(SQUALITY).encode())
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path[1:])
            if self.path[1:] not in files:
                return self.send_error(404)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(files[self.path[1:]])

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    monkeypatch.setattr("datamodules.fiction.corpus.SQUALITY_SHA256", checksums)
    monkeypatch.setattr("datamodules.fiction.corpus._URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield SimpleNamespace(files=files, requests=requests)
    server.shutdown()
    server.server_close()


def test_only_missing_or_damaged_files_are_downloaded(host, tmp_path):
    assert ids(download_squality(tmp_path / "new")) == [["7"]] * 3
    download_squality(tmp_path / "new")
    (tmp_path / "new" / "dev.jsonl").write_text("cut")
    assert ids(download_squality(tmp_path / "new")) == [["7"]] * 3
    assert host.requests == ["train.jsonl", "dev.jsonl", "test.jsonl", "dev.jsonl"]


@pytest.mark.parametrize(("content", "cause"), [(None, "404"), (b"<html>Sign in", "checksum")])
def test_a_bad_answer_is_reported_and_not_kept(host, tmp_path, content, cause):
    del host.files["dev.jsonl"]
    if content:
        host.files["dev.jsonl"] = content
    with pytest.raises(CorpusUnavailable, match=f"{cause}.*data.fiction=PATH"):
        download_squality(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["train.jsonl"]


@pytest.mark.parametrize(
    ("listens", "kind", "cause"),
    [(False, CorpusUnavailable, "refused"), (True, RunError, "timed out, after 5 tries")],
)
def test_a_dead_or_silent_network_is_reported(host, tmp_path, monkeypatch, listens, kind, cause):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
            monkeypatch.setattr("datamodules.downloads._PATIENCE_SECONDS", 0.02)
            monkeypatch.setattr("datamodules.downloads._FIRST_PAUSE", 0)
        monkeypatch.setattr(
            "datamodules.fiction.corpus._URL", f"http://127.0.0.1:{port.getsockname()[1]}"
        )
        with pytest.raises(kind, match=cause):
            download_squality(tmp_path)
