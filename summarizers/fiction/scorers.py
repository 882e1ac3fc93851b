"""The eight scorers of §4, by row id."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stas_core import UserError
from stas_core.document import English, Story
from summarizers.fiction import ensemble, kmeans, multinomial_nb, parts_of_speech, svr, textrank
from summarizers.fiction.constants import Constants, Fitted, as_fitted, model_in
from summarizers.fiction.words import has_words


class Scorer(NamedTuple):
    score: Callable[[Any, Story, English, Constants], np.ndarray]
    fit: Callable[[Sequence[Story], English, Constants], Any] | None = None  # if it is supervised


SCORERS = {
    "textrank": Scorer(textrank.score),
    "noun_adjective": Scorer(parts_of_speech.noun_adjective_score),
    "verb": Scorer(parts_of_speech.verb_score, parts_of_speech.fit_verbs),
    "kmeans": Scorer(kmeans.score),
    "kmeans_angular": Scorer(kmeans.angular_score),
    "svr": Scorer(svr.score, svr.fit),
    "multinomial_nb": Scorer(multinomial_nb.score, multinomial_nb.fit),
    "ensemble": Scorer(ensemble.score, ensemble.fit),
}


def fit(name: str, stories: Sequence[Story], english: English, constants: Constants) -> Fitted:
    """A JSON value, or None for a scorer that learns nothing. Stories need a summary to count."""
    learn = _scorer(name).fit
    if learn is None:
        return None
    usable = [s for s in stories if has_words(s).any() and has_words(s, "summaries").any()]
    if not usable:
        raise UserError(
            f"the scorer {name} learns from stories with summaries, and the training split has "
            "none. Add some, or choose a scorer that needs no training, such as textrank."
        )
    usable.sort(key=lambda story: (story.document.id, story.document.sentences))  # to fix each sum
    return as_fitted(learn(usable, english, constants), name, constants)


def score(
    name: str, fitted: Fitted, story: Story, english: English, constants: Constants
) -> np.ndarray:
    """[n], finite and 0 or more. A sentence without a word scores 0."""
    scorer = _scorer(name)
    model = model_in(fitted, name, constants) if scorer.fit else None
    worded = has_words(story)
    if not worded.any():
        return np.zeros(len(worded))
    return np.where(worded, scorer.score(model, story, english, constants), 0.0)


def _scorer(name: str) -> Scorer:
    if name not in SCORERS:
        raise UserError(f"unknown scorer '{name}'. Give one of {', '.join(SCORERS)}.")
    return SCORERS[name]
