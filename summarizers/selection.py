"""From any method's sentence scores to the sentences of each summary."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.ragged import owners, starts_of
from stas_core import Document, RunError, UserError

_Trigram = tuple[str, str, str]


@dataclass(frozen=True)
class Selection:
    """`tied` marks the documents whose set would differ if ties fell to the later sentence."""

    picks: np.ndarray  # [documents, count], in output order, padded with -1
    tied: np.ndarray  # [documents]


class Selector:
    """Takes the best `count` of the first `candidates[d]` sentences of each document d.

    Scores are rounded to `decimals`, and ties fall to the earlier sentence. With `blocking`, a
    sentence that shares a trigram with a better pick is skipped, even if too few then remain, and
    the picks are in score order. Without it they are in document order, unless `by_score`.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        candidates: Sequence[int],
        *,
        count: int = 3,
        blocking: bool,
        decimals: int | None = 5,
        by_score: bool = False,
    ) -> None:
        if count < 1:
            raise UserError(f"A summary cannot have {count} sentences. Ask for 1 or more.")
        self._count = count
        self._decimals = decimals
        self._by_score = by_score or blocking
        sizes = np.asarray(candidates, dtype=np.int64)
        self._width = int(sizes.max(initial=0))
        self._is_candidate = np.arange(self._width) < sizes[:, None]
        self._first_row = starts_of(sizes)
        self._ids = []
        row_bytes = math.ceil(self._width / 8)
        packed = bytearray()
        for document, size in zip(documents, sizes.tolist(), strict=True):
            if not 0 <= size <= len(document.sentences):
                raise ValueError(f"document {document.id!r} does not have {size} sentences")
            self._ids.append(document.id)
            if blocking:
                for mask in _conflicts(document.sentences[:size]):
                    packed += mask.to_bytes(row_bytes, "little")
        self._conflicts = None  # [all candidates, max n] bits
        if blocking:
            self._conflicts = np.frombuffer(packed, np.uint8).reshape(sizes.sum(), row_bytes)

    def select(self, scores: np.ndarray) -> Selection:
        """Choose by `scores` [documents, max n]. Those of other sentences are ignored."""
        keys = np.asarray(scores, dtype=np.float64)[:, : self._width]
        if keys.shape != self._is_candidate.shape:
            raise ValueError(f"expected {self._is_candidate.shape} scores, not {np.shape(scores)}")
        if self._decimals is not None:
            keys = keys.round(self._decimals)
        broken = self._is_candidate & ~np.isfinite(keys)
        if broken.any():
            row, sentence = np.argwhere(broken)[0]
            raise RunError(
                f"Sentence {sentence + 1} of document {self._ids[row]!r} has the score "
                f"{keys[row, sentence]}, so no summary can be chosen."
            )
        keys = np.where(self._is_candidate, keys, -np.inf)
        picks = self._walk(keys.copy(), ties_to_later=False)
        chosen = _in_document_order(picks)
        rival = _in_document_order(self._walk(keys, ties_to_later=True))
        return Selection(picks if self._by_score else chosen, (chosen != rival).any(1))

    def _walk(self, keys: np.ndarray, *, ties_to_later: bool) -> np.ndarray:
        """Take each document's best remaining sentence in turn, striking out keys on the way."""
        picks = np.full((len(keys), self._count), -1, dtype=np.int64)
        rows = np.arange(len(keys))
        for place in range(min(self._count, self._width)):
            best = self._width - 1 - keys[:, ::-1].argmax(1) if ties_to_later else keys.argmax(1)
            found = keys[rows, best] > -np.inf
            picks[found, place] = best[found]
            keys[rows, best] = -np.inf
            if self._conflicts is not None and place + 1 < self._count:
                # A document with nothing left may read any row.
                bits = self._conflicts[np.where(found, self._first_row + best, 0)]
                blocked = np.unpackbits(bits, axis=1, count=self._width, bitorder="little")
                keys[blocked.view(bool)] = -np.inf
        return picks


def _in_document_order(picks: np.ndarray) -> np.ndarray:
    return np.sort(picks.view(np.uint64), axis=1).view(np.int64)  # unsigned, -1 sorts last


def _conflicts(sentences: Sequence[str]) -> list[int]:
    """For each sentence, a bit mask of those that share a case-sensitive trigram with it."""
    trigrams = []
    seen: set[_Trigram] = set()
    repeated: set[_Trigram] = set()
    for sentence in sentences:
        words = sentence.split()
        own = set(zip(words, words[1:], words[2:], strict=False))
        trigrams.append(own)
        repeated |= own & seen
        seen |= own
    shared = [own & repeated for own in trigrams]
    holders: defaultdict[_Trigram, int] = defaultdict(int)
    for index, own in enumerate(shared):
        for trigram in own:
            holders[trigram] |= 1 << index
    masks = [0] * len(sentences)
    for index, own in enumerate(shared):
        for trigram in own:
            masks[index] |= holders[trigram]
    return masks


class Windows:
    """Joins the scores of long documents that were read in consecutive windows.

    `counts[d]` is document d's number of windows, and `sizes[w]` window w's of sentences.
    """

    def __init__(self, counts: np.ndarray, sizes: np.ndarray) -> None:
        self._sizes = sizes
        self._owner = owners(counts)  # [windows]
        self.candidates: list[int] = np.bincount(self._owner, sizes).astype(int).tolist()

    def join(self, scores: np.ndarray) -> np.ndarray:
        """[windows, max n] to [documents, max candidates], padded with NaN.

        Each window's scores sum to 1, so they are weighted by its share of the sentences.
        """
        if len(self._sizes) == len(self.candidates):
            return scores
        totals = np.array(self.candidates)
        weighted = scores * (self._sizes / totals[self._owner])[:, None]
        joined = np.full((len(totals), totals.max()), np.nan)
        joined[_leading(totals, joined)] = weighted[_leading(self._sizes, weighted)]
        return joined


def _leading(lengths: np.ndarray, padded: np.ndarray) -> np.ndarray:
    return np.arange(padded.shape[1]) < lengths[:, None]
