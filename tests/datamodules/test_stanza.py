"""A real stanza Pipeline, on a tokenizer trained here to end sentences at `;` and never at `.`."""

import hashlib
import json
import random
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from datamodules import documents
from datamodules.corpora.layouts import open_corpus
from datamodules.text.processor import TextProcessor, TextRecipe, text_processor
from experiments.summarize import summarize
from stas_core import UserError
from stas_core.store import Store

WORDS = ["the", "cat", "dog", "sat", "ran", "Ann", "Bob", "ran.", "sat."]
TEXT = "the cat sat. Ann ran; the dog ran. Bob sat;"
SENTENCES = ["the cat sat. Ann ran;", "the dog ran. Bob sat;"]
INDEX, MODEL = "/resources_test.json", "/en/tokenize/tiny.pt"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from stanza.models import tokenizer

    folder, generator = tmp_path_factory.mktemp("training"), random.Random(0)
    paragraphs = [
        " ".join(" ".join(generator.choices(WORDS, k=generator.randint(2, 6))) + ";" for _ in "abc")
        for _ in range(20)
    ]
    # A label for each character: 1 ends a token, 2 ends a sentence.
    labels = [
        "".join(
            "2" if this == ";" else "1" if this != " " and following in " ;" else "0"
            for this, following in zip(paragraph, paragraph[1:] + " ", strict=True)
        )
        for paragraph in paragraphs
    ]
    (folder / "text").write_text("\n\n".join(paragraphs))
    (folder / "labels").write_text("\n\n".join(labels))
    (folder / "expansions").write_text("[]")
    options = {
        "mwt_json_file": folder / "expansions",
        **dict.fromkeys(["txt_file", "dev_txt_file"], folder / "text"),
        **dict.fromkeys(["label_file", "dev_label_file"], folder / "labels"),
        **dict.fromkeys(["dropout", "unit_dropout", "feat_unit_dropout", "last_char_drop_prob"], 0),
        **{"lang": "en", "shorthand": "en_tiny", "save_dir": folder, "save_name": "tiny.pt"},
        **{"emb_dim": 8, "hidden_dim": 8, "batch_size": 8, "max_seqlen": 60},
        **{"steps": 60, "lr0": 0.03, "device": "cpu"},
    }
    tokenizer.main([f"--{name}={value}" for name, value in options.items()])
    return (folder / "tiny.pt").read_bytes()


@pytest.fixture
def host(model, tmp_path, monkeypatch):
    """A loopback stand-in for both of stanza's hosts, and an empty folder for models."""
    files, requests, busy = {}, [], set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path in busy:
                busy.remove(self.path)
                return self.send_error(503)
            if self.path not in files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(files[self.path])))
            self.end_headers()
            self.wfile.write(files[self.path])

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    english = {
        "lang_name": "English",
        "tokenize": {"tiny": {"md5": hashlib.md5(model).hexdigest()}},
        "mwt": {"tiny": {"md5": "never fetched"}},
        "packages": {"default": {"tokenize": "tiny", "mwt": "tiny"}},
    }
    files[INDEX] = json.dumps({"url": url + "/{lang}/{filename}", "en": english}).encode()
    files[MODEL] = model
    monkeypatch.setenv("STANZA_RESOURCES_URL", url)
    monkeypatch.setenv("STANZA_RESOURCES_VERSION", "test")
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
    monkeypatch.delenv("STANZA_MODEL_URL", raising=False)
    monkeypatch.setattr("datamodules.downloads._FIRST_PAUSE", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield SimpleNamespace(files=files, requests=requests, folder=tmp_path, url=url, busy=busy)
    server.shutdown()
    server.server_close()


def fresh(ptb=False):
    return TextProcessor(TextRecipe("stanza", ptb))


@pytest.fixture
def processor(host):
    return fresh()


def refusal():
    with pytest.raises(UserError) as caught:
        fresh().split([TEXT])
    message = str(caught.value)
    assert "\n" not in message
    assert all(remedy in message for remedy in ("network", "STANZA_RESOURCES_DIR", "text=builtin"))
    return message


def test_boundaries_come_from_the_model(processor):
    assert processor.split([TEXT]) == [SENTENCES]
    assert TextProcessor(TextRecipe("builtin", False)).split([TEXT]) == [
        ["the cat sat.", "Ann ran; the dog ran.", "Bob sat;"]
    ]


@pytest.mark.parametrize("batch_characters", [1, 50, 10_000])
def test_texts_and_lines_keep_their_places(processor, monkeypatch, batch_characters):
    monkeypatch.setattr("datamodules.text.stanza._BATCH_CHARACTERS", batch_characters)
    assert processor.split(["", f"the  dog\n\n{TEXT}", " \n", "Bob ran; Ann sat;"]) == [
        [],
        ["the dog", *SENTENCES],
        [],
        ["Bob ran;", "Ann sat;"],
    ]


def test_a_line_longer_than_stanzas_window(processor):
    assert processor.split([" ".join([TEXT] * 60)]) == [SENTENCES * 60]


def test_ptb_is_applied_to_the_models_sentences(host):
    assert fresh(ptb=True).split([TEXT]) == [["the cat sat . Ann ran ;", "the dog ran . Bob sat ;"]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text() | st.text("ab; \n\x00\x97\u200b\ufeff"), max_size=3))
