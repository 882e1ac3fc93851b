"""ROUGE-1, ROUGE-2 and summary-level ROUGE-L of each document: of texts, or of selections."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from evaluation.cross_checks import check_google, check_perl, google_blocks, perl_blocks
from evaluation.overlap import Corpus, Summaries, exact_blocks
from evaluation.ragged import Ragged, starts_of
from evaluation.stemmer import Vocabulary, release_folder
from stas_core import Document, UserError
from stas_core.console import progress

METRICS = ("rouge1", "rouge2", "rougeL")
Backend = Literal["exact", "rouge-score", "perl"]
Text = str | Sequence[str]

_EXACT_VERSION = 1  # raise it with any change to a score
_SCORERS = {
    "exact": exact_blocks,
    "rouge-score": google_blocks,
    "perl": perl_blocks,
}


def rouge(
    candidates: Sequence[Text], references: Sequence[Sequence[Text]], backend: Backend = "exact"
) -> np.ndarray:
    """F1 × 100 of ROUGE-1, ROUGE-2 and ROUGE-L, with shape [documents, 3].

    A text is a sequence of sentences, or a string with one sentence a line. `references[d]`
    holds one or more texts to compare with `candidates[d]`.

    >>> rouge(["The children went home."], [["A child goes home."]]).round(1)
    array([[75. , 66.7, 75. ]])
    """
    check_backend(backend)
    if isinstance(candidates, str) or isinstance(references, str):
        raise UserError(
            "rouge() takes an item for each document: rouge([candidate], [[reference]])"
        )
    if len(candidates) != len(references):
        raise UserError(
            f"there are {len(candidates)} candidates and references for {len(references)} "
            "documents. Give each candidate one list of references."
        )
    split_candidates = [_sentences_of(text) for text in candidates]
    split_references = [_split_references(texts, index) for index, texts in enumerate(references)]
    scores = [np.empty((0, len(METRICS)))]
    with progress(None, "ROUGE", total=len(candidates), unit="doc", leave=False) as bar:
        for block in _SCORERS[backend](split_candidates, split_references):
            scores.append(block)
            bar.update(len(block))
    return np.concatenate(scores)


def signature(backend: Backend = "exact") -> str:
    """Name all that decides a score besides the texts. Report it with the score."""
    _check_name(backend)
    if backend == "rouge-score":
        release, stemmer, pooling = version("rouge-score"), "nltk-porter", "best"
    else:
        release = f"1.5.5-{_EXACT_VERSION}" if backend == "exact" else "1.5.5"
        stemmer, pooling = "wordnet+porter", "pooled"
    return f"backend:{backend}|version:{release}|stem:{stemmer}|refs:{pooling}|lcs:summary|f:1"


def by_metric(values: ArrayLike) -> dict[str, Any]:
    """Three scores, or three intervals, as JSON values under their metrics' names."""
    return dict(zip(METRICS, np.asarray(values).tolist(), strict=True))


def check_backend(backend: Backend) -> None:
    """Raise UserError, with the remedy, if `backend` cannot run here."""
    _check_name(backend)
    {"exact": release_folder, "rouge-score": check_google, "perl": check_perl}[backend]()


class SelectionScorer:
    """Equals `rouge` on the picked sentences, without reading any text twice, as a sweep needs.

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


def _sentences_of(text: Text) -> Sequence[str]:
    return text.split("\n") if isinstance(text, str) else text


def _split_references(texts: Sequence[Text], index: int) -> list[Sequence[str]]:
    if isinstance(texts, str):  # one reference, and not one for each of its characters
        return [_sentences_of(texts)]
    if len(texts) == 0:
        raise UserError(f"references[{index}] is empty. Give each document at least one reference.")
    return [_sentences_of(text) for text in texts]


def _check_name(backend: str) -> None:
    if backend not in get_args(Backend):
        raise UserError(f"rouge={backend} is not valid. Give {' or '.join(get_args(Backend))}.")
