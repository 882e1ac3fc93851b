"""ROUGE-1, ROUGE-2 and summary-level ROUGE-L of each document, by one of three backends."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from evaluation import exact as _exact
from evaluation import google as _google
from evaluation import perl as _perl
from evaluation.release import release_folder
from stas_core import UserError
from stas_core.console import progress

METRICS = ("rouge1", "rouge2", "rougeL")
Backend = Literal["exact", "rouge-score", "perl"]
Text = str | Sequence[str]

_EXACT_VERSION = 1  # raise it with any change to a score
_SCORERS = {
    "exact": _exact.score_blocks,
    "rouge-score": _google.score_blocks,
    "perl": _perl.score_blocks,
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
    """All that decides a score besides the texts. Report it with the score."""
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
    {"exact": release_folder, "rouge-score": _google.check, "perl": _perl.check}[backend]()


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
