"""§4.7: naive Bayes over the other scorers and the simple features, each with its distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stas_core.document import English, Story
from summarizers.fiction import kmeans as _kmeans
from summarizers.fiction import kmeans_angular as _kmeans_angular
from summarizers.fiction import (
    multinomial_nb,
    textrank,
)
from summarizers.fiction import noun_adjective as _noun_adjective
from summarizers.fiction import verb as _verb
from summarizers.fiction.constants import Constants
from summarizers.fiction.distributions import EXPONENTIAL, GAUSSIAN, LOGNORMAL, POISSON, UNIFORM
from summarizers.fiction.features import COUNTS, counts
from summarizers.fiction.tfidf import nearest_sentences
from summarizers.fiction.words import PARTS, Part, has_words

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
