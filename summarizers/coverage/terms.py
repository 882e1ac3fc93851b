"""Texts as arrays of terms (stems, and pairs of neighbouring stems), and terms' statistics."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from evaluation.ragged import find, owners, pair_keys, places_within
from evaluation.stemmer import stem
from stas_core import Document

WORD = re.compile(r"[^\W_]+")
FORMAT = 1  # of the files of statistics and of constants
_UNSEEN = (0, 0, 0.0, 0.0)


@lru_cache(maxsize=200_000)
def stem_of(word: str) -> str:
    """ROUGE's stem. A word that ROUGE cannot read is its own."""
    word = word.lower()
    return stem(word) if word.isascii() else word


class Terms:
    """Any number of texts at once. Sentences and terms are numbered through all of them.

    A term belongs to one text. The single stems come first, and then the pairs. A mention is one
    occurrence of a term. No pair spans two sentences.
    """

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        self.sentences = [sentence for text in texts for sentence in text]
        self.sizes = np.array([len(text) for text in texts], int)  # [texts]
        self.text_of_sentence = owners(self.sizes)
        self.position = places_within(self.sizes)  # [sentences], in its text
        self.words = np.array([len(sentence.split()) for sentence in self.sentences], int)

        spellings: dict[str, int] = {}
        tokens, lengths = [], []
        for own in map(WORD.findall, self.sentences):
            tokens += [spellings.setdefault(word, len(spellings)) for word in own]
            lengths.append(len(own))
        stems: dict[str, int] = {}
        stem_ids = np.array([stems.setdefault(stem_of(w), len(stems)) for w in spellings], int)
        self.spellings, self.stems = list(spellings), list(stems)
        self.spelling = np.array(tokens, int)  # [tokens]
        self.lengths = np.array(lengths, int)  # [sentences], in tokens

        sentence = owners(self.lengths)  # [tokens]
        width = max(len(stems), 1)
        keys = self.text_of_sentence[sentence] * width + stem_ids[self.spelling]
        singles, single = np.unique(keys, return_inverse=True)
        self.singles = len(singles)
        self.stem = singles % width  # [singles], an index into `stems`

        self.pair_start = left = np.flatnonzero(sentence[:-1] == sentence[1:])  # in tokens
        pairs, pair = np.unique(single[left] * self.singles + single[left + 1], return_inverse=True)
        self.left, self.right = np.divmod(pairs, max(self.singles, 1))  # [pairs], single terms

        self.text = np.concatenate([singles // width, singles[self.left] // width])  # [terms]
        self.term = np.concatenate([single, pair + self.singles])  # [mentions], tokens first
        self.sentence = np.concatenate([sentence, sentence[left]])  # [mentions]

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def counts(self) -> np.ndarray:
        """[terms]: the mentions of each."""
        return np.bincount(self.term, minlength=len(self))

    def total(self, of_mentions: np.ndarray) -> np.ndarray:
        """[terms]: the sum over each one's mentions."""
        return np.bincount(self.term, of_mentions, len(self))

    def over_tokens(self, of_tokens: np.ndarray) -> np.ndarray:
        """[singles]: the sum over each one's tokens."""
        return np.bincount(self.term[: len(self.spelling)], of_tokens, self.singles)

    def over_sentences(self, of_singles: np.ndarray) -> np.ndarray:
        """[sentences]: the sum over each one's tokens."""
        tokens = slice(len(self.spelling))
        return np.bincount(self.sentence[tokens], of_singles[self.term[tokens]], len(self.lengths))

    def mean_over_sentences(self, of_terms: np.ndarray, *, pairs: bool = False) -> np.ndarray:
        """[sentences]: the mean over each one's stems, or over its pairs."""
        part = slice(len(self.spelling), None) if pairs else slice(len(self.spelling))
        sums = np.bincount(self.sentence[part], of_terms[self.term[part]], len(self.lengths))
        return sums / (self.lengths - pairs).clip(1)

    def in_summaries(self, documents: Sequence[Document]) -> np.ndarray:
        """[terms]: the mean count in the summaries of its text, which these documents hold."""
        theirs = Terms([[each for text in d.references for each in text] for d in documents])
        known = {stem: i for i, stem in enumerate(self.stems)}
        stem = np.array([known.get(each, -1) for each in theirs.stems], int)[theirs.stem]
        keys = np.where(stem < 0, -1, pair_keys(theirs.text[: theirs.singles], stem))
        single = find(pair_keys(self.text[: self.singles], self.stem), keys)
        left, right = single[theirs.left], single[theirs.right]
        pair = find(pair_keys(self.left, self.right), pair_keys(left, right))
        term = np.concatenate([single, np.where(pair < 0, -1, pair + self.singles)])
        found = np.bincount(term[term >= 0], theirs.counts[term >= 0], len(self))
        return found / np.array([len(document.references) for document in documents])[self.text]

    def shares(self, values: np.ndarray, first: int = 0) -> np.ndarray:
        """The values of the terms from `first` on, divided by their sum in each text."""
        text = self.text[first : first + len(values)]
        return values / np.bincount(text, values)[text]

    def is_repeat_or_wordless(self) -> np.ndarray:
        """[sentences]. A repeat has the same stems as an earlier sentence of its text."""
        seen, found = {b""}, []
        for tokens in np.split(self.term[: len(self.spelling)], self.lengths.cumsum())[:-1]:
            found.append(tokens.tobytes() in seen)
            seen.add(tokens.tobytes())
        return np.array(found, bool)


@dataclass(frozen=True)
class Statistics:
    """What training stories and their summaries say of each term.

    `table` maps a key to: the stories that have it, its mentions in them, its mentions in their
    summaries (the mean of each story's), and how many a model blind to the key expected there.
    """

    stories: int
    table: dict[str, Sequence[float]]
    model: dict[str, Any]  # the fiction model's weights

    def of(self, keys: Sequence[str]) -> np.ndarray:
        """[keys, 4]"""
        return np.array([self.table.get(key, _UNSEEN) for key in keys], float).reshape(-1, 4)

    def as_lines(self, **credit: str) -> str:
        """JSON Lines: a header, and then a line for each key."""
        header = {"format": FORMAT, **credit, "stories": self.stories, "model": self.model}
        rows = ([key, *self.table[key]] for key in sorted(self.table))
        return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in [header, *rows])

    @classmethod
    def from_lines(cls, text: str) -> "Statistics":
        header, *rows = json.loads(f"[{','.join(text.splitlines())}]")
        if header["format"] != FORMAT:
            raise ValueError(f"term statistics of format {header['format']}, not {FORMAT}")
        return cls(header["stories"], {row[0]: row[1:] for row in rows}, header["model"])
