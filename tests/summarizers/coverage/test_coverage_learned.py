"""Learned rates: the trees against scikit-learn, the search against brute force, and the file."""

import json
import random
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.ensemble import HistGradientBoostingRegressor

from stas_core import Document, UserError
from summarizers.coverage.learned import Choosing, Fitting, Learned, fit
from summarizers.coverage.priors import COLUMNS, Priors, keys_of
from summarizers.coverage.selector import Goal, Texts, best_subsets
from summarizers.coverage.terms import Terms
from summarizers.coverage.trees import Trees

FEW = Fitting(trees=30, learning_rate=0.3)


def corpus(size, seed):
    """Each summary copies the sentence that opens with `verdict`, wherever that lies."""
    rng, documents = random.Random(seed), []
    for number in range(size):
        words = [[f"w{rng.randrange(3000)}" for _ in range(8)] for _ in range(7)]
        words[place := rng.randrange(7)][0] = "verdict"
        sentences = tuple(" ".join(each) + "." for each in words)
        documents.append(Document(str(number), sentences, ((sentences[place],),)))
    return documents


def picks_of(model, documents, **length):
    texts = Texts([document.sentences for document in documents])
    return model.picks(texts, model.rates(texts), Choosing(), **length)


@pytest.fixture(scope="module")
def model():
    return fit(corpus(150, 0), FEW)


def test_the_arrays_predict_what_scikit_learn_does():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(3000, 3)), rng.integers(0, 4, 3000)]).astype(np.float32)
    y = rng.poisson(np.exp(x[:, 0] * (x[:, 3] > 1) - x[:, 1] ** 2))
    theirs = HistGradientBoostingRegressor(loss="poisson", max_leaf_nodes=32, max_iter=40).fit(x, y)
    ours = Trees.of(theirs, x[:1])
    on_thresholds = np.tile(ours.threshold[:, None], 4)
    for rows in (x, 3 * x, on_thresholds):
        assert ours.predict(rows) == pytest.approx(theirs.predict(rows), rel=1e-9)


def test_counts_in_summaries_are_means_over_the_references():
    terms = Terms([["The cat sat.", "Cats sat down."], ["A dog."]])
    references = [(("The cat ran.", "Sat cat sat."), ("Down.",)), (("The cat. Dogs",),)]
    found = terms.in_summaries([Document("", (), each) for each in references])
    stems = [terms.stems[i] for i in terms.stem]
    names = stems + [f"{stems[a]} {stems[b]}" for a, b in zip(terms.left, terms.right, strict=True)]
    assert {name: n for name, n in zip(names, found, strict=True) if n} == {
        **{"the": 0.5, "cat": 1, "sat": 1, "down": 0.5, "dog": 1, "the cat": 0.5, "cat sat": 0.5}
    }


def test_priors_leave_a_fold_out_and_forget_a_term_of_one_article():
    def counted(*texts):
        terms = Terms([[text] for text in texts])
        return Priors.summed(keys_of(terms), np.ones((len(terms), len(COLUMNS))))

    fold = counted("red fox")
    every = (fold + counted("red fox", "red hen", "fox red")).pruned()
    keys = keys_of(Terms([["red fox"]]))  # red, fox, and the pair
    assert every.of(keys)[:, 0].tolist() == [4, 3, 2]
    assert every.of(keys, without=fold)[:, 0].tolist() == [3, 2, 0]


@given(
    st.lists(st.lists(st.sampled_from("abcdef"), min_size=3, max_size=5), min_size=1, max_size=6)
)
def test_the_best_subset_has_the_best_expected_f1_of_all(words):
    texts = Texts([[" ".join(each) + "." for each in words]])
    terms = texts.terms
    rates = terms.counts * np.random.default_rng(len(terms)).uniform(0.05, 0.9, len(terms))

    def value(picks):
        held = Counter(terms.term[np.isin(terms.sentence, picks)].tolist())
        matches = sum(
            binom.sf(range(c), terms.counts[t], rates[t] / terms.counts[t]).sum()
            * (2 if t >= terms.singles else 1)
            for t, c in held.items()
        )
        return matches / (terms.lengths[list(picks)].sum() + 6)

    [picks] = best_subsets(texts, rates, Goal(6, 2, 0, binomial=True), 3)
    usable = np.flatnonzero(~texts.is_spare).tolist() or [0]
    sets = (each for size in (1, 2, 3) for each in combinations(usable, size))
    assert value(picks) == pytest.approx(max(map(value, sets)))


