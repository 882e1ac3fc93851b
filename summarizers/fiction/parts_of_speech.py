"""The scorers that read one part of speech: nouns with adjectives (§4.2), and verbs (§4.3)."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import erf

from stas_core.document import English, Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.words import (
    NOUNS_AND_ADJECTIVES,
    PARTS,
    Mentions,
    Part,
    mentions,
    nearest_sentences,
    per_story,
)

_SMALLEST = 1e-200  # keeps an underflow apart from the 0 of a sentence with no mention
VerbCounts = dict[str, dict[str, int]]  # each lemma's count in the summaries and in the stories


def noun_adjective_score(
    model: None, story: Story, english: English, constants: Constants, part: Part = "story"
) -> np.ndarray:
    """A noun or adjective matters where it clusters, as far as it is peculiar to the story."""
    known = mentions(story, "story", "lemmas", NOUNS_AND_ADJECTIVES)
    text = mentions(story, part, "lemmas", NOUNS_AND_ADJECTIVES)
    frequency = known.frequencies()
    mean = np.bincount(known.term, known.sentence) / frequency
    variance = np.bincount(known.term, (known.sentence - mean[known.term]) ** 2) / frequency
    deviation = np.sqrt(np.maximum(variance, constants.variance_floor))

    position = text.sentence
    if part == "summaries":
        position = nearest_sentences(story, constants.terms)[position]
    lemma = text.terms_in(known)
    seen, last = lemma >= 0, known.sentences - 1
    density = np.full(len(lemma), 1 / max(last, 1))  # uniform, for a lemma that the story lacks
    density[seen] = truncated_density(
        position[seen], mean[lemma[seen]], deviation[lemma[seen]], last
    )

    words = mentions(story, "story", "lemmas", None)
    count, in_english = _unigrams(story, part, english)
    smoothing = constants.noun_smoothing
    in_story = (count + smoothing) / (len(words.term) + smoothing * len(words.vocabulary))
    return text.mean(np.maximum(density, _SMALLEST) * in_story / in_english)


def truncated_density(
    x: np.ndarray, mean: np.ndarray, deviation: np.ndarray, last: int
) -> np.ndarray:
    """Of a Gaussian truncated to [0, last]. A single point has all the mass."""
    if last == 0:
        return np.ones(len(x))
    width = deviation * np.sqrt(2)
    mass = (erf((last - mean) / width) + erf(mean / width)) / 2
    return np.exp(-(((x - mean) / width) ** 2)) / (width * np.sqrt(np.pi) * mass)


@per_story
def _unigrams(story: Story, part: Part, english: English) -> tuple[np.ndarray, np.ndarray]:
    """For each mention, its lemma's count in the story under any tag, and its chance in English."""
    text = mentions(story, part, "lemmas", NOUNS_AND_ADJECTIVES)
    words = mentions(story, "story", "lemmas", None)
    in_english = np.array([english.probability(lemma) for lemma in text.vocabulary])
    return np.append(words.frequencies(), 0)[text.terms_in(words)], in_english[text.term]


def fit_verbs(stories: Sequence[Story], english: English, constants: Constants) -> VerbCounts:
    model: VerbCounts = {}
    for part in PARTS:
        counts: Counter[str] = Counter()
        for story in stories:
            verbs = _verbs(story, part, constants)
            counts.update(dict(zip(verbs.vocabulary, verbs.frequencies().tolist(), strict=True)))
        model[part] = dict(counts)
    return model


def verb_score(
    model: VerbCounts, story: Story, english: English, constants: Constants, part: Part = "story"
) -> np.ndarray:
    """A verb matters as far as summaries use it more than stories do."""
    verbs = _verbs(story, part, constants)
    population = np.sort(_absolute(model, _verbs(story, "story", constants), constants))
    values = _absolute(model, verbs, constants)
    below = np.searchsorted(population, values, side="left")
    up_to = np.searchsorted(population, values, side="right")
    return verbs.mean((below + up_to) / max(2 * len(population), 1))  # equals count as half


def _verbs(story: Story, part: Part, constants: Constants) -> Mentions:
    tags = ("VERB", "AUX") if constants.auxiliaries else ("VERB",)
    return mentions(story, part, "lemmas", tags)


def _absolute(model: VerbCounts, verbs: Mentions, constants: Constants) -> np.ndarray:
    """P(lemma in summaries) / P(lemma in stories), less the totals, which move no percentile."""
    in_summaries, in_stories = (
        np.array([model[part].get(lemma, 0) for lemma in verbs.vocabulary]) for part in PARTS
    )
    smoothing = constants.verb_smoothing
    return ((in_summaries + smoothing) / (in_stories + smoothing))[verbs.term]
