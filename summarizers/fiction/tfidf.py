"""Sentences as sparse TF-IDF vectors (§4.4): the story is the corpus, and IDF is 1 / df."""

import numpy as np
from scipy.sparse import csr_array

from evaluation.ragged import owners
from stas_core.document import Story
from summarizers.fiction.memo import per_story
from summarizers.fiction.words import Terms, mentions

RIGHT_ANGLE = np.pi / 2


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
