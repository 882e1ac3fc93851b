"""What a story alone says of each of its terms."""

import numpy as np

from evaluation.ragged import places_within
from summarizers.coverage.selector import Texts
from summarizers.coverage.terms import Terms

Features = dict[str, np.ndarray]
_TOKENS = (2500, 8000)  # a story outside these lengths is treated as if it had the nearer one


class StoryFeatures:
    def __init__(self, texts: Texts, *, sees_names: bool = True) -> None:
        self.terms = terms = texts.terms
        self._shared = _shared(texts)
        self.name = _name_shares(terms) if sees_names else np.zeros(terms.singles)  # [singles]

    def of_stems(self) -> Features:
        terms, name, n = self.terms, self.name, self.terms.singles
        own = {key: values[:n] for key, values in self._shared.items()}
        is_i = np.array([stem == "i" for stem in terms.stems], bool)[terms.stem]
        narrated, text = terms.counts[:n] * (1 - own["speech"]), terms.text[:n]
        share_of_i = np.bincount(text, is_i * narrated) / np.bincount(text, narrated).clip(1)
        return own | {
            "letters": np.log([len(stem) for stem in terms.stems])[terms.stem],
            "name": name,
            "name × count": name * own["count"].clip(0),
            "name × speech": name * own["speech"],
            # A first-person narrator is named only when spoken to.
            "narrator": name * own["speech"] * (50 * share_of_i).clip(max=1)[text],
            "-ly": _share_ending_in(terms, "ly"),
            "-ed": _share_ending_in(terms, "ed"),
        }

    def of_pairs(self, log_rates: np.ndarray) -> Features:
        """Given those of the stems."""
        terms, n = self.terms, self.terms.singles
        own = {key: values[n:] for key, values in self._shared.items()}
        per_mention = log_rates - self._shared["count"][:n]
        for key, values in {"rate": log_rates, "ratio": per_mention, "name": self.name}.items():
            left, right = values[terms.left], values[terms.right]
            own |= {f"left {key}": left, f"right {key}": right}
            own[f"lesser {key}"] = np.minimum(left, right)
        return own


def _shared(texts: Texts) -> Features:
    terms = texts.terms
    tokens = np.bincount(terms.text_of_sentence, terms.lengths)[terms.text]
    count = np.log(terms.counts * (_TOKENS[1] / tokens).clip(max=1))
    along = ((terms.position + 0.5) / terms.sizes[terms.text_of_sentence])[terms.sentence]
    first, last = np.ones(len(terms)), np.zeros(len(terms))
    np.minimum.at(first, terms.term, along)
    np.maximum.at(last, terms.term, along)
    speech = terms.total(texts.faults.speech[terms.sentence]) / terms.counts
    return {
        "bias": np.ones(len(terms)),
        "count": count,
        "count²": count.clip(0) ** 2,
        "story length": np.log(tokens.clip(*_TOKENS) / _TOKENS[1]),
        "speech": speech,
        "speech and narration": speech * (1 - speech),
        "opening": terms.total(np.exp(-10 * along)) / terms.counts,
        "ending": terms.total(np.exp(-15 * (1 - along))) / terms.counts,
        "span": last - first,
    }


def _name_shares(terms: Terms) -> np.ndarray:
    """How often each stem has a capital. One that opens a sentence says little."""
    has_capital = np.array([word[0].isupper() for word in terms.spellings], bool)[terms.spelling]
    weights = np.where(places_within(terms.lengths) == 0, 0.3, 1.0)
    return terms.over_tokens(weights * has_capital) / (terms.over_tokens(weights) + 0.5)


def _share_ending_in(terms: Terms, suffix: str) -> np.ndarray:
    ends = np.array([word.endswith(suffix) for word in terms.spellings], bool)[terms.spelling]
    return terms.over_tokens(ends) / terms.counts[: terms.singles]
