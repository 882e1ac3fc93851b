"""The expected number of terms that a set of sentences shares with an unseen summary.

A term's count X in the summary is Poisson. A set that holds the term c times matches min(c, X) of
them, and E min(c, X) = P(X ≥ 1) + … + P(X ≥ c). So the k-th mention is worth P(X ≥ k).
"""

import numpy as np

from evaluation.ragged import places_within, ranges, starts_of
from summarizers.coverage.terms import Terms


class Mentions:
    """What `Matches` needs of some texts, whatever the rates may be."""

    def __init__(self, terms: Terms) -> None:
        self.terms, counts = terms, terms.counts
        # The k-th mention of term t has the slot first[t] + k − 1.
        self.first = starts_of(counts)  # [terms]
        self.k = places_within(counts)  # [slots], from 0
        log_factorials = np.log(np.arange(counts.max(initial=1)).clip(1)).cumsum()
        self.log_factorial = log_factorials[self.k]

        keys, repeats = np.unique(terms.sentence * len(terms) + terms.term, return_counts=True)
        sentence, term = np.divmod(keys.repeat(repeats), max(len(terms), 1))
        slot = self.first[term] + places_within(repeats)  # if its sentence were the only pick
        # A term of one sentence alone is worth the same whatever else is picked.
        is_own = repeats.repeat(repeats) == counts[term]
        self.own_sentence, self.own_slot = sentence[is_own], slot[is_own]
        self.sentence, self.term, self.slot = sentence[~is_own], term[~is_own], slot[~is_own]
        self.sizes = np.bincount(self.sentence, minlength=len(terms.sentences))
        self.starts = starts_of(self.sizes)

    def worth(self, rates: np.ndarray, pair_weight: float) -> np.ndarray:
        """[slots]: P(X ≥ k), times `pair_weight` for a pair."""
        counts, rates = self.terms.counts, rates.clip(1e-12)
        log_mass = self.k * np.log(rates).repeat(counts) - rates.repeat(counts) - self.log_factorial
        mass = np.exp(log_mass)
        # A running sum that returns to about 0 at each term, so that no error builds up.
        steps, totals = mass.copy(), np.add.reduceat(mass, self.first)
        steps[self.first[1:]] -= totals[:-1]
        tails = (1 - steps.cumsum()).clip(0)
        tails[counts[: self.terms.singles].sum() :] *= pair_weight
        return tails


class Matches:
    """A set of sentences, at first empty, and what each other sentence would add to it."""

    def __init__(self, mentions: Mentions, worth: np.ndarray, *, saturates: bool = True) -> None:
        """Unless it `saturates`, a sentence adds as much as it would alone."""
        self._mentions, self._worth, self._saturates = mentions, worth, saturates
        self._n = len(mentions.sizes)
        self._own = np.bincount(mentions.own_sentence, worth[mentions.own_slot], self._n)
        self._held = np.zeros(len(mentions.terms), int)

    def gains(self) -> np.ndarray:
        """[sentences]. Those of the sentences in the set mean nothing."""
        each = self._mentions
        worth = self._worth.take(each.slot + self._held[each.term], mode="clip")
        return self._own + np.bincount(each.sentence, worth, self._n)

    def move(self, sentences: np.ndarray, step: int) -> None:
        """Put them in (1) or take them out (−1)."""
        if self._saturates:
            each = self._mentions
            own = ranges(each.starts[sentences], each.sizes[sentences])
            np.add.at(self._held, each.term[own], step)
