"""ROUGE-1.5.5's counts for many documents at once, in NumPy.

Only words of a document's references can score. Each of them gets a number that no other document
uses, and all other words get -1. One `bincount` then counts the words of every document.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from evaluation.lcs import MACHINE_BITS, SubsequenceFinder
from evaluation.ragged import Ragged, blocks, find, owners, pair_keys, ranges, row_sums, starts_of
from evaluation.stemmer import Vocabulary

Sentences = Sequence[str]

_LCS_BUDGET = 1 << 20  # machine words of table in one block
_CHARACTERS_AT_ONCE = 1 << 19


def exact_blocks(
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


class Corpus:
    """Documents' sentences, numbered from 0 across all documents, and their references."""

    def __init__(
        self,
        sentences: Sequence[Sentences],
        references: Sequence[Sequence[Sentences]],
        vocabulary: Vocabulary,
    ) -> None:
        self.sentence_counts = _lengths(sentences)  # [documents]
        self.reference_counts = _lengths(references)  # [documents]
        self._document_of_sentence = owners(self.sentence_counts)

        texts = list(chain.from_iterable(references))
        stems = vocabulary.encode(list(chain.from_iterable(texts)))
        self._reference_sentence_counts = row_sums(_lengths(texts), self.reference_counts)
        self._reference_of_word = owners(row_sums(stems.lengths, _lengths(texts)))
        self._document_of_reference = owners(self.reference_counts)
        keys = pair_keys(self._document_of_reference[self._reference_of_word], stems.values)
        self.unigrams = self._ngrams(keys, self._reference_of_word)
        self._reference_sentences = Ragged.packed(self.unigrams.ids, stems.lengths)

        stems = vocabulary.encode(list(chain.from_iterable(sentences)))
        keys = pair_keys(np.repeat(self._document_of_sentence, stems.lengths), stems.values)
        self.sentences = Ragged.packed(find(self.unigrams.keys, keys), stems.lengths)

    @cached_property
    def bigrams(self) -> "_ReferenceNgrams":
        words, reference = self.unigrams.ids, self._reference_of_word
        inside = reference[:-1] == reference[1:]
        return self._ngrams(pair_keys(words[:-1], words[1:])[inside], reference[1:][inside])

    def subsequences(self, sentences: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Match each sentence with every sentence of its references, a block at a time.

        For each reference word on a longest common subsequence, yields the sentence that
        matched it, and its position among all reference words.
        """
        counts = self._reference_sentence_counts
        documents = self._document_of_sentence[sentences]
        widths = row_sums(self._reference_sentences.lengths // MACHINE_BITS + 1, counts)
        costs = (self.sentences.lengths[sentences] + 1) * widths[documents]
        for block in blocks(costs, _LCS_BUDGET):
            rows = ranges(starts_of(counts)[documents[block]], counts[documents[block]])
            paired = np.repeat(sentences[block], counts[documents[block]])
            pairs, positions = self._finder.positions(rows, self.sentences.subset(paired))
            yield paired[pairs], positions

    @cached_property
    def _finder(self) -> SubsequenceFinder:
        return SubsequenceFinder(self._reference_sentences)

    def _ngrams(self, keys: np.ndarray, references: np.ndarray) -> "_ReferenceNgrams":
        documents = self._document_of_reference[references]
        return _ReferenceNgrams(keys, references, documents, len(self.reference_counts))


class Summaries:
    """One summary of each document: `counts[d]` of `sentences` are document d's, in order."""

    def __init__(self, corpus: Corpus, sentences: np.ndarray, counts: np.ndarray) -> None:
        self._corpus = corpus
        self._words = corpus.sentences.joined(sentences)
        self._lengths = row_sums(corpus.sentences.lengths[sentences], counts)  # [documents]

    def rouge1(self) -> np.ndarray:
        return self._f1(self._corpus.unigrams, self._unigram_hits, self._lengths)

    def rouge2(self) -> np.ndarray:
        bigrams, words = self._corpus.bigrams, self._words
        # A pair that spans two documents is in no reference, as documents share no numbers.
        known = words >= 0
        firsts = np.flatnonzero(known[:-1] & known[1:])
        ids = find(bigrams.keys, pair_keys(words[firsts], words[firsts + 1]))
        return self._f1(bigrams, bigrams.hits(ids), np.maximum(self._lengths - 1, 0))

    def rouge_l(self, subsequence_positions: Iterable[np.ndarray]) -> np.ndarray:
        """Summary-level ROUGE-L: the union of the subsequences, each word used at most once."""
        unigrams = self._corpus.unigrams
        in_union = np.zeros(len(unigrams.ids), bool)
        for positions in subsequence_positions:
            in_union[positions] = True
        hits = np.minimum(unigrams.tally(in_union), self._unigram_hits)
        return self._f1(unigrams, hits, self._lengths)

    @cached_property
    def _unigram_hits(self) -> np.ndarray:
        return self._corpus.unigrams.hits(self._words)

    def _f1(self, ngrams: "_ReferenceNgrams", hits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        # The script's "-f A" pools the counts of all references before it divides.
        total = ngrams.totals + lengths * self._corpus.reference_counts
        return 200 * row_sums(hits, ngrams.entry_counts) / np.maximum(total, 1)


class _ReferenceNgrams:
    """The references' n-grams, with an entry for each distinct n-gram of each reference."""

    def __init__(
        self, keys: np.ndarray, references: np.ndarray, documents: np.ndarray, document_count: int
    ) -> None:
        """The three arrays have an item for each occurrence of an n-gram."""
        self.keys, self.ids = np.unique(keys, return_inverse=True)
        _, self._entry_of, self._occurrences = np.unique(
            pair_keys(references, self.ids), return_inverse=True, return_counts=True
        )
        example = np.empty_like(self._occurrences)  # one occurrence of each entry
        example[self._entry_of] = np.arange(len(keys))
        self._id_of_entry = self.ids[example]
        self.entry_counts = np.bincount(documents[example], minlength=document_count)
        self.totals = np.bincount(documents, minlength=document_count)

    def hits(self, ids: np.ndarray) -> np.ndarray:
        """How often each entry is among `ids`, up to how often its reference has it."""
        counts = np.bincount(ids + 1, minlength=len(self.keys) + 1)[1:]
        return np.minimum(counts.take(self._id_of_entry), self._occurrences)

    def tally(self, chosen: np.ndarray) -> np.ndarray:
        """How many of each entry's occurrences are chosen."""
        return np.bincount(self._entry_of.compress(chosen), minlength=len(self._occurrences))


def _lengths(items: Sequence[Sequence[object]]) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64, len(items))
