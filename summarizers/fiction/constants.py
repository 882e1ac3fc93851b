"""Every free constant and reconstruction of the fiction paper, and who reads which.

A fitted scorer is a JSON value that remembers the constants it was fitted under.
"""

import math
import typing
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from stas_core import UserError


def _within(default: Any, least: float, most: float) -> Any:
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True)
class Constants:
    """Angles are in radians."""

    seed: int = _within(0, 0, math.inf)
    """Seeds the first centroids, the SVR's sample and ties. It follows `seed` unless given."""
    terms: Literal["words", "lemmas"] = "words"
    """Whether tf-idf and TextRank use lower-case words or lemmas."""
    auxiliaries: bool = True
    """Whether *be*, *have* and the modals count as verbs. They are never rare verbs."""

    # §4.1
    window: int = _within(2, 1, 100)
    """How many later words each word links to in TextRank."""
    damping: float = _within(0.85, 0, 0.99)
    """PageRank's damping."""
    keywords: int = _within(20, 1, math.inf)
    """How many words are keywords. The default is the paper's."""
    lone_keywords: bool = True
    """Whether a key phrase's word also counts outside the phrase."""

    # §4.2 and §4.3
    variance_floor: float = _within(1.0, 1e-6, 1e9)
    """The least variance of a lemma's position, in squared sentences."""
    noun_smoothing: float = _within(1.0, 1e-6, 1e6)
    """What is added to each noun's or adjective's count. The default is the paper's."""
    verb_smoothing: float = _within(1.0, 1e-6, 1e6)
    """What is added to each verb's count. The default is the paper's."""

    # §4.4
    cluster_size: int = _within(5, 1, math.inf)
    """The sentences for each K-means cluster. The default is the paper's."""
    kmeans_rounds: int = _within(20, 1, math.inf)
    """The most times that the centroids move."""
    sgd_passes: int = _within(25, 0, math.inf)
    """The passes over a cluster in each angular round. The default is the paper's."""
    sgd_step: float = _within(1.0, 1e-6, 1e3)
    """Pass t has the step size `sgd_step` / t^`sgd_decay`."""
    sgd_decay: float = _within(0.5, 0, 2)
    """How fast that step size falls."""

    # §4.5
    svr_c: float = _within(1.0, 1e-6, 1e4)
    """The SVR's C."""
    svr_epsilon: float = _within(0.01, 0, 1e3)
    """Its ε. Most targets lie within 0.2 of each other, so the usual 0.1 would hide them."""
    svr_gamma: float = _within(1.0, 1e-6, 1e3)
    """Its kernel's γ, times the number of features."""
    svr_sentences: int = _within(2000, 1, math.inf)
    """The size of the seeded sample that it is fitted to."""
    svr_min_angle: float = _within(0.5, 1e-6, 1.5)
    """The least angle in its target, so that a few quoted sentences do not dominate."""
    svr_unseen_words: bool = True
    """Whether a summary's word that the story lacks has IDF 1, or is ignored."""

    # §4.6 and §4.7
    rare_verb: float = _within(1e-4, 0, 1)
    """The English probability under which a verb is rare. The default is the paper's."""
    bayes_smoothing: float = _within(1.0, 1e-6, 1e6)
    """What is added to each of naive Bayes's counts. The default is the paper's."""
    absent_features: bool = True
    """Whether the absence of a binary feature counts as evidence."""
    prior: Literal["counts", "even"] = "counts"
    """Whether the class priors follow the sentence counts or are even."""
    ensemble_clusters: Literal["kmeans", "kmeans_angular"] = "kmeans"
    """The clustering that the ensemble uses."""
    lognormal_floor: float = _within(1e-4, 1e-300, 1e3)
    """What a smaller positive score is raised to in the ensemble's log-normal."""
    outside_density: float = _within(1e-3, 1e-300, 1)
    """The ensemble's uniform density outside the range seen in training."""
    spread_floor: float = _within(1e-6, 1e-12, 1e3)
    """The least mean, deviation or width that the ensemble fits."""

    # §5
    word_limit: int = _within(500, 2, math.inf)
    """A summary has fewer words than this. The default is the paper's."""
    repeats: bool = False
    """Whether a summary may hold two copies of a sentence."""
    similarity: Literal["angular", "cosine"] = "angular"
    """The greedy selector's similarity: 1 − angle / 90°, or the cosine."""
    redundancy_smoothing: float = _within(0.001, 1e-12, 1e6)
    """What it adds to the summed similarity. 1 all but turns the penalty off."""
    redundancy_exponent: float = _within(1.0, 0, 100)
    """The power of its penalty for similarity. The default is the paper's."""
    length_exponent: float = _within(1.0, -10, 10)
    """The power of its penalty for length. The default is the paper's."""
    csp_epsilon: float = _within(1e-6, 1e-300, 1e6)
    """The ε in the objective of backtracking and beam search."""
    csp_min_angle: float = _within(0.01, 1e-6, 1.5)
    """The least angle between two sentences in that objective."""
    candidates: int = _within(60, 1, 2000)
    """How many sentences the two searches consider."""
    spare_candidates: int = _within(20, 0, 2000)
    """The fewest that they consider besides the greedy selector's picks."""
    beam_width: int = _within(10, 1, 10_000)
    """The partial summaries that beam search keeps. The paper has fewer than 20."""
    node_budget: int = _within(10_000, 1, math.inf)
    """The most nodes that backtracking visits."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if remedy := _remedy(value, each.type, each.metadata.get("range")):
                raise UserError(f"fiction.{each.name}={value} is not valid. Give {remedy}.")


def _remedy(value: Any, kind: Any, limits: Any) -> str | None:
    if kind is bool:
        return None if isinstance(value, bool) else "true or false"
    if choices := typing.get_args(kind):
        return None if value in choices else " or ".join(choices)
    least, most = limits
    is_number = isinstance(value, int | kind) and not isinstance(value, bool)
    if is_number and least <= value <= most:
        return None
    span = f"of {least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
    return f"a whole number {span}" if kind is int else f"a number {span}"


def _union(*groups: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


_TEXTRANK = ("terms", "window", "damping", "keywords", "lone_keywords")
_NOUNS = ("variance_floor", "noun_smoothing")
_VERBS = ("auxiliaries", "verb_smoothing")
_KMEANS = ("seed", "terms", "cluster_size", "kmeans_rounds")
_SGD = ("sgd_passes", "sgd_step", "sgd_decay")
_SVR = ("svr_c", "svr_epsilon", "svr_gamma", "svr_sentences", "svr_min_angle", "svr_unseen_words")
_FEATURES = ("auxiliaries", "rare_verb")
_BAYES = (*_FEATURES, "bayes_smoothing", "absent_features", "prior")
_ENSEMBLE = ("ensemble_clusters", "lognormal_floor", "outside_density", "spread_floor")
_LIMIT = ("word_limit", "repeats")
_GAIN = ("similarity", "redundancy_smoothing", "redundancy_exponent", "length_exponent")
_GREEDY = ("seed", "terms", *_LIMIT, *_GAIN, "csp_epsilon", "csp_min_angle")  # for its objective
_CSP = (*_GREEDY, "candidates", "spare_candidates")

# A constant that is not listed has no effect. The ensemble reads the SGD's only when
# ensemble_clusters=kmeans_angular.
USES: dict[str, tuple[str, ...]] = {
    "textrank": _TEXTRANK,
    "noun_adjective": _NOUNS,
    "verb": _VERBS,
    "kmeans": _KMEANS,
    "kmeans_angular": (*_KMEANS, *_SGD),
    "svr": ("seed", "terms", *_FEATURES, *_SVR),
    "multinomial_nb": _BAYES,
    "ensemble": _union(_TEXTRANK, _NOUNS, _VERBS, _KMEANS, _SGD, _BAYES, _ENSEMBLE),
    "greedy": _GREEDY,
    "backtracking": (*_CSP, "node_budget"),
    "beam": (*_CSP, "beam_width"),
    "paragraph_first": _LIMIT,
    "random": _LIMIT,
}

# (low, high, is_log) for those worth tuning. Whole-number ends mark a whole-number constant.
RANGES: dict[str, tuple[float, float, bool]] = {
    "window": (1, 8, False),
    "damping": (0.5, 0.95, False),
    "keywords": (5, 200, True),
    "variance_floor": (0.25, 1e5, True),
    "noun_smoothing": (0.01, 10.0, True),
    "verb_smoothing": (0.1, 100.0, True),
    "cluster_size": (2, 20, True),
    "sgd_step": (0.01, 10.0, True),
    "svr_c": (0.001, 3.0, True),
    "svr_epsilon": (0.003, 0.3, True),
    "svr_gamma": (0.03, 3.0, True),
    "rare_verb": (1e-6, 1e-3, True),
    "redundancy_smoothing": (0.0001, 10.0, True),
    "redundancy_exponent": (0.0, 3.0, False),
    "length_exponent": (-0.5, 1.5, False),
}


Fitted = dict[str, Any] | None
_FORMAT = 1


def as_fitted(model: Any, name: str, constants: Constants) -> Fitted:
    used = {key: getattr(constants, key) for key in USES[name]}
    return {"format": _FORMAT, "scorer": name, "constants": used, "model": model}


def model_in(fitted: Fitted, name: str, constants: Constants) -> Any:
    if not isinstance(fitted, dict) or fitted.get("scorer") != name:
        raise UserError(f"the scorer {name} was given no model of its own. Fit it first.")
    if fitted.get("format") != _FORMAT:
        raise UserError(
            f"the model for {name} has format {fitted.get('format')}, not {_FORMAT}. Fit it again."
        )
    for key in USES[name]:
        then, now = fitted["constants"].get(key), getattr(constants, key)
        if then != now:
            raise UserError(
                f"the model for {name} was fitted with fiction.{key}={then}, not {now}. "
                "Fit it again."
            )
    return fitted["model"]
