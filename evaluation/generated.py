"""What ROUGE does not say of generated text: how much is new or repeated, and if it is on topic."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from evaluation.scoring import Backend, by_metric, rouge
from stas_core import Document

_WORD = re.compile(r"[^\W_]+")
_ORDERS = (1, 2, 3)


def text_figures(
    summaries: Sequence[Sequence[str]], documents: Sequence[Document], backend: Backend = "exact"
) -> dict[str, Any]:
    """Shares are of all the summaries' n-grams together, in lower case and without punctuation.

    `mismatched` is the ROUGE of each summary against the references of the document half the
    split away. A system that ignores its input scores as much there as against the right ones.

    The beam search's blocking counts a punctuation mark as a word, so repeated trigrams can show
    here even with blocking on.
    """
    words, repeated, totals, novel = 0, 0, np.zeros(3), np.zeros(3)
    for summary, document in zip(summaries, documents, strict=True):
        ours, theirs = _words(summary), _words(document.sentences)
        for n in _ORDERS:
            own, seen = _grams(ours, n), set(_grams(theirs, n))
            totals[n - 1] += len(own)
            novel[n - 1] += sum(gram not in seen for gram in own)
        words, repeated = words + len(ours), repeated + len(own) - len(set(own))
    count, totals = len(documents), np.maximum(totals, 1)
    others = [documents[(row + count // 2) % count].references for row in range(count)]
    return {
        "words": words / count,
        "novel": (novel / totals).tolist(),
        "repeated_trigrams": float(repeated / totals[2]),
        "mismatched": by_metric(rouge(summaries, others, backend).mean(0)) if count > 1 else None,
    }


def _words(sentences: Sequence[str]) -> list[str]:
    return _WORD.findall(" ".join(sentences).lower())


def _grams(words: Sequence[str], n: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[i:] for i in range(n)), strict=False))
