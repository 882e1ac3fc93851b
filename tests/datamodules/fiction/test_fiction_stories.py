import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.fiction.english import (
    _nltk_roots,
    brown_words,
    english_entry,
    find_brown,
    load_english,
)
from datamodules.fiction.layouts import bundled_stories, open_fiction
from datamodules.fiction.stories import open_stories, story_entry
from datamodules.fiction.tagging import HantaTagger, hanta_tagger, make_story, tag_sentences
from stas_core import UserError
from stas_core.store import Store

BROWN = "\tThe/at dogs/nns didn't/dod* go/vb ./.\n"
BROWN += "A/at dog's/nn$ people/nns-tl went/vbd ,/, he's/pps+bez"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "cache")


@pytest.fixture(scope="module")
def warm_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("cache"))
    open_stories(store, bundled_stories(), "test", "builtin")
    return store


def load_stories(*arguments):
    return open_stories(*arguments).stories()


def test_a_raw_text_becomes_a_story():
    raw = 'Rain\n\nIt rained.\nAnn left.\n\n"Stay!" he said.\n\nShe ran.'
    story = make_story("mine", raw, ["Ann leaves. He objects.", " "])
    assert story.document.sentences == ("It rained.", "Ann left.", '"Stay!" he said.', "She ran.")
    assert story.paragraph_starts == (0, 2, 3)
    assert story.document.references == (("Ann leaves.", "He objects."),)
    assert story.tagged[1] == (
        ("Ann", "PROPN", "ann"),
        ("left", "VERB", "leave"),
        (".", "PUNCT", "."),
    )
    assert [len(each) for each in story.tagged_references] == [2]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Mary has a boat.", "PROPN/mary VERB/have DET/a NOUN/boat"),
        ("She has never _sailed_.", "PRON/she AUX/have ADV/never VERB/sail"),
        ("“Wait!” The men didn’t stop.", "VERB/wait DET/the NOUN/man AUX/do PART/not VERB/stop"),
        ("He did it—we can’t.", "PRON/he VERB/do PRON/it PRON/we AUX/can PART/not"),
        ("The larger wolves had choked.", "DET/the ADJ/large NOUN/wolf AUX/have VERB/choke"),
    ],
)
def test_tags_and_lemmas(sentence, expected):
    [tokens] = tag_sentences([sentence])
    assert " ".join(f"{tag}/{lemma}" for _, tag, lemma in tokens if tag != "PUNCT") == expected


def test_content_words_of_brown_fiction_are_tagged_as_brown_tags_them(shared_data):
    with zipfile.ZipFile(shared_data / "brown" / "brown.zip") as archive:
        lines = [archive.read(f"brown/{name}").decode() for name in ("ck01", "cm01", "cn01")]
    gold = [
        [item.rpartition("/") for item in line.split()] for line in "\n".join(lines).split("\n")
    ]
    gold = [each for each in gold if each and not any("'" in word[1:-1] for word, _, _ in each)]
    tagged = hanta_tagger().tag([[word for word, _, _ in each] for each in gold])
    classes = {"nn": "NOUN", "np": "PROPN", "jj": "ADJ", "vb": "VERB"}
    agreed = [
        token.tag == classes[tag[:2]]
        for sentence, tokens in zip(gold, tagged, strict=True)
        for (_, _, tag), token in zip(sentence, tokens, strict=True)
        if tag[:2] in classes and "-tl" not in tag
    ]
    assert len(agreed) > 1500
    assert sum(agreed) / len(agreed) > 0.94


@given(st.text(max_size=30) | st.sampled_from(["_", "a" * 5000, "so " * 1100, "-s -ed", "THE END"]))
def test_any_text_is_tagged_sentence_for_sentence(text):
    story = make_story("any", text)
    assert len(story.tagged) == len(story.document.sentences)
    assert all(story.tagged)
    assert all(token.lemma == token.lemma.lower() != "" for each in story.tagged for token in each)


