"""§4.6: the chance that a sentence is a summary's, by naive Bayes on yes-or-no features.

The probabilities in §4.6.4 sum to more than 1, so each feature has a distribution of its own over
{no, yes}. scikit-learn calls that model Bernoulli.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from stas_core.document import English, Story
from summarizers.fiction.constants import Constants, Fitted, model_in
from summarizers.fiction.features import BINARY, binary
from summarizers.fiction.words import PARTS, has_words

Model = dict[str, Any]
_LOW, _HIGH = -600, 20  # log odds beyond which floats would soon round a chance to 0 or 1


class Conditional(NamedTuple):
    id: str
    label: str
    in_summary: float  # P(feature | summary)
    in_story: float


def conditional_table(fitted: Fitted, constants: Constants) -> list[Conditional]:
    """The table of §4.6.4. The paper's five features come first, in its order."""
    chances = model_in(fitted, "multinomial_nb", constants)["chances"]
    return [Conditional(name, label, *chances[name]) for name, label in BINARY.items()]


def fit(stories: Sequence[Story], english: English, constants: Constants) -> Model:
    sentences, chances, smoothing = [], [], constants.bayes_smoothing
    for part in PARTS:
        x = np.concatenate(
            [binary(story, part, english, constants)[has_words(story, part)] for story in stories]
        )
        sentences.append(len(x))
        chances.append((x.sum(axis=0) + smoothing) / (len(x) + 2 * smoothing))
    by_feature = np.transpose(chances).tolist()
    return {"sentences": sentences, "chances": dict(zip(BINARY, by_feature, strict=True))}


def score(model: Model, story: Story, english: English, constants: Constants) -> np.ndarray:
    return probability(log_odds(model, story, english, constants))


def log_odds(model: Model, story: Story, english: English, constants: Constants) -> np.ndarray:
    in_summary, in_story = np.transpose([model["chances"][name] for name in BINARY])
    present = np.log(in_summary / in_story)
    absent = np.log((1 - in_summary) / (1 - in_story)) if constants.absent_features else 0.0
    summary_sentences, story_sentences = model["sentences"]
    prior = np.log(summary_sentences / story_sentences) if constants.prior == "counts" else 0
    return prior + np.where(binary(story, "story", english, constants), present, absent).sum(1)


def probability(odds: np.ndarray) -> np.ndarray:
    """From log odds. Extreme ones are compressed to keep their order, at a cost under 3e-9."""
    inside = np.clip(odds, _LOW, _HIGH)
    excess = odds - inside
    return expit(inside + np.sign(excess) * np.log1p(np.log1p(np.abs(excess))))
