"""Training summaries: only `load_supervised` gives them, in every layout."""

import json
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datamodules.corpora.layouts import bundled_sample, open_corpus, open_nyt
from datamodules.documents import document_entry, load_documents, load_supervised, supervised_entry
from datamodules.fiction.layouts import bundled_stories
from datamodules.fiction.stories import StoriesAsArticles, open_stories
from datamodules.own.corpus import OwnArticles
from datamodules.own.rows import Options
from datamodules.text.processor import TextRecipe
from stas_core import UserError
from stas_core.store import Store
from tests import nyt_files
from tests.datamodules.test_corpora import WRITERS, rows_of, write_rows

PLAIN = TextRecipe("builtin", ptb=False)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "cache")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "corpus").mkdir()
    return tmp_path / "corpus"


def supervised(store, corpus, size):
    """Checked to be the unsupervised sample, which has no summaries."""
    labelled = list(load_supervised(store, corpus, size, 3, PLAIN))
    plain = list(load_documents(store, corpus, "train", size, 3, PLAIN))
    assert plain == [replace(each, references=()) for each in labelled]
    assert len(plain) == size
    return labelled


def own_corpus(folder, store, rows):
    held_out = [{"id": "held", "text": "It is held out.", "summaries": ["Held."]}]
    for split, own in {"train": rows, "validation": held_out, "test": held_out}.items():
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, own)))
    return OwnArticles(folder, Options(), 0, store)


@pytest.mark.parametrize("layout", WRITERS)
def test_each_cnndm_article_has_its_own_summary(folder, store, layout):
    WRITERS[layout](folder)
    for document in supervised(store, open_corpus(folder), 4):
        number = document.sentences[0].split()[4]
        assert document.references == ((f"Story {number} .", "Yes!"),)


@pytest.mark.parametrize("form", nyt_files.WRITERS)
def test_each_nyt_article_has_its_own_summary(folder, store, form):
    summaries = {s.sentences[0]: tuple(s.summary) for s in nyt_files.kept("train")}
    for document in supervised(store, open_nyt(nyt_files.WRITERS[form](folder), store), 9):
        assert document.references == (summaries[document.sentences[0]],)


def test_the_bundled_sample_has_three_highlights_for_each_article(store):
    assert [len(d.references[0]) for d in supervised(store, bundled_sample(), 24)] == [3] * 24


def test_a_users_corpus_keeps_every_reference(folder, store):
    rows = [{"id": n, "text": f"Text {n}.", "summaries": [f"A {n}.", f"B {n}."]} for n in range(6)]
    for document in supervised(store, own_corpus(folder, store, rows), 4):
        assert document.references == ((f"A {document.id}.",), (f"B {document.id}.",))


def test_articles_with_no_summary_are_left_out_and_not_replaced(folder, store, capsys):
    rows = [{"id": n, "text": f"Text {n}.", "summary": "Gist." * (n % 2)} for n in range(20)]
    corpus = own_corpus(folder, store, rows)
    odd = [d.id for d in load_documents(store, corpus, "train", 10, 0, PLAIN) if int(d.id) % 2]
    for _ in ("built", "cached"):
        assert [d.id for d in load_supervised(store, corpus, 10, 0, PLAIN)] == odd
        assert f"Left {10 - len(odd)} of the 10 sampled" in capsys.readouterr().err


def test_an_edited_summary_moves_only_the_supervised_key(folder, store):
    def keys():
        corpus = open_corpus(folder)
        plain = document_entry(store, corpus, "train", None, 0, PLAIN)
        return plain.path, supervised_entry(store, corpus, None, 0, PLAIN).path

    WRITERS["stas"](folder)
    before, path = keys(), folder / "train.summary"
    path.write_text(path.read_text().replace("Yes", "Indeed"))
    assert keys()[0] == before[0]
    assert keys()[1] not in before


@pytest.mark.parametrize("layout", ["parquet", "csv", "empty cells", "stas", "hdf5", "own"])
def test_a_corpus_with_no_training_summaries_serves_only_unsupervised(folder, store, layout):
    rows = [{"article": row["article"]} for row in rows_of("train")]
    if layout == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), folder / "train.parquet")
    elif layout == "csv":
        write_rows(folder / "train.csv", rows)
    elif layout == "empty cells":
        write_rows(folder / "train.csv", [row | {"highlights": ""} for row in rows])
    elif layout == "stas":
        WRITERS["stas"](folder)
        (folder / "train.summary").unlink()
    elif layout == "hdf5":
        nyt_files.write_rows(folder / "cd.train.h5df", [{"article": ["A text ."]}] * 6)
    corpus = own_corpus(folder, store, rows) if layout == "own" else open_corpus(folder)
    assert len(load_documents(store, corpus, "train", None, 0, PLAIN)) == 6
    with pytest.raises(UserError, match="A supervised method learns from training summaries") as e:
        load_supervised(store, corpus, None, 0, PLAIN)
    assert str(folder) in str(e.value)


def test_stories_are_whole_and_have_all_their_references(store):
    stories = bundled_stories()
    corpus = StoriesAsArticles(store, stories, "builtin")
    train, test = (
        open_stories(store, stories, s, "builtin").documents() for s in ("train", "test")
    )
    assert max(len(story.sentences) for story in train) > 30
    assert min(len(story.references) for story in train + test) > 1
    assert list(load_supervised(store, corpus, None, 0, PLAIN)) == train
    assert corpus.whole("test") == test
    assert corpus.whole("train") == [replace(story, references=()) for story in train]
