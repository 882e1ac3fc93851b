"""§4.7: naive Bayes over the other scorers and the simple features, each with its distribution."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from stas_core.document import English, Story
from summarizers.fiction import kmeans, multinomial_nb, parts_of_speech, textrank
from summarizers.fiction.constants import Constants
from summarizers.fiction.features import COUNTS, counts
from summarizers.fiction.words import PARTS, Part, has_words, nearest_sentences


class Distribution(NamedTuple):
    """§4.7.2: maximum-likelihood parameters, and a log density that is always finite."""

    fit: Callable[[np.ndarray, Constants], list[float]]
    log_density: Callable[[np.ndarray, list[float], Constants], np.ndarray]


def _fit_mean(x: np.ndarray, constants: Constants) -> list[float]:
    return [max(float(x.mean()), constants.spread_floor)]


def _exponential(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    (mean,) = parameters
    return -np.log(mean) - x / mean


def _poisson(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    (mean,) = parameters
    return x * np.log(mean) - mean - gammaln(x + 1)


def _fit_gaussian(x: np.ndarray, constants: Constants) -> list[float]:
    return [float(x.mean()), max(float(x.std()), constants.spread_floor)]


def _gaussian(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    mean, deviation = parameters
    return -(((x - mean) / deviation) ** 2) / 2 - np.log(deviation * np.sqrt(2 * np.pi))


def _fit_lognormal(x: np.ndarray, constants: Constants) -> list[float]:
    logs = np.log(np.maximum(x[x > 0], constants.lognormal_floor))
    return _fit_gaussian(logs, constants) if len(logs) else [0.0, 1.0]


def _lognormal(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    """0 has no density, so it is no evidence. The counts already say that there is no noun."""
    logs = np.log(np.maximum(x, constants.lognormal_floor))
    return np.where(x > 0, _gaussian(logs, parameters, constants) - logs, 0)


def _fit_uniform(x: np.ndarray, constants: Constants) -> list[float]:
    return [float(x.min()), max(float(x.max()), float(x.min()) + constants.spread_floor)]


def _uniform(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    low, high = parameters
    return np.log(np.where((low <= x) & (x <= high), 1 / (high - low), constants.outside_density))


EXPONENTIAL = Distribution(_fit_mean, _exponential)
POISSON = Distribution(_fit_mean, _poisson)
GAUSSIAN = Distribution(_fit_gaussian, _gaussian)
LOGNORMAL = Distribution(_fit_lognormal, _lognormal)
UNIFORM = Distribution(_fit_uniform, _uniform)


Model = dict[str, Any]
_DISTRIBUTIONS = {
    "textrank": EXPONENTIAL,
    "noun_adjective": LOGNORMAL,
    "verb": UNIFORM,
    "cluster_size": GAUSSIAN,
    **dict.fromkeys(COUNTS, POISSON),
}


def fit(stories: Sequence[Story], english: English, constants: Constants) -> Model:
    verbs = parts_of_speech.fit_verbs(stories, english, constants)
    parameters: dict[str, list[list[float]]] = {name: [] for name in _DISTRIBUTIONS}
    for part in PARTS:
        tables = [features(verbs, story, part, english, constants) for story in stories]
        kept = np.concatenate([has_words(story, part) for story in stories])
        for name, distribution in _DISTRIBUTIONS.items():
            x = np.concatenate([table[name] for table in tables])[kept]
            parameters[name].append(distribution.fit(x, constants))
    binary = multinomial_nb.fit(stories, english, constants)
    return {"verbs": verbs, "binary": binary, "parameters": parameters}


def score(model: Model, story: Story, english: English, constants: Constants) -> np.ndarray:
    log_odds = multinomial_nb.log_odds(model["binary"], story, english, constants)
    table = features(model["verbs"], story, "story", english, constants)
    for name, distribution in _DISTRIBUTIONS.items():
        in_summary, in_story = (
            distribution.log_density(table[name], each, constants)
            for each in model["parameters"][name]
        )
        log_odds += in_summary - in_story
    return multinomial_nb.probability(log_odds)


def features(
    verbs: parts_of_speech.VerbCounts,
    story: Story,
    part: Part,
    english: English,
    constants: Constants,
) -> dict[str, np.ndarray]:
    """A summary's sentence takes the position and cluster of the story's nearest."""
    clusters = kmeans.score if constants.ensemble_clusters == "kmeans" else kmeans.angular_score
    sizes = clusters(None, story, english, constants)
    if part == "summaries":
        sizes = sizes[nearest_sentences(story, constants.terms)]
    return {
        "textrank": textrank.score(None, story, english, constants, part),
        "noun_adjective": parts_of_speech.noun_adjective_score(
            None, story, english, constants, part
        ),
        "verb": parts_of_speech.verb_score(verbs, story, english, constants, part),
        "cluster_size": sizes,
        **counts(story, part, constants),
    }
