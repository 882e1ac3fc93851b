import errno
import hashlib
import io
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.error import URLError

import huggingface_hub
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from huggingface_hub import constants

from datamodules import downloads
from datamodules.corpora.corpus import CorpusUnavailable
from datamodules.corpora.hub import download_cnndm
from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.training.data import find_corpus, open_articles
from stas_core import RunError, UserError
from stas_core.store import Store

REVISION = "96df5e686bee6baa90b8bee7c28b81fa3fa6223d"
FOLDER = f"/datasets/abisee/cnn_dailymail/resolve/{REVISION}/3.0.0/"
TRAIN = [f"train-0000{shard}-of-00003.parquet" for shard in range(3)]
VALIDATION, TEST = "validation-00000-of-00001.parquet", "test-00000-of-00001.parquet"


def parquet(name):
    file = io.BytesIO()
    pq.write_table(pa.table({"article": ["Text."], "highlights": ["Gist"], "id": [name]}), file)
    return file.getvalue()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        server.requests.append((self.command, self.path))
        if len(server.requests) <= server.hangs:
            server.closing.wait()
            return
        status = server.status(self) if self.path in server.files else 404
        body = server.files[self.path] if status == 200 else b"No."
        self.send_response(status)
        for name, value in server.asks.items() if status != 200 else ():
            self.send_header(name, value)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET = answer

    def log_message(self, *_):
        pass


def aim_at(monkeypatch, port):
    """What HF_ENDPOINT does, which huggingface_hub reads only when it is imported."""
    endpoint = f"http://127.0.0.1:{port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    url = huggingface_hub.hf_hub_url("a/b", "c")
    assert url.startswith(f"{endpoint}/"), "these tests must never reach the real Hub"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A stand-in for the Hub, and an empty cache."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files = {FOLDER + name: parquet(name) for name in [*TRAIN, VALIDATION, TEST]}
    server.requests, server.status = [], lambda request: 200
    server.hangs, server.closing = 0, threading.Event()
    server.asks, server.pauses = {}, []
    clock = SimpleNamespace(sleep=server.pauses.append, time=lambda: 0)
    monkeypatch.setattr(downloads, "time", clock)
    aim_at(monkeypatch, server.server_port)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    huggingface_hub.close_session()  # a new one reads no_proxy
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()
    huggingface_hub.close_session()


def requested(server):
    return {path for _, path in server.requests}


def unavailable():
    with pytest.raises(CorpusUnavailable, match=r"data\.cnndm=PATH") as caught:
        download_cnndm(["validation", "test"])
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_only_the_needed_files_are_requested_at_the_pinned_revision(server):
    corpus = download_cnndm(["validation", "test"], 100)
    assert requested(server) == {FOLDER + VALIDATION, FOLDER + TEST}
    assert [article.id for article in corpus.articles("test")] == [TEST]
    assert not corpus.has("train")
    assert not corpus.is_sample


@pytest.mark.parametrize(("profile", "shards"), [("quick", 1), ("laptop", 1), ("paper", 3)])
def test_a_profile_takes_the_training_shards_it_needs_and_nothing_twice(server, profile, shards):
    download_cnndm(["test"])
    server.requests.clear()
    settings = Request.parse(Settings, [f"profile={profile}"]).settings
    corpus = find_corpus(settings, ["train", "test"])
    assert requested(server) == {FOLDER + name for name in TRAIN[-shards:]}
    assert [article.id for article in corpus.articles("train")] == TRAIN[-shards:]


def test_the_download_has_training_summaries_for_supervised_methods_alone(server):
    corpus = download_cnndm(["train"], 100)
    assert [article.highlights for article in corpus.supervised_articles()] == ["Gist"]
    assert [article.highlights for article in corpus.articles("train")] == [""]


@pytest.mark.parametrize("offline", [False, True])
def test_the_cache_needs_no_network(server, monkeypatch, offline):
    first = download_cnndm(["test"]).fingerprint("test")
    server.requests.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    assert download_cnndm(["test"]).fingerprint("test") == first
    assert server.requests == []


@pytest.mark.parametrize("status", [403, 404])
def test_a_firewalls_refusal_is_not_retried(server, status):
    server.status = lambda request: status
    assert f"the server answered {status}" in unavailable()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("status", "asks", "pauses"),
    [
        (503, {}, [1, 2]),
        (429, {"Retry-After": "7"}, [7, 7]),
        (429, {"Retry-After": "Thu, 01 Jan 1970 00:00:09 GMT"}, [9, 9]),
        (429, {"RateLimit": '"resolvers";r=0;t=55'}, [55, 55]),
    ],
)
def test_a_busy_hub_is_asked_again_when_it_says(server, status, asks, pauses):
    server.status, server.asks = lambda request: status if len(server.requests) < 3 else 200, asks
    assert [article.id for article in download_cnndm(["test"]).articles("test")] == [TEST]
    assert server.pauses == pauses


@pytest.mark.parametrize(
    ("status", "asks", "cause"),
    [(503, {}, "503, after 5 tries"), (401, {}, "401"), (429, {"Retry-After": "9000"}, "9,000 s")],
)
def test_a_hub_that_answers_never_leads_to_the_sample(server, tmp_path, status, asks, cause):
    server.status, server.asks = lambda request: status, asks
    with pytest.raises(RunError, match=f"{cause}.*Try again later"):
        open_articles(Request.parse(Settings, []), ["test"], Store(tmp_path))


def test_nothing_is_downloaded_if_a_later_file_is_refused(server, tmp_path):
    del server.files[FOLDER + TEST]
    assert "404" in unavailable()
    assert not list(tmp_path.rglob("*.parquet"))


def test_a_failed_download_is_finished_by_the_next_run(server):
    def refuse_the_whole_test_file(request):
        whole = request.command == "GET" and "Range" not in request.headers
        return 403 if whole and request.path.endswith(TEST) else 200

    server.status = refuse_the_whole_test_file
    with pytest.raises(RunError, match=f"{TEST}: the server answered 403"):
        download_cnndm(["test"])
    server.status = lambda request: 200
    assert len(list(download_cnndm(["test"]).articles("test"))) == 1


def test_offline_mode_sends_nothing(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE is set" in unavailable()
    assert server.requests == []


def test_no_connection(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # held, so that the port is ours, but not listening
        aim_at(monkeypatch, deaf.getsockname()[1])
        assert "cannot download CNN/DailyMail" in unavailable()


def test_a_reset_connection_is_no_lack_of_network(server):
    faults = [
        URLError(ConnectionResetError()),
        URLError(socket.gaierror()),
        URLError(TimeoutError()),
    ]

    def attempt(_):
        if faults:
            raise faults.pop(0)
        return "done"

    assert downloads.with_retries(attempt, (OSError,)) == "done"


def test_a_slow_reply_is_waited_for_again(server, monkeypatch):
    monkeypatch.setattr(downloads, "_PATIENCE_SECONDS", 0.5)
    server.hangs = 1
    assert not download_cnndm(["test"]).is_sample


def test_a_full_disk_is_not_blamed_on_the_network(server, monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", no_room)
    with pytest.raises(OSError, match="No space"):
        download_cnndm(["test"])


def test_the_remedy_for_a_damaged_cached_file_works(server):
    blob = (download_cnndm(["test"]).folder / TEST).resolve()
    blob.write_bytes(blob.read_bytes()[:100])
    with pytest.raises(UserError) as caught:
        list(download_cnndm(["test"]).articles("test"))
    assert f"Delete {blob} " in str(caught.value)
    blob.unlink()
    assert len(list(download_cnndm(["test"]).articles("test"))) == 1
