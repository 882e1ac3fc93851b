import pickle
import tempfile
import tracemalloc
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.corpora.layouts import open_corpus
from datamodules.documents import document_entry, load_documents
from datamodules.text.processor import TextProcessor, TextRecipe
from stas_core import Document, UserError
from stas_core.store import Store

PLAIN = TextRecipe("builtin", ptb=False)


def row(n, **changes):
    return {
        "id": f"a{n}",
        "article": f"Story {n} begins. It ends.",
        "highlights": f"On {n}",
    } | changes


def document(n):
    return Document(f"a{n}", (f"Story {n} begins.", "It ends."), ((f"On {n}",),))


def corpus_of(folder, rows):
    for split in ("train", "test"):
        pq.write_table(pa.Table.from_pylist(rows), folder / f"{split}.parquet")
    return open_corpus(folder)


def load(corpus, size=None, seed=0, split="test", recipe=PLAIN):
    return load_documents(Store(corpus.folder / "cache"), corpus, split, size, seed, recipe)


def ids(documents):
    return {each.id for each in documents}


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    return corpus_of(tmp_path_factory.mktemp("many"), [row(n) for n in range(600)])


@pytest.fixture
def split_texts(monkeypatch):
    """Every text that reaches the sentence splitter."""
    seen, split = [], TextProcessor.split
    monkeypatch.setattr(TextProcessor, "split", lambda s, t: seen.extend(t) or split(s, t))
    return seen


def test_a_document_file_is_a_sequence(many):
    documents, expected = load(many), [document(n) for n in range(600)]
    assert list(documents) == expected
    assert [documents[i] for i in range(-600, 600)] == expected * 2
    for part in (slice(250, 260), slice(None, None, -97), slice(590, 900), slice(5, 2)):
        assert documents[part] == expected[part]
    for index in (600, -601):
        with pytest.raises(IndexError):
            documents[index]


def test_a_document_file_is_pickled_by_its_path(many):
    data = pickle.dumps(load(many))
    assert b"Story" not in data
    assert pickle.loads(data)[599] == document(599)


@settings(max_examples=25)
@given(
    blanks=st.lists(st.booleans(), max_size=20),
    sizes=st.lists(st.integers(1, 25), min_size=2, max_size=2).map(sorted),
    seed=st.integers(-1, 2**70),
)
def test_samples_are_full_and_nested(blanks, sizes, seed):
    rows = [row(n, article=" \n") if blank else row(n) for n, blank in enumerate([False, *blanks])]
    usable = {each["id"] for each in rows if each["article"].strip()}
    with tempfile.TemporaryDirectory() as folder:
        corpus = corpus_of(Path(folder), rows)
        small, large = (load(corpus, size, seed) for size in sizes)
        assert [len(ids(small)), len(ids(large))] == [min(size, len(usable)) for size in sizes]
        assert ids(small) <= ids(large) <= usable
        assert (small.available, small.skipped) == (len(rows), sum(blanks))


@pytest.mark.parametrize("same_id", [False, True])
def test_a_sample_covers_the_whole_split_and_follows_the_seed(tmp_path, same_id):
    corpus = corpus_of(tmp_path, [row(n, id="x") if same_id else row(n) for n in range(600)])
    first, second = (
        {int(each.sentences[0].split()[1]) for each in load(corpus, 150, seed)} for seed in (0, 1)
    )
    thirds = Counter(n // 200 for n in first)
    assert all(35 <= thirds[third] <= 65 for third in range(3))  # 50 ± 3 standard deviations
    assert 24 <= len(first & second) <= 51  # 37.5, likewise


def test_a_sample_does_not_depend_on_the_order_of_the_rows(many, tmp_path):
    backwards = corpus_of(tmp_path, [row(n) for n in reversed(range(600))])
    assert ids(load(backwards, 40)) == ids(load(many, 40))


def test_only_sampled_articles_are_split_and_only_once(many, split_texts):
    assert list(load(many, 7, seed=5)) == list(load(many, 7, seed=5))
    assert len(split_texts) == 7


def test_empty_articles_are_skipped_and_counted(tmp_path, capsys):
    rows = [row(0, article=""), row(1, highlights=" \n"), row(2, article=None), row(3)]
    corpus = corpus_of(tmp_path, rows)
    for _ in ("built", "cached"):
        assert list(load(corpus)) == [document(3)]
        assert "Skipped 3 of the 4 test articles" in capsys.readouterr().err
    train = load(corpus, split="train")
    assert (ids(train), train.skipped) == ({"a1", "a3"}, 2)


def test_no_summary_is_stored_for_training(tmp_path):
    corpus = corpus_of(tmp_path, [row(0, highlights="Secret")])
    for split, stored in (("train", False), ("test", True)):
        files = load(corpus, split=split).folder.iterdir()
        assert any(b"Secret" in path.read_bytes() for path in files) == stored


def test_one_sentence_is_an_article_and_ptb_reaches_the_references(tmp_path):
    corpus = corpus_of(tmp_path, [row(0, article="It didn't rain.", highlights="It's dry\r\n\nOK")])
    assert list(load(corpus, recipe=TextRecipe("builtin", ptb=True))) == [
        Document("a0", ("It did n't rain .",), (("It 's dry", "OK"),))
    ]


def test_a_split_with_nothing_usable_is_an_error(tmp_path):
    with pytest.raises(UserError, match="no usable article: each of its 1 has no text or no summ"):
        load(corpus_of(tmp_path, [row(0, highlights="")]))
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare" / "test.csv").write_text("article,highlights\n")
    with pytest.raises(UserError, match="no usable article: it is empty"):
        load(open_corpus(tmp_path / "bare"), 5)


@pytest.mark.parametrize("size", [0, -1])
def test_a_size_must_be_positive(many, size):
    with pytest.raises(UserError, match="at least one"):
        load(many, size)


def test_an_entry_depends_on_just_what_made_it(many, tmp_path):
    def name(corpus=many, split="test", size=10, seed=0, recipe=PLAIN):
        entry = document_entry(Store(tmp_path / "cache"), corpus, split, size, seed, recipe)
        return entry.fingerprint

    changes = [
        {},
        {"corpus": corpus_of(tmp_path, [row(0)])},
        {"split": "train"},
        {"size": 11},
        {"seed": 1},
        {"recipe": TextRecipe("builtin", ptb=True)},
    ]
    assert len({name(**change) for change in changes}) == len(changes)
    assert name(size=None, seed=0) == name(size=None, seed=1)
    assert not (tmp_path / "cache").exists()


def test_an_interrupted_build_is_not_taken_for_finished(tmp_path, monkeypatch):
    corpus, split = corpus_of(tmp_path, [row(n) for n in range(300)]), TextProcessor.split

    def interrupt_the_second_batch(self, texts):
        if texts[0] != row(0)["article"]:
            raise KeyboardInterrupt
        return split(self, texts)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TextProcessor, "split", interrupt_the_second_batch)
        load(corpus)
    assert list(load(corpus)) == [document(n) for n in range(300)]


def test_memory_does_not_grow_with_the_corpus(tmp_path):
    def peak(count):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        (folder / "train.article").write_text(("word " * 800 + "\n") * count)
        tracemalloc.start()
        try:
            assert sum(1 for _ in load(open_corpus(folder), split="train")) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Python rebuilds its table of interned strings now and then, which takes megabytes once.
    assert min(peak(5000), peak(5000)) < 1.3 * peak(1000)
