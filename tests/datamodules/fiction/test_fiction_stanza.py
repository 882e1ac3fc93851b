"""A real stanza Pipeline, on a tagger and a lemmatizer trained here on a language of five words."""

import json
import socket

import pytest

from datamodules.fiction.tagging import StanzaTagger
from stas_core import UserError

# Tags and lemmas that no other tagger would give.
SENTENCES = [
    [("Cats", "VERB", "Feline"), ("sat", "NOUN", "perch"), (".", "PUNCT", ".")],
    [("dogs", "ADJ", "hound"), ("ran", "PROPN", "hurry"), (".", "PUNCT", ".")],
]


def train(folder):
    from stanza.models import lemmatizer, tagger

    rows = (
        "".join(
            f"{i}\t{w}\t{lemma}\t{tag}\tX\t_\t{i - 1}\tdep\t_\t_\n"
            for i, (w, tag, lemma) in enumerate(s, 1)
        )
        for s in SENTENCES * 8
    )
    data = folder / "data.conllu"
    data.write_text("\n".join(rows) + "\n")
    common = {"train_file": data, "eval_file": data, "output_file": folder / "out.conllu"}
    common |= {"shorthand": "en_tiny", "save_name": "tiny.pt", "device": "cpu"}
    sizes = ["hidden_dim", "word_emb_dim", "tag_emb_dim", "deep_biaff_hidden_dim"]
    tagging = dict.fromkeys([*sizes, "composite_deep_biaff_hidden_dim"], 8)
    tagging |= {"num_layers": 1, "dropout": 0, "word_dropout": 0, "word_cutoff": 1, "lr": 0.05}
    tagging |= {"max_steps": 25, "eval_interval": 25, "save_dir": folder / "en/pos"}
    tagger.main([*flags(common | tagging), "--no_pretrain", "--no_char"])
    lemmatizer.main([*flags(common | {"save_dir": folder / "en/lemma"}), "--dict_only"])


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """For stanza's models. Downloads go to a loopback port that refuses them."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        for name in ("STANZA_RESOURCES_URL", "STANZA_MODEL_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{port.getsockname()[1]}")
        monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path


def test_tags_and_lemmas_come_from_the_models(folder):
    train(folder)
    kinds = ("tokenize", "pos", "lemma")
    english = {kind: {"tiny": {"md5": "never checked"}} for kind in (*kinds, "mwt")}
    english |= {"lang_name": "English", "packages": {"default": dict.fromkeys(english, "tiny")}}
    (folder / "resources.json").write_text(json.dumps({"en": english}))

    tagger = StanzaTagger()
    expected = [tuple((w, tag, lemma.lower()) for w, tag, lemma in each) for each in SENTENCES]
    assert tagger.tag([[word for word, _, _ in each] for each in SENTENCES]) == expected
    assert tagger.lemmas([("sat", "NN1"), ("dogs", "AJ0")]) == ["perch", "hound"]


def test_missing_models_are_an_error_and_not_a_fallback(folder):
    with pytest.raises(UserError, match=r"no usable English tagger.*refused.*text=builtin"):
        StanzaTagger()
