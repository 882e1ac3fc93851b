"""A story's words as arrays, and its sentences as sparse TF-IDF vectors (§4.4).

For TF-IDF the story is the corpus, and IDF is 1 / df. What is derived from a story is kept in a
bounded memo, which all scorers and trials share.
"""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import numpy as np
from scipy.sparse import csr_array

from evaluation.ragged import owners
from stas_core.document import English, Story, Tagged
from stas_core.files import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])
Part = Literal["story", "summaries"]
Terms = Literal["words", "lemmas"]
PARTS: tuple[Part, Part] = ("summaries", "story")  # the order of the classes, wherever both appear
NOUNS_AND_ADJECTIVES = ("NOUN", "PROPN", "ADJ")
RIGHT_ANGLE = np.pi / 2

_MOST_SENTENCES = 100_000  # over all stories
_MOST_RESULTS = 48  # for each story

# Hashing a story would cost more than most results, so keys are identities. An entry holds on to
# its story and its arguments, which keeps their identities from being reused.
_stories: OrderedDict[int, tuple[Story, OrderedDict[Any, Any]]] = OrderedDict()
_lock = threading.RLock()


def per_story(function: Function) -> Function:
    """Remember `function(story, *arguments)`. Callers must not change what it returns."""

    @functools.wraps(function)
    def remembered(story: Story, *arguments: Any) -> Any:
        key = (function, *(id(a) if isinstance(a, English) else a for a in arguments))
        with _lock:
            results = _results_of(story)
            if key not in results:
                results[key] = (function(story, *arguments), arguments)
            results.move_to_end(key)
            if len(results) > _MOST_RESULTS:
                results.popitem(last=False)
            return results[key][0]

    return cast(Function, remembered)


def _results_of(story: Story) -> OrderedDict[Any, Any]:
    if id(story) not in _stories:
        held = sum(len(each.tagged) + 1 for each, _ in _stories.values())
        while _stories and held + len(story.tagged) > _MOST_SENTENCES:
            oldest, _ = _stories.popitem(last=False)[1]
            held -= len(oldest.tagged) + 1
        _stories[id(story)] = (story, OrderedDict())
    _stories.move_to_end(id(story))
    return _stories[id(story)][1]


@dataclass(frozen=True)
class Mentions:
    """Words in the order of the text. Each array has an item for each mention."""

    sentences: int
    vocabulary: dict[str, int]  # numbered by first mention
    term: np.ndarray
    sentence: np.ndarray
    place: np.ndarray  # among the sentence's tokens, punctuation included

    def frequencies(self) -> np.ndarray:
        return np.bincount(self.term, minlength=len(self.vocabulary))

    def counts(self) -> np.ndarray:
        return np.bincount(self.sentence, minlength=self.sentences)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each sentence, over its mentions; 0 if it has none."""
        return np.bincount(self.sentence, values, self.sentences) / np.maximum(self.counts(), 1)

    def terms_in(self, other: "Mentions") -> np.ndarray:
        """Each mention's number in another vocabulary, or -1."""
        if other is self:
            return self.term
        numbers = [other.vocabulary.get(term, -1) for term in self.vocabulary]
        return np.array(numbers, dtype=np.intp)[self.term]


def sentences_of(story: Story, part: Part) -> tuple[Tagged, ...]:
    if part == "story":
        return story.tagged
    return tuple(sentence for summary in story.tagged_references for sentence in summary)


def is_word(text: str) -> bool:
    return text.isalnum() or any(map(str.isalnum, text))


@per_story
def mentions(story: Story, part: Part, terms: Terms, tags: tuple[str, ...] | None) -> Mentions:
    """The words that have one of `tags`, or all words."""
    sentences = sentences_of(story, part)
    vocabulary: dict[str, int] = {}
    found = [
        (vocabulary.setdefault(text.lower() if terms == "words" else lemma, len(vocabulary)), i, j)
        for i, sentence in enumerate(sentences)
        for j, (text, tag, lemma) in enumerate(sentence)
        if (tags is None or tag in tags) and is_word(text)
    ]
    term, sentence, place = np.array(found, dtype=np.int32).reshape(-1, 3).T.copy()
    return Mentions(len(sentences), vocabulary, term, sentence, place)


def has_words(story: Story, part: Part = "story") -> np.ndarray:
    return mentions(story, part, "words", None).counts() > 0


def random_draws(story: Story, seed: int, purpose: str) -> np.ndarray:
    """A random number in [0, 1) for each sentence, whatever other stories there are."""
    generator = np.random.default_rng(int(fingerprint([seed, story.document.id, purpose]), 16))
    return generator.random(len(story.tagged))


@per_story
def vectors(story: Story, terms: Terms) -> csr_array:
    """[sentences, vocabulary]"""
    words = mentions(story, "story", terms, None)
    matrix = _counted(words.sentence, words.term, words.sentences, len(words.vocabulary))
    matrix.data /= np.bincount(matrix.indices)[matrix.indices]
    return matrix


@per_story
def directions(story: Story, terms: Terms) -> csr_array:
    return unit_rows(vectors(story, terms))


def squared_norms(matrix: csr_array) -> np.ndarray:
    return np.bincount(row_numbers(matrix), matrix.data**2, matrix.shape[0])


def row_numbers(matrix: csr_array) -> np.ndarray:
    """The row of each stored value."""
    return owners(np.diff(matrix.indptr))


def unit_rows(matrix: csr_array) -> csr_array:
    units = matrix.copy()
    units.data /= np.sqrt(squared_norms(matrix))[row_numbers(matrix)]
    return units


def angles(cosines: np.ndarray) -> np.ndarray:
    return np.arccos(np.minimum(cosines, 1))


def summary_cosines(story: Story, terms: Terms, unseen_words: bool) -> csr_array:
    """[summary sentences, story sentences]. A word the story lacks has df = 1, or no weight."""
    story_words = mentions(story, "story", terms, None)
    words = mentions(story, "summaries", terms, None)
    known = len(story_words.vocabulary)
    numbers = words.terms_in(story_words)
    columns = np.where(numbers < 0, known + words.term, numbers)
    matrix = _counted(words.sentence, columns, words.sentences, known + len(words.vocabulary))
    frequencies = np.bincount(vectors(story, terms).indices, minlength=matrix.shape[1])
    matrix.data /= np.maximum(frequencies, 1)[matrix.indices]
    summaries = unit_rows(matrix if unseen_words else matrix[:, :known])[:, :known]
    return summaries @ directions(story, terms).T


@per_story
def nearest_sentences(story: Story, terms: Terms) -> np.ndarray:
    """For each summary sentence, the story's sentence at the smallest angle."""
    return summary_cosines(story, terms, unseen_words=True).toarray().argmax(axis=1)


def _counted(rows: np.ndarray, columns: np.ndarray, height: int, width: int) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=(height, width))
