"""Finds the set of sentences with the best expected F1, for many texts at once.

    value = (expected matches − fault_cost × faults) / (tokens + summary_length)

A term's count X in the unseen summary is Poisson, or binomial. A set that holds the term c times
matches min(c, X) of them, and E min(c, X) = P(X ≥ 1) + … + P(X ≥ c). So the k-th mention is worth
P(X ≥ k).

Sentences are added greedily. Then each pick in turn is swapped for the best one in its place.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from evaluation.ragged import owners, places_within, ranges, starts_of
from summarizers.coverage.faults import FRAGMENT, ORPHAN, Faults
from summarizers.coverage.terms import WORD, Terms

_ROUNDS = 2  # of swaps; a third seldom changes anything
_MOST_SWAPPED = 100  # picks; in a longer summary one swap is worth too little for its time
_POOL = 10  # sentences, of which every small set is tried
_SUREST = 0.99  # the highest chance that one mention reaches the summary
_DIGITS = 9  # so that rounding errors decide no tie


@dataclass(frozen=True)
class Goal:
    summary_length: float  # of the unseen summary, in tokens
    pair_weight: float  # what a matched pair is worth beside a matched stem
    fault_cost: float  # in matches
    saturates: bool = True  # whether a term is worth less once it is covered
    swaps: bool = True
    binomial: bool = False  # whether each mention reaches the summary at most once


class Mentions:
    """What `Matches` needs of some texts, whatever the rates may be."""

    def __init__(self, terms: Terms) -> None:
        self.terms, counts = terms, terms.counts
        # The k-th mention of term t has the slot first[t] + k − 1.
        self.first = starts_of(counts)  # [terms]
        self.k = places_within(counts)  # [slots], from 0
        self._log_factorials = np.log(np.arange(counts.max(initial=1) + 1).clip(1)).cumsum()

        keys, repeats = np.unique(terms.sentence * len(terms) + terms.term, return_counts=True)
        sentence, term = np.divmod(keys.repeat(repeats), max(len(terms), 1))
        slot = self.first[term] + places_within(repeats)  # if its sentence were the only pick
        # A term of one sentence alone is worth the same whatever else is picked.
        is_own = repeats.repeat(repeats) == counts[term]
        self.own_sentence, self.own_slot = sentence[is_own], slot[is_own]
        self.sentence, self.term, self.slot = sentence[~is_own], term[~is_own], slot[~is_own]
        self.sizes = np.bincount(self.sentence, minlength=len(terms.sentences))
        self.starts = starts_of(self.sizes)

    def worth(self, rates: np.ndarray, pair_weight: float, binomial: bool = False) -> np.ndarray:
        """[slots]: P(X ≥ k), times `pair_weight` for a pair."""
        counts, rates = self.terms.counts, rates.clip(1e-12)
        if binomial:
            n, p = counts.repeat(counts), (rates / counts).clip(max=_SUREST).repeat(counts)
            log_mass = self.k * np.log(p) + (n - self.k) * np.log1p(-p)
            log_mass += self._log_factorials[n] - self._log_factorials[n - self.k]
        else:
            log_mass = self.k * np.log(rates).repeat(counts) - rates.repeat(counts)
        mass = np.exp(log_mass - self._log_factorials[self.k])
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


class Texts:
    """All that is known of some texts before any constant."""

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        self.terms, self.faults = Terms(texts), Faults.of(texts)
        self.mentions, self.is_spare = Mentions(self.terms), self.terms.is_repeat_or_wordless()
        # No penalty outweighs a cry such as "He! he! he!", which matches a common word many times.
        for index in np.flatnonzero(self.faults.found[:, FRAGMENT]):
            words = WORD.findall(self.terms.sentences[index].lower())
            self.is_spare[index] |= len(words) > 2 * len(set(words))


def select(
    texts: Texts,
    rates: np.ndarray,
    goal: Goal,
    *,
    count: int | None = None,
    words: int | None = None,
    kept: Sequence[int] = (),
) -> list[list[int]]:
    """For each text, `count` sentences if it has them, or at most `words` words. In order.

    With neither, as many as raise the value. No text may be empty. Ties fall to the earlier
    sentence. A single text may start from sentences that are `kept` whatever they are worth.
    """
    search = _Search(texts, rates, goal, count and count - len(kept), words)
    for sentence in kept:
        search.keep(np.array([sentence]))
    search.fill()
    if goal.swaps and len(search.picks) <= _MOST_SWAPPED:
        for _ in range(_ROUNDS):
            if not search.swap():
                break
            search.fill()
    picked = np.flatnonzero(search.is_picked)
    parts = np.split(texts.terms.position[picked], np.searchsorted(picked, search.starts[1:]))
    return [part.tolist() for part in parts]


def best_subsets(texts: Texts, rates: np.ndarray, goal: Goal, most: int) -> list[list[int]]:
    """For each text, the best of all sets of up to `most` of its ten best sentences.

    Faults cost nothing here.
    """
    each, terms = texts.mentions, texts.terms
    worth = each.worth(rates, goal.pair_weight, goal.binomial)
    alone = Matches(each, worth).gains() / (terms.lengths + goal.summary_length / 4)
    alone = np.where(texts.is_spare, -1, alone.round(_DIGITS))
    own = np.bincount(each.own_sentence, worth[each.own_slot], len(alone))
    so_far, picks = np.concatenate([[0], worth.cumsum()]), []
    for start, size in zip(starts_of(terms.sizes).tolist(), terms.sizes.tolist(), strict=True):
        usable = np.count_nonzero(~texts.is_spare[start : start + size])
        ranked = np.argsort(-alone[start : start + size], kind="stable")
        pool = start + np.sort(ranked[: np.clip(usable, 1, _POOL)])
        mentions = each.term[ranges(each.starts[pool], each.sizes[pool])]
        shared, term = np.unique(mentions, return_inverse=True)
        counts = np.zeros((len(pool), len(shared)))
        np.add.at(counts, (owners(each.sizes[pool]), term), 1)
        sets, first = _subsets(len(pool), most), each.first[shared]  # [sets, pool]
        matches = (so_far[first + (sets @ counts).astype(int)] - so_far[first]).sum(1)
        values = (matches + sets @ own[pool]) / (sets @ terms.lengths[pool] + goal.summary_length)
        picks.append((pool - start)[sets[values.round(_DIGITS - 2).argmax()] > 0].tolist())
    return picks


@cache
def _subsets(n: int, most: int) -> np.ndarray:
    members = (own for size in range(1, most + 1) for own in combinations(range(n), size))
    return np.array([[i in own for i in range(n)] for own in members], float)


def densities(texts: Texts, rates: np.ndarray, goal: Goal) -> np.ndarray:
    """[sentences]: the weighted share of its terms that each would be expected to match alone."""
    worth, lengths = (
        texts.mentions.worth(rates, goal.pair_weight, goal.binomial),
        texts.terms.lengths,
    )
    most = lengths + goal.pair_weight * (lengths - 1)
    return Matches(texts.mentions, worth).gains() / most.clip(1)


class _Search:
    """Each step adds or removes one sentence of every text. −1 stands for none."""

    def __init__(
        self, texts: Texts, rates: np.ndarray, goal: Goal, count: int | None, words: int | None
    ) -> None:
        self._terms = terms = texts.terms
        self._text, self._is_spare, self._count = terms.text_of_sentence, texts.is_spare, count
        worth = texts.mentions.worth(rates, goal.pair_weight, goal.binomial)
        self._matches = Matches(texts.mentions, worth, saturates=goal.saturates)
        self._cost = goal.fault_cost * texts.faults.found.sum(1)
        self._orphan_cost = goal.fault_cost * texts.faults.found[:, ORPHAN]  # 0 at a text's start
        self.starts = starts_of(terms.sizes)
        self.is_picked = np.zeros(len(self._text), bool)
        self.picks: list[np.ndarray] = []  # each [texts]
        self._earned = np.zeros(len(terms.sizes))
        self._length = np.full(len(terms.sizes), float(goal.summary_length))
        self._room = np.full(len(terms.sizes), np.inf if words is None else float(words))

    def keep(self, sentences: np.ndarray) -> None:
        self._account(sentences, self._gains(), 1)
        self._move(sentences, 1)

    def fill(self) -> None:
        while self._count is None or len(self.picks) < self._count:
            gains = self._gains()
            best = self._by_density(gains) if self._count is None else self._by_value(gains)
            if (best < 0).all():
                return
            self._move(best, 1)
            self._account(best, gains, 1)
            self.picks.append(best)

    def swap(self) -> bool:
        """One round. Whether it changed anything."""
        before = self.is_picked.copy()
        for place, old in enumerate(self.picks):
            self._move(old, -1)
            gains = self._gains()
            self._account(old, gains, -1)
            self.picks[place] = new = np.where(old >= 0, self._by_value(gains), -1)
            self._move(new, 1)
            self._account(new, gains, 1)
        return bool((before != self.is_picked).any())

    def _gains(self) -> np.ndarray:
        gains = self._matches.gains() - self._cost
        gains[1:] += self._orphan_cost[1:] * self.is_picked[:-1]
        gains[:-1] += self._orphan_cost[1:] * self.is_picked[1:]
        return gains

    def _by_value(self, gains: np.ndarray) -> np.ndarray:
        """The sentence that leaves the set's value highest."""
        lengths = self._length[self._text] + self._terms.lengths
        return self._best((self._earned[self._text] + gains) / lengths, self._is_free())

    def _by_density(self, gains: np.ndarray) -> np.ndarray:
        """The one with the most gain for each word, of those that raise the value or come first."""
        raises = gains > (self._earned / self._length)[self._text] * self._terms.lengths
        is_wanted = (raises & ~self._is_spare) | (not self.is_picked.any())
        size = np.maximum(self._terms.words, self._terms.lengths)  # dashes join words unspaced
        return self._best(gains / size.clip(1), self._is_free() & is_wanted)

    def _is_free(self) -> np.ndarray:
        return ~self.is_picked & (self._terms.words <= self._room[self._text])

    def _best(self, keys: np.ndarray, is_allowed: np.ndarray) -> np.ndarray:
        keys = np.where(self._is_spare, -1e9, keys.round(_DIGITS))
        keys = np.where(is_allowed, keys, -np.inf)
        top = np.maximum.reduceat(keys, self.starts)
        places = np.where(keys == top[self._text], np.arange(len(keys)), len(keys))
        return np.where(top > -np.inf, np.minimum.reduceat(places, self.starts), -1)

    def _move(self, sentences: np.ndarray, step: int) -> None:
        self._matches.move(sentences[sentences >= 0], step)
        self.is_picked[sentences[sentences >= 0]] = step > 0

    def _account(self, sentences: np.ndarray, gains: np.ndarray, step: int) -> None:
        steps = step * (sentences >= 0)
        self._earned += steps * gains[sentences]
        self._length += steps * self._terms.lengths[sentences]
        self._room -= steps * self._terms.words[sentences]
