"""The best extracts by the references, and how far a system's positions are from theirs."""

from collections.abc import Sequence
from itertools import chain, combinations, pairwise

import numpy as np

from evaluation.scoring import SelectionScorer
from evaluation.stemmer import Vocabulary
from stas_core import Document

POSITIONS = 12


def oracle(
    documents: Sequence[Document], sentences: int | None = None, words_below: int | None = None
) -> list[list[int]]:
    """Each document's greedy picks (Nallapati et al., 2017), in order, within the limits given.

    It adds the sentence that most raises ROUGE-1 + ROUGE-2 F1, until none does. The search leaves
    out bigrams that span two picks.
    """
    vocabulary = Vocabulary()
    return [_picks(document, vocabulary, sentences, words_below) for document in documents]


def best_extracts(
    documents: Sequence[Document], candidates: Sequence[int], pool: int, sizes: range, count: int
) -> list[list[tuple[list[int], float]]]:
    """Each document's `count` best sets of sentences, with their mean ROUGE F1 from 0 to 1.

    The sets are all those of these `sizes` among the `pool` best single sentences, of its first
    `candidates[d]` (Narayan et al., 2018). A document with too few has them all as its one set.
    """
    scorer, limits = SelectionScorer(documents, candidates), np.array(candidates)[:, None]

    def rewards(picks: np.ndarray) -> np.ndarray:
        is_whole = (picks < limits).all(1)
        scores = scorer.score(np.where(picks < limits, picks, -1)).mean(1) / 100
        return np.where(is_whole | (limits[:, 0] < sizes[0]), scores, -1)

    places = range(max(limits.max(), sizes[0]))
    alone = np.column_stack([rewards(np.full_like(limits, i)) for i in places])
    best = np.sort(np.argsort(-alone, kind="stable")[:, :pool])
    sets = [list(each) for size in sizes for each in combinations(range(best.shape[1]), size)]
    values = np.column_stack([rewards(best[:, each]) for each in sets])
    ranks = np.argsort(-values, kind="stable")[:, :count].tolist()
    return [
        [
            ([i for i in picks[sets[k]].tolist() if i < limit], own[k].item())
            for k in order[: count if limit >= sizes[0] else 1]
            if own[k] >= 0
        ]
        for picks, own, order, limit in zip(best, values, ranks, candidates, strict=True)
    ]


def position_counts(picks: Sequence[Sequence[int]]) -> np.ndarray:
    """[documents, POSITIONS]: 1 where a sentence was picked. Later picks are left out."""
    counts = np.zeros((len(picks), POSITIONS))
    for row, own in enumerate(picks):
        counts[row, [i for i in own if i < POSITIONS]] = 1
    return counts


def shares(counts: np.ndarray) -> np.ndarray:
    """Along the last axis. With no picks at all, every share is 0."""
    totals = counts.sum(-1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def kl_divergence(counts: np.ndarray, oracle_counts: np.ndarray) -> np.ndarray:
    """KL(system ‖ oracle) in nats, from the numbers of picks along the last axis.

    A position that the system never picks adds nothing, as 0 · log 0 = 0. One that the oracle never
    picks counts as half a pick, which keeps the result finite on a few documents.
    """
    p, q = shares(counts), shares(np.maximum(oracle_counts, 0.5))
    return (p * np.log(np.where(p > 0, p, 1) / q)).sum(-1)


class _Overlap:
    """One order of n-grams, counted over those that some reference has."""

    def __init__(self, sentences: Sequence[list], references: Sequence[list]) -> None:
        columns = {gram: i for i, gram in enumerate(dict.fromkeys(chain(*references)))}

        def counts(grams: list) -> np.ndarray:
            known = np.array([columns[gram] for gram in grams if gram in columns], np.int64)
            return np.bincount(known, minlength=len(columns)).astype(np.int32)

        self._own = np.stack([counts(grams) for grams in sentences])  # [n, columns]
        self._wanted = np.stack([counts(grams) for grams in references])  # [references, columns]
        self._lengths = np.array([len(grams) for grams in sentences])
        self._held, self._length = np.zeros(len(columns), np.int32), 0

    def f1_with_each(self) -> np.ndarray:
        held = self._held + self._own
        matches = sum(np.minimum(held, wanted).sum(1) for wanted in self._wanted)
        sizes = len(self._wanted) * (self._length + self._lengths) + self._wanted.sum()
        return 2 * matches / np.maximum(sizes, 1)

    def add(self, sentence: int) -> None:
        self._held += self._own[sentence]
        self._length += self._lengths[sentence]


def _picks(
    document: Document, vocabulary: Vocabulary, most: int | None, words_below: int | None
) -> list[int]:
    if not document.sentences:
        return []
    sentences = _stems(document.sentences, vocabulary)
    references = [list(chain(*_stems(text, vocabulary))) for text in document.references]
    bigrams = ([list(pairwise(text)) for text in texts] for texts in (sentences, references))
    overlaps = [_Overlap(sentences, references), _Overlap(*bigrams)]
    words = np.array([len(sentence.split()) for sentence in document.sentences])
    picks: list[int] = []
    best = 0.0
    while len(picks) != most:
        values = overlaps[0].f1_with_each() + overlaps[1].f1_with_each()
        values[picks] = 0
        if words_below is not None:
            values[words[picks].sum() + words >= words_below] = 0
        pick = int(values.argmax())
        if values[pick] <= best:
            break
        picks.append(pick)
        best = values[pick]
        for overlap in overlaps:
            overlap.add(pick)
    return sorted(picks)


def _stems(sentences: Sequence[str], vocabulary: Vocabulary) -> list[list[int]]:
    rows = vocabulary.encode(sentences)
    values = rows.values.tolist()
    return [values[a : a + n] for a, n in zip(rows.starts, rows.lengths, strict=True)]
