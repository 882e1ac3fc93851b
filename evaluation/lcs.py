"""Longest common subsequences of many pairs of sentences at once, for ROUGE-L.

A reference sentence is a bit set, with bit i for its word i, and a whole column of the usual
table is one addition. NumPy runs that addition for all pairs together.
Sentences of up to 64 words use uint64. Longer ones run the same code on Python's integers.
"""

import numpy as np

from evaluation.ragged import Ragged, find, owners, pair_keys, places_within

MACHINE_BITS = 64


class SubsequenceFinder:
    """Finds which words of reference sentences lie on a longest common subsequence."""

    def __init__(self, references: Ragged) -> None:
        self._references = references
        self._is_long = references.lengths > MACHINE_BITS
        self._short = _BitSets(references, np.flatnonzero(~self._is_long), np.uint64)
        self._long = _BitSets(references, np.flatnonzero(self._is_long), object)

    def positions(self, rows: np.ndarray, candidates: Ragged) -> tuple[np.ndarray, np.ndarray]:
        """Pair reference sentence `rows[p]` with candidate sentence p, for every p.

        For each word on a subsequence, returns its p and its index in the references' values.
        A candidate's word is -1 if it matches nothing.
        """
        all_pairs, all_positions = [], []
        longest_first = np.argsort(-candidates.lengths, kind="stable")
        is_long = self._is_long[rows[longest_first]]
        for bit_sets, chosen in (self._short, ~is_long), (self._long, is_long):
            pairs = longest_first[chosen]
            marked = bit_sets.subsequences(rows[pairs], candidates.subset(pairs))
            owner, offsets = _set_bits(marked)
            all_pairs.append(pairs[owner])
            all_positions.append(self._references.starts[rows[pairs]][owner] + offsets)
        return np.concatenate(all_pairs), np.concatenate(all_positions)


class _BitSets:
    """Where each word stands in each of some reference sentences."""

    def __init__(self, references: Ragged, rows: np.ndarray, dtype: type) -> None:
        lengths = references.lengths[rows]
        keys = pair_keys(rows[owners(lengths)], references.joined(rows))
        self._keys, key_of_word = np.unique(keys, return_inverse=True)
        self._places: np.ndarray = np.zeros(len(self._keys) + 1, dtype)  # the last: "nowhere"
        offsets = places_within(lengths)
        np.add.at(self._places, key_of_word, 1 << offsets.astype(dtype))
        self._width = int(lengths.max(initial=0))

    def subsequences(self, rows: np.ndarray, candidates: Ragged) -> np.ndarray:
        """The subsequence of each pair, as a bit set. Candidates come longest first."""
        every_word = np.full(len(rows), (1 << self._width) - 1, self._places.dtype)

        # Bit i of `level` is set where the table does not grow from row i to row i + 1.
        level = every_word
        columns = []
        for j in range(candidates.lengths.max(initial=0)):
            active = int(np.count_nonzero(candidates.lengths > j))
            matches = self._matches(
                rows[:active], candidates.values[candidates.starts[:active] + j]
            )
            level = level[:active]
            carries = level & matches
            level = ((level + carries) | (level - carries)) & every_word[:active]
            columns.append((matches, level))

        # Ties decide which words count, so walk back as the script does: take a match, else
        # drop a reference word if that costs nothing, else drop a candidate word.
        unvisited = every_word.copy()
        marked = np.zeros_like(every_word)
        for matches, level in reversed(columns):
            active = len(matches)
            up_to_stop = self._filled_downward((matches | ~level) & unvisited[:active])
            taken = (up_to_stop ^ (up_to_stop >> 1)) & matches
            marked[:active] |= taken
            unvisited[:active] = up_to_stop ^ taken
        return marked

    def _matches(self, rows: np.ndarray, words: np.ndarray) -> np.ndarray:
        matches = np.zeros(len(rows), self._places.dtype)
        known = np.flatnonzero(words >= 0)
        matches[known] = self._places[find(self._keys, pair_keys(rows[known], words[known]))]
        return matches

    def _filled_downward(self, bits: np.ndarray) -> np.ndarray:
        """Set every bit below the highest set one."""
        for power in range((self._width - 1).bit_length()):
            bits |= bits >> (1 << power)
        return bits


def _set_bits(bit_sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each set bit, the index of its set and its place there."""
    all_owners, all_offsets = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    owner = np.arange(len(bit_sets))
    while len(left := np.flatnonzero(bit_sets)):
        owner, bit_sets = owner[left], bit_sets[left]
        below_lowest = ~bit_sets & (bit_sets - 1)
        all_owners.append(owner)
        all_offsets.append(np.bitwise_count(below_lowest).astype(np.int64))
        bit_sets = bit_sets & (bit_sets - 1)
    return np.concatenate(all_owners), np.concatenate(all_offsets)
