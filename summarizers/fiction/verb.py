"""§4.3: a verb matters as far as summaries use it more than stories do."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from stas_core.document import English, Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.words import PARTS, Mentions, Part, mentions

Model = dict[str, dict[str, int]]  # each lemma's count in the summaries and in the stories


def fit(stories: Sequence[Story], english: English, constants: Constants) -> Model:
    model: Model = {}
    for part in PARTS:
        counts: Counter[str] = Counter()
        for story in stories:
            verbs = _verbs(story, part, constants)
            counts.update(dict(zip(verbs.vocabulary, verbs.frequencies().tolist(), strict=True)))
        model[part] = dict(counts)
    return model


def score(
    model: Model, story: Story, english: English, constants: Constants, part: Part = "story"
) -> np.ndarray:
    verbs = _verbs(story, part, constants)
    population = np.sort(_absolute(model, _verbs(story, "story", constants), constants))
    values = _absolute(model, verbs, constants)
    below = np.searchsorted(population, values, side="left")
    up_to = np.searchsorted(population, values, side="right")
    return verbs.mean((below + up_to) / max(2 * len(population), 1))  # equals count as half


def _verbs(story: Story, part: Part, constants: Constants) -> Mentions:
    tags = ("VERB", "AUX") if constants.auxiliaries else ("VERB",)
    return mentions(story, part, "lemmas", tags)


def _absolute(model: Model, verbs: Mentions, constants: Constants) -> np.ndarray:
    """P(lemma in summaries) / P(lemma in stories), less the totals, which move no percentile."""
    in_summaries, in_stories = (
        np.array([model[part].get(lemma, 0) for lemma in verbs.vocabulary]) for part in PARTS
    )
    smoothing = constants.verb_smoothing
    return ((in_summaries + smoothing) / (in_stories + smoothing))[verbs.term]
