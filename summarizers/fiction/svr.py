"""§4.5: a regression on how near a sentence comes to a summary's, from its simple features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stas_core import UserError
from stas_core.document import English, Story
from summarizers.fiction.constants import Constants, Fitted, model_in
from summarizers.fiction.features import binary, counts
from summarizers.fiction.words import (
    Terms,
    angles,
    has_words,
    per_story,
    random_draws,
    summary_cosines,
)

Model = dict[str, Any]
_KNEE = 0.01  # no target is below 2 / π
_BLOCK = 256  # sentences whose kernel values are held at once


def targets(story: Story, constants: Constants) -> np.ndarray:
    """[n]: 1 / the smallest angle, in radians, to any sentence of any of the story's summaries."""
    if not has_words(story, "summaries").any():
        raise UserError(f"story '{story.document.id}' has no summary to compare with. Give it one.")
    smallest = _smallest_angles(story, constants.terms, constants.svr_unseen_words)
    return 1 / np.maximum(smallest, constants.svr_min_angle)


def predictions(fitted: Fitted, story: Story, english: English, constants: Constants) -> np.ndarray:
    """[n]: the regression's own output, to compare with `targets`."""
    return _predict(model_in(fitted, "svr", constants), features(story, english, constants))


def features(story: Story, english: English, constants: Constants) -> np.ndarray:
    columns = counts(story, "story", constants).values()
    return np.column_stack([binary(story, "story", english, constants), *columns]).astype(float)


def fit(stories: Sequence[Story], english: English, constants: Constants) -> Model:
    """A Gaussian kernel on standardised features, over a sample, as its cost is quadratic."""
    from sklearn.svm import SVR

    rows = np.flatnonzero(np.concatenate([has_words(story) for story in stories]))
    drawn = np.concatenate([random_draws(story, constants.seed, "svr") for story in stories])[rows]
    sample = np.sort(rows[np.argsort(drawn, kind="stable")[: constants.svr_sentences]])
    x = np.concatenate([features(story, english, constants) for story in stories])[sample]
    y = np.concatenate([targets(story, constants) for story in stories])[sample]
    mean, deviation = x.mean(axis=0), x.std(axis=0)
    deviation[deviation == 0] = 1
    gamma = constants.svr_gamma / x.shape[1]
    machine = SVR(C=constants.svr_c, epsilon=constants.svr_epsilon, gamma=gamma)
    machine.fit((x - mean) / deviation, y)
    return {
        "mean": mean.tolist(),
        "deviation": deviation.tolist(),
        "gamma": gamma,
        "support": x[machine.support_].astype(int).tolist(),
        "weights": machine.dual_coef_[0].tolist(),
        "intercept": float(machine.intercept_[0]),
    }


def score(model: Model, story: Story, english: English, constants: Constants) -> np.ndarray:
    """Outputs near or below 0 bend towards it, so that they keep their order."""
    raw = _predict(model, features(story, english, constants))
    return np.where(raw >= _KNEE, raw, _KNEE**2 / (2 * _KNEE - np.minimum(raw, _KNEE)))


def _predict(model: Model, x: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    support = np.reshape(model["support"], (-1, x.shape[1]))
    support, x = ((each - model["mean"]) / model["deviation"] for each in (support, x))
    weights, output = np.array(model["weights"]), np.full(len(x), model["intercept"])
    for start in range(0, len(x), _BLOCK):
        distances = cdist(x[start : start + _BLOCK], support, "sqeuclidean")
        # A plain sum, unlike a matrix product, does not depend on the thread count.
        output[start : start + _BLOCK] += (np.exp(-model["gamma"] * distances) * weights).sum(1)
    return output


@per_story
def _smallest_angles(story: Story, terms: Terms, unseen_words: bool) -> np.ndarray:
    return angles(summary_cosines(story, terms, unseen_words).toarray().max(axis=0))
