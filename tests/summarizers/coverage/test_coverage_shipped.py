from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.fiction import tagging as _tagging
from datamodules.fiction.layouts import open_fiction
from datamodules.fiction.tagging import make_story
from stas_core import Document
from summarizers.coverage import shipped
from summarizers.coverage.fiction import FictionRates, learn
from summarizers.coverage.news import NewsConstants, NewsRates
from summarizers.coverage.selector import Texts
from summarizers.coverage.terms import Statistics

PIECES = ["Ruiz", "she", "paid", "the", "bridge", '"', ".", "…", "мост", "7", ""]
SENTENCES = st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join), max_size=8)
GENRES = st.sampled_from(["news", "fiction"])


@settings(max_examples=80, derandomize=True, deadline=None)
@given(SENTENCES, GENRES, st.integers(0, 12))
def test_any_text_gets_the_size_that_was_asked_for(sentences, genre, size):
    picks, scores = shipped.choose(sentences, genre, count=size)
    assert picks == sorted(set(picks))
    assert len(picks) == min(size, len(sentences))
    assert scores.shape == (len(sentences),)
    assert ((scores >= 0) & (scores <= 1 + 1e-9)).all()
    lengths = [len(sentence.split()) for sentence in sentences]
    picks, _ = shipped.choose(sentences, genre, words=size + 1)
    assert sum(lengths[i] for i in picks) <= size + 1
    assert picks or all(length > size + 1 for length in lengths)


@pytest.mark.parametrize("genre", ["news", "fiction"])
def test_repeats_and_wordless_sentences_come_last(genre):
    sentences = ["* * *", "Ruiz paid for the bridge.", "RUIZ paid for the bridge!", "It rained."]
    assert shipped.choose(sentences, genre, count=2)[0] == [1, 3]
    assert not {0, 2} & set(shipped.choose(sentences, genre, words=14)[0])


def test_a_caption_loses_to_the_same_news_in_prose():
    news = "mayor Ana Ruiz {}opened the Segre bridge in Lleida on Monday."
    sentences = ["The " + news.format("(left) "), "The " + news.format("finally ")]
    assert shipped.choose(sentences, "news", count=1)[0] == [1]


def test_news_has_twelve_constants_and_reads_nothing_of_any_summary():
    assert len(fields(NewsConstants)) == len(shipped.constants("news")) == 12
    texts, whole = Texts([["Ruiz tells the crew.", "The ship is lost."]]), shipped.statistics()
    blind = Statistics(whole.stories, {k: [*row[:2], 0, 0] for k, row in whole.table.items()}, {})
    rates = [NewsRates(texts, each).rates(NewsConstants()) for each in (whole, blind)]
    assert np.array_equal(*rates)


def test_fiction_learns_which_words_summaries_use():
    def story(i):
        sentences = (f"A map lay by w{i}.", f"A cup lay by x{i}.")
        return Document(str(i), sentences, (("A map.",),))

    learned = Statistics.from_lines(learn([story(i) for i in range(12)]).as_lines())
    assert learned.table["map"][:3] == [12, 12, 12.0]
    assert "w3" not in learned.table
    texts = Texts([["A cup lay by Ann.", "A map lay by Bob."]])
    rates = FictionRates(texts, learned).rates(shipped.FictionConstants())
    assert rates[texts.terms.stems.index("map")] > 3 * rates[texts.terms.stems.index("cup")]


def test_the_shipped_statistics_are_those_of_squalitys_training_split(shared_data, monkeypatch):
    monkeypatch.setattr(_tagging, "tag_sentences", lambda *_: ())  # slow, and never read
    raw = open_fiction(shared_data / "squality").stories("train")
    rebuilt, stored = learn([make_story(*each).document for each in raw]), shipped.statistics()
    keys = list(stored.table)
    assert (rebuilt.stories, set(rebuilt.table)) == (stored.stories, set(keys))
    assert np.allclose(rebuilt.of(keys), stored.of(keys), rtol=0, atol=0.011)
    for name, value in stored.model.items():
        assert rebuilt.model[name] == pytest.approx(value, abs=2e-4)