def test_it_learns_what_this_corpus_summarizes_and_how_briefly(model):
    unseen = corpus(40, 1)
    wanted = [[d.sentences.index(d.references[0][0])] for d in unseen]
    assert picks_of(model, unseen) == wanted
    assert all(len(each) == 3 for each in picks_of(model, unseen, count=3))
    assert all(len(each) <= 2 for each in picks_of(model, unseen, words=17))
    assert (model.articles, model.summary_tokens, model.summary_sentences) == (150, 8, 1)


def test_a_texts_rates_do_not_depend_on_the_texts_beside_it(model):
    first, *others = [document.sentences for document in corpus(5, 2)]
    together = Texts([*others[:2], first, *others[2:]])
    own = np.sort(model.rates(together)[together.terms.text == 2])
    assert own == pytest.approx(np.sort(model.rates(Texts([first]))))


def test_it_cannot_learn_summaries_from_their_own_priors():
    """With random summaries, a model that saw each article's own counts would recall them."""
    rng, documents = random.Random(3), corpus(150, 3)
    noise = [replace(d, references=((rng.choice(d.sentences),),)) for d in documents]
    picks = picks_of(fit(noise, Fitting(trees=10)), noise)
    hits = sum(d.sentences[p[0]] == d.references[0][0] for d, p in zip(noise, picks, strict=True))
    assert hits < 75  # chance gives 21


def test_articles_beyond_the_trees_share_still_count_in_the_priors(model):
    fewer = fit(corpus(150, 0), replace(FEW, articles=60))
    assert fewer.priors.keys.tolist() == model.priors.keys.tolist()
    assert fewer.priors.sums == pytest.approx(model.priors.sums, rel=1e-5)


@pytest.mark.parametrize("text", [["?"], ["Word"], ["...", "One word.", "—"], ["Same."] * 3])
def test_any_text_gets_a_summary(model, text):
    [picks] = picks_of(model, [Document("", tuple(text))])
    assert len(picks) == 1


def test_summaries_that_share_no_word_are_refused():
    with pytest.raises(UserError, match="share too few words"):
        fit([replace(d, references=(("Unrelated.",),)) for d in corpus(20, 0)], FEW)


def test_a_saved_model_gives_the_same_rates_and_holds_no_word(model, tmp_path):
    model.save(path := tmp_path / "model.npz")
    texts = Texts([corpus(1, 5)[0].sentences])
    assert Learned.load(path).rates(texts).tolist() == model.rates(texts).tolist()
    assert not any(b"verdict" in each.tobytes() for each in np.load(path).values())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: {"header": json.dumps({"kind": "coverage_learned", "format": 99})}, "Upgrade"),
        (lambda a: {"header": np.array([{}], object)}, "is not a model"),
        (lambda a: {"stems.feature": a["stems.feature"] + 500}, "damaged"),
        (lambda a: {"pairs.leaves": a["pairs.leaves"] * np.nan}, "damaged"),
        (lambda a: {"priors.sums": a["priors.sums"][1:]}, "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(model, tmp_path, change, message):
    model.save(path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | change(arrays))
    with pytest.raises(UserError, match=message):
        Learned.load(path)


@pytest.mark.parametrize("content", [b"", b"some text", b"PK\x03\x04 cut short"])
def test_another_file_is_refused(tmp_path, content):
    (path := tmp_path / "model.npz").write_bytes(content)
    with pytest.raises(UserError, match=r"model\.npz is not a model"):
        Learned.load(path)
