"""The SVR, naive Bayes and the ensemble."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from stas_core import UserError
from summarizers.fiction import ensemble, features, multinomial_nb, svr
from summarizers.fiction.constants import Constants
from summarizers.fiction.scorers import fit, score
from tests.summarizers.fiction.stories import ENGLISH, TRAINING, random_story, story

DEFAULTS, TALE = Constants(), random_story(0)


def test_the_simple_features():
    tale = story(['"is she cold?"', "Ann sees, say, kill two ships!", "'sleep'", "the sea."])
    found = features.binary(tale, "story", ENGLISH, DEFAULTS)
    assert [set(np.array(list(features.BINARY))[row]) for row in found] == [
        {"quotation", "question", "no_noun", "verb", "adjective", "pronoun"},
        {"exclamation", "proper_noun", "verb", "over_2_verbs", "rare_verb", "number"},
        {"quotation", "no_noun", "verb"},
        set(),
    ]
    counts = features.counts(tale, "story", DEFAULTS)
    assert np.transpose([counts[name] for name in features.COUNTS])[:2].tolist() == [
        [3, 0, 0, 1, 1],
        [6, 2, 1, 0, 3],
    ]


def test_the_svrs_target_is_one_over_the_smallest_angle():
    tale = story(["sea", "gull", "cook", "?"], ["sea lamp"], ["gull"])
    assert 1 / svr.targets(tale, DEFAULTS) == pytest.approx([np.pi / 4, 0.5, np.pi / 2, np.pi / 2])
    assert svr.targets(tale, Constants(svr_unseen_words=False))[0] == pytest.approx(2)
    with pytest.raises(UserError, match="no summary"):
        svr.targets(story(["sea"]), DEFAULTS)


@pytest.mark.parametrize("epsilon", [0.01, 100])  # the second leaves no support vector
def test_the_saved_svr_predicts_as_scikit_learn_does(epsilon):
    constants, tale = Constants(svr_epsilon=epsilon), random_story(0, size=300)
    x = np.concatenate([svr.features(each, ENGLISH, constants) for each in TRAINING])
    y = np.concatenate([svr.targets(each, constants) for each in TRAINING])
    theirs = make_pipeline(StandardScaler(), SVR(epsilon=epsilon, gamma="auto")).fit(x, y)
    ours = svr.predictions(fit("svr", TRAINING, ENGLISH, constants), tale, ENGLISH, constants)
    assert ours == pytest.approx(theirs.predict(svr.features(tale, ENGLISH, constants)))


def test_negative_svr_outputs_keep_their_order():
    fitted = fit("svr", TRAINING, ENGLISH, DEFAULTS)
    fitted["model"]["intercept"] -= np.median(svr.predictions(fitted, TALE, ENGLISH, DEFAULTS))
    raw = svr.predictions(fitted, TALE, ENGLISH, DEFAULTS)
    scores = score("svr", fitted, TALE, ENGLISH, DEFAULTS)
    assert raw.min() < 0 < scores.min()
    assert stats.rankdata(scores).tolist() == stats.rankdata(raw).tolist()


def their_bayes(**options):
    summaries, stories = (
        np.concatenate([features.binary(each, part, ENGLISH, DEFAULTS) for each in TRAINING])
        for part in ("summaries", "story")
    )
    labels = [0] * len(summaries) + [1] * len(stories)
    return BernoulliNB(**options).fit(np.concatenate([summaries, stories]), labels)


@pytest.mark.parametrize(("alpha", "prior"), [(1, "counts"), (0.2, "even")])
def test_naive_bayes_agrees_with_scikit_learn(alpha, prior):
    constants = Constants(bayes_smoothing=alpha, prior=prior)
    theirs = their_bayes(alpha=alpha, fit_prior=prior == "counts")
    fitted = fit("multinomial_nb", TRAINING, ENGLISH, constants)
    expected = theirs.predict_proba(features.binary(TALE, "story", ENGLISH, constants))[:, 0]
    assert score("multinomial_nb", fitted, TALE, ENGLISH, constants) == pytest.approx(expected)
    table = multinomial_nb.conditional_table(fitted, constants)
    chances = [(row.in_summary, row.in_story) for row in table]
    np.testing.assert_allclose(chances, np.exp(theirs.feature_log_prob_).T)
    papers = ["no_noun", "rare_verb", "proper_noun", "over_2_verbs", "question"]
    assert [row.id for row in table[:5]] == papers


def test_extreme_probabilities_keep_their_order():
    odds = np.array([-1e9, -2000, -1000, -600, -5, 0, 19, 21, 40, 41, 1000, 2000, 1e9])
    chances = multinomial_nb.probability(odds)
    assert np.all(np.diff([0, *chances, 1]) > 0)
    assert chances == pytest.approx(expit(odds), abs=3e-9, rel=0)


def scipy_log_density(name, sample, x):
    if name == "textrank":
        return stats.expon(*stats.expon.fit(sample, floc=0)).logpdf(x)
    if name == "noun_adjective":
        fitted = stats.lognorm(*stats.lognorm.fit(sample[sample > 0], floc=0))
        return np.where(x > 0, fitted.logpdf(x), 0)
    if name == "verb":
        return np.log(np.maximum(stats.uniform(*stats.uniform.fit(sample)).pdf(x), 1e-3))
    if name == "cluster_size":
        return stats.norm(*stats.norm.fit(sample)).logpdf(x)
    return stats.poisson(sample.mean()).logpmf(x)


def test_the_ensemble_agrees_with_scipys_distributions_and_scikit_learn():
    fitted = fit("ensemble", TRAINING, ENGLISH, DEFAULTS)
    model = fitted["model"]
    x = ensemble.features(model["verbs"], TALE, "story", ENGLISH, DEFAULTS)
    assert len(x) == 9 and not x["noun_adjective"].all()
    joint = their_bayes().predict_joint_log_proba(features.binary(TALE, "story", ENGLISH, DEFAULTS))
    for column, part in enumerate(("summaries", "story")):
        tables = [ensemble.features(model["verbs"], s, part, ENGLISH, DEFAULTS) for s in TRAINING]
        for name, distribution in ensemble._DISTRIBUTIONS.items():
            expected = scipy_log_density(name, np.concatenate([t[name] for t in tables]), x[name])
            actual = distribution.log_density(x[name], model["parameters"][name][column], DEFAULTS)
            assert actual == pytest.approx(expected), name
            joint[:, column] += expected
    expected = expit(joint[:, 0] - joint[:, 1])
    assert score("ensemble", fitted, TALE, ENGLISH, DEFAULTS) == pytest.approx(expected)


def test_a_summary_that_quotes_a_sentence_gets_that_sentences_features():
    tale = story(TALE.document.sentences, TALE.document.sentences[7:2:-1])
    verbs = fit("verb", TRAINING, ENGLISH, DEFAULTS)["model"]
    quoted = ensemble.features(verbs, tale, "summaries", ENGLISH, DEFAULTS)
    for name, values in ensemble.features(verbs, tale, "story", ENGLISH, DEFAULTS).items():
        assert quoted[name] == pytest.approx(values[7:2:-1]), name


@pytest.mark.parametrize("name", ["EXPONENTIAL", "POISSON", "GAUSSIAN", "LOGNORMAL", "UNIFORM"])
def test_a_distribution_fitted_to_zeros_stays_finite(name):
    distribution = getattr(ensemble, name)
    parameters = distribution.fit(np.zeros(3), DEFAULTS)
    assert np.isfinite(distribution.log_density(np.array([0, 1, 1e4]), parameters, DEFAULTS)).all()
