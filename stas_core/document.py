"""The unit that every corpus is read into, and a story with its paragraphs and tags."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Document:
    """A text split into sentences, and its reference summaries, each split likewise."""

    id: str
    """Its id in the corpus."""
    sentences: tuple[str, ...]
    """Its sentences, in order."""
    references: tuple[tuple[str, ...], ...] = ()
    """Its summaries. They are empty wherever a method must not see them."""


class Token(NamedTuple):
    text: str
    tag: str  # a Universal Dependencies tag, such as NOUN, PROPN, ADJ, VERB, AUX or PUNCT
    lemma: str  # in lower case


Tagged = tuple[Token, ...]  # one sentence


@dataclass(frozen=True, slots=True)
class Story:
    document: Document
    paragraph_starts: tuple[int, ...]  # the index of each paragraph's first sentence
    tagged: tuple[Tagged, ...]  # one for each of the document's sentences
    tagged_references: tuple[tuple[Tagged, ...], ...] = ()


@dataclass(frozen=True)
class English:
    """How often each lower-case lemma occurs in the language at large."""

    source: str  # in words, for the results
    counts: Mapping[str, int]
    total: int  # the sum of the counts

    def probability(self, lemma: str) -> float:
        """Add-one smoothed, with one more type for all unseen lemmas."""
        return (self.counts.get(lemma, 0) + 1) / (self.total + len(self.counts) + 1)
