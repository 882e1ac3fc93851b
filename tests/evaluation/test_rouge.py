import doctest
import gzip
import json
import os
import random
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation import cross_checks, rouge, scoring, signature
from evaluation.scoring import METRICS, check_backend
from evaluation.stemmer import stem
from stas_core import RunError, UserError

PERL_ROUNDING = 0.002  # the script rounds recall, precision and F1 to five decimals


@pytest.fixture(scope="module")
def perl():
    try:
        check_backend("perl")
    except UserError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def assert_equals_perl(pairs):
    candidates, references = zip(*pairs, strict=True)
    expected = rouge(candidates, references, "perl")
    np.testing.assert_allclose(rouge(candidates, references), expected, rtol=0, atol=PERL_ROUNDING)
    return expected


@pytest.mark.parametrize(("name", "documents"), [("news", 11490), ("fiction", 75)])
def test_every_document_has_the_scripts_score(shared_data, name, documents):
    with gzip.open(shared_data / "rouge" / f"{name}.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    scores = rouge([row["candidate"] for row in rows], [row["references"] for row in rows])
    assert scores.shape == (documents, 3)
    expected = [[row[metric]["f"] for metric in METRICS] for row in rows]
    np.testing.assert_allclose(scores / 100, expected, rtol=0, atol=2e-5)


def test_every_word_has_the_scripts_stem(shared_data):
    with gzip.open(shared_data / "rouge" / "stems.tsv.gz", "rt") as file:
        expected = dict(line.split() for line in file)
    assert len(expected) == 65050
    assert {word: stem(word) for word in expected} == expected


WORDS = st.one_of(
    st.sampled_from(["a", "b", "c", "The", "went", "go", "agreement", "x-ray", "$5", "<b>", "é"]),
    st.text(max_size=5),
)
TEXTS = st.lists(st.lists(WORDS, max_size=10).map(" ".join), max_size=3)


@settings(max_examples=5)
@given(
    st.lists(st.tuples(TEXTS, st.lists(TEXTS, min_size=1, max_size=3)), min_size=12, max_size=20)
)
def test_any_text_scores_as_in_perl(perl, pairs):
    assert_equals_perl(pairs)


def test_tied_and_long_subsequences_score_as_in_perl(perl, monkeypatch):
    """Few distinct words make many subsequences equally long. 64 words fill a machine word."""
    monkeypatch.setattr(cross_checks, "_DOCUMENTS_AT_ONCE", 70)
    draw = random.Random(0)

    def text():
        lengths = draw.choices([0, 1, 2, 5, 9, 63, 64, 65, 130], [4] * 5 + [1] * 4, k=3)
        return [" ".join(draw.choices("abcdef", k=length)) for length in lengths]

    assert_equals_perl([(text(), [text() for _ in range(1 + n % 2)]) for n in range(100)])


def test_invented_words_are_stemmed_as_in_perl(perl):
    draw = random.Random(0)
    endings = "s ies eed ed ing y ational izer alli logi icate ful ement ment ent ion ate e ll"

    def forms():
        root = "".join(draw.choices("aeiybltsnw1", k=draw.randint(1, 5)))
        return [root + "".join(draw.choices(endings.split(), k=n % 3)) for n in range(24)]

    words = [forms() for _ in range(150)]
    scores = assert_equals_perl([(" ".join(w[:12]), [" ".join(w[12:])]) for w in words])
    assert len(np.unique(scores[:, 0])) > 3


@pytest.mark.parametrize(
    ("candidate", "references", "expected"),
    [
        ("police kill the gunman", ["police killed the gunman"], [100, 100, 100]),
        ("the gunman kill police", ["police killed the gunman"], [100, 100 / 3, 50]),
        # Lines are joined for n-grams, but ROUGE-L matches them one by one.
        (["c d", "a b"], [["a b", "c d"]], [100, 200 / 3, 100]),
        ("c d\na b", ["a b\nc d"], [100, 200 / 3, 100]),
        (["c d\na b"], ["a b c d"], [100, 200 / 3, 50]),
        # Counts are pooled: 3 hits of 6 reference words and twice 2 candidate words.
        ("a b", ["a b", "a x y z"], [60, 100 / 3, 60]),
        ("a b", "a b", [100, 100, 100]),
        ("Café—X-ray!", ["caf x ray"], [100, 100, 100]),
        ("", ["a b"], [0, 0, 0]),
        ([], [[]], [0, 0, 0]),
    ],
)
def test_worked_examples(candidate, references, expected):
    np.testing.assert_allclose(rouge([candidate], [references]), [expected])


def test_the_docstrings_example():
    assert doctest.testmod(scoring) == (0, 1)


def test_no_documents():
    assert rouge([], []).shape == (0, 3)


def test_rouge_score_differs_only_in_stems_and_pooling():
    candidates = [["c d", "a b x"], "children went", "a b"]
    references = [[["a b", "c y d"]], ["child go"], ["a b", "a x y z"]]
    exact, google = rouge(candidates, references), rouge(candidates, references, "rouge-score")
    np.testing.assert_allclose(google[0], exact[0])
    assert exact[:, 0].tolist() == [80, 100, 60]
    assert google[1:, 0].tolist() == [0, 100]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a", "a"), "an item for each document"),
        ((["a", "b"], [["a"]]), "2 candidates"),
        ((["a"], [[]]), "at least one reference"),
        ((["a"], [["a"]], "fast"), "exact or rouge-score or perl"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(UserError, match=message):
        rouge(*arguments)


@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        (None, UserError, "not on the PATH.*apt install perl"),
        ("exit 2", UserError, "XML::Parser.*libxml-parser-perl"),
        ("exit 0", RunError, "unscored"),
    ],
)
def test_a_missing_or_broken_perl_is_reported(tmp_path, monkeypatch, script, error, message):
    if script:
        (tmp_path / "perl").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "perl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(error, match=message):
        rouge(["a"], [["a"]], "perl")
    assert rouge(["went"], [["go"]])[0, 0] == 100


@pytest.mark.parametrize(
    ("backend", "package"), [("exact", "rouge-metric"), ("rouge-score", "rouge-score")]
)
def test_a_missing_package_is_named(monkeypatch, backend, package):
    monkeypatch.setitem(sys.modules, package.replace("-", "_"), None)
    with pytest.raises(UserError, match=f"pip install {package}"):
        check_backend(backend)


def test_signatures_tell_the_backends_apart():
    assert len({signature(backend) for backend in ("exact", "rouge-score", "perl")}) == 3
    assert "stem:nltk-porter|refs:best" in signature("rouge-score")
