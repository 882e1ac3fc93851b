"""§4.7: naive Bayes over the other scorers and the simple features, each with its distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stas_core._story import English, Story
from summarizers._fiction import (
    _kmeans,
    _kmeans_angular,
    _noun_adjective,
    _verb,
    multinomial_nb,
    textrank,
)
from summarizers._fiction._distributions import EXPONENTIAL, GAUSSIAN, LOGNORMAL, POISSON, UNIFORM
from summarizers._fiction._features import COUNTS, counts
from summarizers._fiction._tfidf import nearest_sentences
from summarizers._fiction._words import PARTS, Part, has_words
from summarizers._fiction.constants import Constants

Model = dict[str, Any]
_DISTRIBUTIONS = {
    "textrank": EXPONENTIAL,
    "noun_adjective": LOGNORMAL,
    "verb": UNIFORM,
    "cluster_size": GAUSSIAN,
    **dict.fromkeys(COUNTS, POISSON),
}


def fit(stories: Sequence[Story], english: English, constants: Constants) -> Model:
    verbs = _verb.fit(stories, english, constants)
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
    verbs: _verb.Model, story: Story, part: Part, english: English, constants: Constants
) -> dict[str, np.ndarray]:
    """A summary's sentence takes the position and cluster of the story's nearest."""
    clusters = _kmeans.score if constants.ensemble_clusters == "kmeans" else _kmeans_angular.score
    sizes = clusters(None, story, english, constants)
    if part == "summaries":
        sizes = sizes[nearest_sentences(story, constants.terms)]
    return {
        "textrank": textrank.score(None, story, english, constants, part),
        "noun_adjective": _noun_adjective.score(None, story, english, constants, part),
        "verb": _verb.score(verbs, story, english, constants, part),
        "cluster_size": sizes,
        **counts(story, part, constants),
    }