def test_no_character_is_lost(processor, texts):
    for text, sentences in zip(texts, processor.split(texts), strict=True):
        assert "".join("".join(sentences).split()) == "".join(text.split())
        assert all(sentences)


def test_only_the_tokenizer_is_downloaded_and_only_once(host, capsys):
    fresh().split([TEXT])
    assert fresh().split([TEXT]) == [SENTENCES]
    assert host.requests == [INDEX, MODEL]
    assert capsys.readouterr().out == ""


def test_words_and_empty_texts_need_no_model(host):
    assert fresh(ptb=True).words(["It's here."]) == ["It 's here ."]
    assert fresh().split(["", "\n"]) == [[], []]
    assert host.requests == []


@pytest.mark.parametrize(("name", "url"), [("resources.json", INDEX), (MODEL[1:], MODEL)])
def test_a_damaged_file_is_fetched_again(host, name, url):
    fresh().split([TEXT])
    path = host.folder / name
    path.write_bytes(path.read_bytes()[:100])
    assert fresh().split([TEXT]) == [SENTENCES]
    assert host.requests == [INDEX, MODEL, url]


def test_a_mirror_of_the_models_is_used(host, monkeypatch):
    host.files["/mirror/tokenize/tiny.pt"] = host.files.pop(MODEL)
    monkeypatch.setenv("STANZA_MODEL_URL", host.url + "/mirror/{filename}")
    assert fresh().split([TEXT]) == [SENTENCES]


@pytest.mark.parametrize("url", [INDEX, MODEL])
@pytest.mark.parametrize("content", [None, b"<html>Please sign in</html>"])
def test_a_bad_answer_is_reported_and_not_kept(host, url, content):
    good = host.files.pop(url)
    if content:
        host.files[url] = content
    assert host.url + url in refusal()
    kept = [path.name for path in host.folder.rglob("*") if path.is_file()]
    assert kept == ([] if url == INDEX else ["resources.json"])

    host.files[url] = good
    assert fresh().split([TEXT]) == [SENTENCES]


@pytest.mark.parametrize(("listens", "cause"), [(False, "refused"), (True, "timed out")])
def test_a_dead_or_silent_network_is_reported(host, monkeypatch, listens, cause):
    monkeypatch.setattr("datamodules.downloads._PATIENCE_SECONDS", 0.02)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        monkeypatch.setenv("STANZA_RESOURCES_URL", f"http://127.0.0.1:{port.getsockname()[1]}")
        assert cause in refusal()


def test_files_that_the_tokenizer_depends_on_are_fetched_too(host):
    index = json.loads(host.files[INDEX])
    needs = [{"model": "forward_charlm", "package": "news"}]
    index["en"]["tokenize"]["tiny"]["dependencies"] = needs
    index["en"]["forward_charlm"] = {"news": {"md5": hashlib.md5(b"weights").hexdigest()}}
    host.files |= {INDEX: json.dumps(index).encode(), "/en/forward_charlm/news.pt": b"weights"}
    assert fresh().split([TEXT]) == [SENTENCES]
    assert (host.folder / "en/forward_charlm/news.pt").read_bytes() == b"weights"


def test_the_hubs_mirror_is_used_and_asked_again(host, monkeypatch):
    index = json.loads(host.files[INDEX]) | {"url": "https://huggingface.co/{lang}/{filename}"}
    host.files[INDEX] = json.dumps(index).encode()
    host.busy.add(MODEL)
    monkeypatch.setenv("HF_ENDPOINT", f"{host.url}/")
    assert fresh().split([TEXT]) == [SENTENCES]
    assert host.requests == [INDEX, MODEL, MODEL]


def test_it_keeps_to_the_cpu_when_told_to(host, monkeypatch):
    text_processor.cache_clear()
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)  # where stanza would go by itself
    (config := host.folder / "settings.yaml").write_text("text: stanza\ntrainer.accelerator: cpu")
    assert summarize(TEXT, genre="news", config=str(config)).sentences == SENTENCES


def test_a_corpus_is_split_by_several_processes_and_resumed(host, tmp_path, monkeypatch):
    text_processor.cache_clear()
    rows = "".join(f"{n},Ann ran; {'the dog ' * n}sat;,Bob sat;\n" for n in range(1, 7))
    (tmp_path / "test.csv").write_text(f"id,article,highlights\n{rows}")
    monkeypatch.setattr(documents, "_BATCH", 2)

    def load(cache):
        recipe, store = TextRecipe("stanza", False), Store(tmp_path / cache)
        return list(documents.load_documents(store, open_corpus(tmp_path), "test", None, 0, recipe))

    seen, process = [], documents._process

    def failing_once(articles, recipe):
        seen.append(articles[0].id)
        if seen == ["1", "3", "5"]:
            raise KeyboardInterrupt
        return process(articles, recipe)

    with monkeypatch.context() as patch:
        patch.setattr(documents, "_process", failing_once)
        with pytest.raises(KeyboardInterrupt):
            load("resumed")
        resumed = load("resumed")
    assert seen == ["1", "3", "5", "5"]
    assert [each.sentences for each in resumed[:1]] == [("Ann ran;", "the dog sat;")]
    monkeypatch.setattr(documents, "stanza_processes", lambda articles: 2)
    assert load("shared") == resumed and len(resumed) == 6
    assert not list(tmp_path.rglob("parts"))
