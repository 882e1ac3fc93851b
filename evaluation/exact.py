"""`rouge=exact`: the scores of ROUGE-1.5.5.pl, with no Perl."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from evaluation.overlap import Corpus, Sentences, Summaries
from evaluation.ragged import blocks
from evaluation.tokens import Vocabulary

_CHARACTERS_AT_ONCE = 1 << 19


def score_blocks(
    candidates: Sequence[Sentences], references: Sequence[Sequence[Sentences]]
) -> Iterator[np.ndarray]:
    """ROUGE-1, 2 and L of the documents, a block at a time."""
    vocabulary = Vocabulary()
    sizes = [
        sum(map(len, chain(candidate, *texts)))
        for candidate, texts in zip(candidates, references, strict=True)
    ]
    for block in blocks(np.array(sizes, np.int64), _CHARACTERS_AT_ONCE):
        corpus = Corpus(candidates[block], references[block], vocabulary)
        sentences = np.arange(corpus.sentence_counts.sum())
        summaries = Summaries(corpus, sentences, corpus.sentence_counts)
        positions = (positions for _, positions in corpus.subsequences(sentences))
        yield np.column_stack(
            [summaries.rouge1(), summaries.rouge2(), summaries.rouge_l(positions)]
        )