def test_a_model_file_in_the_working_folder_is_not_unpickled(tmp_path, monkeypatch):
    opened = []
    monkeypatch.chdir(tmp_path)
    (tmp_path / "morphmodel_en.pgz").write_text("not a model")
    monkeypatch.setattr("gzip.GzipFile", lambda name, mode: opened.append(name) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        HantaTagger()
    assert (tmp_path / opened[0]).parent.name == "HanTa"


def test_the_cache_returns_what_was_tagged(warm_store):
    corpus = bundled_stories()
    expected = [make_story(*raw) for raw in corpus.stories("test")]
    file = open_stories(warm_store, corpus, "test", "builtin")
    assert file.stories() == expected
    assert file.documents() == [story.document for story in expected]
    assert (len(file), file.available, file.skipped) == (2, 2, 0)


def test_a_cached_split_loads_no_tagger_and_no_torch(warm_store):
    script = (
        "import sys, pathlib, stas_core.store as s\n"
        "from datamodules.fiction import layouts, stories\n"
        "store = s.Store(pathlib.Path(sys.argv[1]))\n"
        "stories.open_stories(store, layouts.bundled_stories(), 'test', 'builtin').stories()\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, warm_store.root], text=True)
    assert not set(loaded.split()) & {"torch", "HanTa", "wordfreq", "stanza", "nltk"}


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpus" / "train"
    folder.mkdir(parents=True)
    texts = dict.fromkeys("abcdef", ("It rained.", "Rain."))
    texts |= {"bare": ("It rained.", " "), "blank": ("[Illustration]", "Rain.")}
    for name, (story, summary) in texts.items():
        (folder / f"{name}.txt").write_text(story)
        (folder / f"{name}.summary.txt").write_text(summary)
    return open_fiction(folder.parent)


def test_unusable_stories_are_counted_and_training_keeps_its_references(store, corpus, capsys):
    file = open_stories(store, corpus, "train", "builtin")
    assert (len(file), file.available, file.skipped) == (6, 8, 2)
    assert {document.references for document in file.documents()} == {(("Rain.",),)}
    assert "Skipped 2 of the 8 train stories" in capsys.readouterr().err


def test_samples_are_seeded_and_nested(store, corpus):
    def sample(size, seed):
        return {
            each.document.id for each in load_stories(store, corpus, "train", "builtin", size, seed)
        }

    assert sample(2, 0) < sample(3, 0) < sample(100, 0) == set("abcdef")
    assert any(sample(3, seed) != sample(3, 0) for seed in (1, 2, 3))


def test_an_entry_builds_nothing_and_depends_on_the_tagger(store, corpus):
    entries = [story_entry(store, corpus, "train", text) for text in ("builtin", "stanza")]
    assert entries[0].fingerprint != entries[1].fingerprint
    assert not store.root.exists()
    with pytest.raises(UserError, match="text=spacy is unknown"):
        story_entry(store, corpus, "train", "spacy")


def test_a_split_with_no_usable_story_is_refused(store, tmp_path):
    (tmp_path / "a.txt").write_text("* * *")
    (tmp_path / "a.summary.txt").write_text("Stars.")
    with pytest.raises(UserError, match="no usable story"):
        load_stories(store, open_fiction(tmp_path), "test", "builtin")


@pytest.fixture
def nltk_data(tmp_path, monkeypatch):
    """The only place where NLTK's copy is looked for."""
    folder = tmp_path / "nltk_data"
    monkeypatch.setenv("NLTK_DATA", str(folder))
    roots = _nltk_roots()
    monkeypatch.setattr("datamodules.fiction.english._nltk_roots", lambda: roots[:1])
    (folder / "corpora").mkdir(parents=True)
    return folder


def test_brown_is_counted_by_lemma_however_it_is_packed(store, tmp_path, nltk_data):
    (tmp_path / "ca01").write_text(BROWN)
    english = load_english(store, tmp_path, "builtin")
    once = dict.fromkeys(["the", "do", "not", "a", "'s", "people", "he", "be"], 1)
    assert (english.counts, english.total) == ({"dog": 2, "go": 2, **once}, 12)
    assert english.source == "1 of the 500 texts of the Brown Corpus"

    with zipfile.ZipFile(nltk_data / "corpora" / "brown.zip", "w") as archive:
        archive.writestr("brown/ca01", BROWN)
    assert english_entry(store, None, "builtin") is english_entry(store, tmp_path, "builtin")


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone", "does not exist"), ("..", "does not hold"), ("ca01", "not a zip"), ("", "word/tag")],
)
def test_a_bad_brown_path_is_an_error(store, tmp_path, name, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "ca01").write_text("Words with no tags.")
    with pytest.raises(UserError, match=f"{message}.*data.brown"):
        load_english(store, tmp_path / "mine" / name, "builtin")


def test_the_brown_corpus_has_its_published_counts(shared_data):
    words = brown_words(find_brown(shared_data / "brown"))
    assert sum(count for (word, _), count in words.items() if word == "the") == 69_971
    assert words.total() == pytest.approx(1_014_312, rel=0.01)  # Kučera and Francis, 1967


def test_wordfreq_stands_in_at_the_scale_asked_for(store, nltk_data, monkeypatch):
    monkeypatch.setattr("datamodules.fiction.english._BROWN_WORDS", 20_000)
    english = load_english(store, None, "builtin")
    assert english.source.startswith("wordfreq")
    assert english.total == pytest.approx(20_000, rel=0.15)
    assert not {"went", "was", "men", "don't"} & set(english.counts)
    assert english.counts["be"] / english.total == pytest.approx(0.039, rel=0.25)  # as in Brown
