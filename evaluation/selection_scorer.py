"""Exact ROUGE of many selections from the same documents, as a sweep needs it."""

from collections.abc import Sequence

import numpy as np

from evaluation.overlap import Corpus, Summaries
from evaluation.ragged import Ragged, starts_of
from evaluation.scoring import METRICS
from evaluation.tokens import Vocabulary
from stas_core import Document, UserError


class SelectionScorer:
    """Equals `rouge` on the picked sentences, without reading any text twice.

    `candidates[d]` is how many leading sentences of document d can be picked; by default, all.
    """

    def __init__(
        self, documents: Sequence[Document], candidates: Sequence[int] | None = None
    ) -> None:
        limits = [None] * len(documents) if candidates is None else candidates
        sentences, references = [], []
        for document, limit in zip(documents, limits, strict=True):
            if not document.references:
                raise UserError(
                    f"document {document.id} has no reference summary, so it cannot be scored. "
                    "Give it one, or leave it out."
                )
            if limit is not None and limit < 0:
                raise ValueError(f"document {document.id} cannot have {limit} candidates")
            sentences.append(document.sentences[:limit])
            references.append(document.references)
        self._corpus = Corpus(sentences, references, Vocabulary())

        # The reference words that each sentence matches for ROUGE-L, found when first needed.
        total = self._corpus.sentence_counts.sum()
        self._is_matched = np.zeros(total, bool)
        self._matches = Ragged.packed(np.empty(0, np.int64), np.zeros(total, np.int64))

    def score(self, picks: np.ndarray, metrics: Sequence[str] = METRICS) -> np.ndarray:
        """F1 × 100 with shape [documents, len(metrics)].

        `picks` is [documents, k]: sentence indices in output order, padded with -1.
        """
        if isinstance(metrics, str) or not metrics or not set(metrics) <= set(METRICS):
            raise ValueError(f"metrics must be a sequence drawn from {METRICS}, not {metrics!r}")
        picks = self._checked(picks)
        is_picked = picks >= 0
        sentences = (starts_of(self._corpus.sentence_counts)[:, None] + picks)[is_picked]
        summaries = Summaries(self._corpus, sentences, is_picked.sum(axis=1))
        scorers = {
            "rouge1": summaries.rouge1,
            "rouge2": summaries.rouge2,
            "rougeL": lambda: summaries.rouge_l([self._matched_positions(sentences)]),
        }
        return np.column_stack([scorers[metric]() for metric in metrics])

    def _checked(self, picks: np.ndarray) -> np.ndarray:
        picks, counts = np.asarray(picks), self._corpus.sentence_counts
        if picks.ndim != 2 or len(picks) != len(counts) or picks.dtype.kind not in "iu":
            raise ValueError(
                f"picks must be integers of shape [{len(counts)}, k], "
                f"not {picks.dtype} of shape {picks.shape}"
            )
        is_outside = (picks < -1) | (picks >= counts[:, None])
        if is_outside.any():
            row, column = np.argwhere(is_outside)[0]
            raise ValueError(
                f"picks[{row}] holds {picks[row, column]}, of only {counts[row]} candidates"
            )
        return picks.astype(np.int64, copy=False)

    def _matched_positions(self, sentences: np.ndarray) -> np.ndarray:
        new = np.unique(sentences[~self._is_matched[sentences]])
        for matched_by, positions in self._corpus.subsequences(new):
            rows, lengths = np.unique(matched_by, return_counts=True)
            known = self._matches
            known.starts[rows] = len(known.values) + starts_of(lengths)
            known.lengths[rows] = lengths
            values = np.concatenate([known.values, positions[np.argsort(matched_by)]])
            self._matches = Ragged(values, known.starts, known.lengths)
        self._is_matched[new] = True
        return self._matches.joined(sentences)
