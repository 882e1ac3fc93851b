"""`rouge=rouge-score`: Google's package, with its own stemmer, as a cross-check."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec

import numpy as np

from evaluation.tokens import as_lines
from stas_core import UserError

_METRICS = ["rouge1", "rouge2", "rougeLsum"]


def check() -> None:
    if find_spec("rouge_score") is None:
        raise UserError(
            "rouge=rouge-score needs the rouge-score package. "
            "Run pip install rouge-score==0.1.2, or use rouge=exact."
        )


def score_blocks(
    candidates: Sequence[Sequence[str]], references: Sequence[Sequence[Sequence[str]]]
) -> Iterator[np.ndarray]:
    """ROUGE-1, 2 and Lsum of each document, each against the reference that suits it best."""
    from rouge_score.rouge_scorer import RougeScorer  # loads NLTK, which is slow

    scorer = RougeScorer(_METRICS, use_stemmer=True)
    for candidate, texts in zip(candidates, references, strict=True):
        scores = scorer.score_multi(list(map(as_lines, texts)), as_lines(candidate))
        yield np.array([[100.0 * scores[metric].fmeasure for metric in _METRICS]])
