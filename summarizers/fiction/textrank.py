"""§4.1: a sentence scores the summed PageRank of the keywords that it holds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from stas_core.document import English, Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.words import (
    NOUNS_AND_ADJECTIVES,
    Mentions,
    Part,
    Terms,
    mentions,
    per_story,
)
from summarizers.graphs import pagerank


class Phrase(NamedTuple):
    """Two keywords that share an edge."""

    words: tuple[str, str]
    rank: float  # the sum of theirs
    occurrences: int  # how often they stand side by side; the window also links words that do not


@dataclass(frozen=True)
class KeywordGraph:
    ranks: dict[str, float]  # every node, best first
    edges: list[tuple[str, str]]
    keywords: list[str]  # best first
    phrases: list[Phrase]  # the most frequent first


def keyword_graph(story: Story, constants: Constants) -> KeywordGraph:
    text = mentions(story, "story", constants.terms, NOUNS_AND_ADJECTIVES)
    words, ranks = list(text.vocabulary), _ranks_under(story, constants)
    order = _best_first(ranks)
    top = order[: constants.keywords]
    graph = _graph(story, constants.terms, constants.window)
    follows = _follows_the_last(text)
    phrases = [
        Phrase(
            (words[a], words[b]),
            float(ranks[a] + ranks[b]),
            int(np.sum(follows & (text.term[:-1] == a) & (text.term[1:] == b))),
        )
        for a, b in _joined(graph, top)
    ]
    return KeywordGraph(
        ranks={words[i]: float(ranks[i]) for i in order},
        edges=[(words[a], words[b]) for a, b in zip(*graph.nonzero(), strict=True)],
        keywords=[words[i] for i in top],
        phrases=sorted(phrases, key=lambda phrase: (-phrase.occurrences, -phrase.rank)),
    )


def score(
    model: None, story: Story, english: English, constants: Constants, part: Part = "story"
) -> np.ndarray:
    """Each keyword counts once. A phrase is worth the sum of its words."""
    text = mentions(story, part, constants.terms, NOUNS_AND_ADJECTIVES)
    nodes = text.terms_in(mentions(story, "story", constants.terms, NOUNS_AND_ADJECTIVES))
    ranks = _ranks_under(story, constants)
    top = _best_first(ranks)[: constants.keywords]
    counted = np.isin(nodes, top)
    if not constants.lone_keywords:
        pairs = _joined(_graph(story, constants.terms, constants.window), top)
        codes = nodes[:-1].astype(np.int64) * len(ranks) + nodes[1:]
        starts = _follows_the_last(text) & counted[:-1] & counted[1:]
        starts &= np.isin(codes, pairs[:, 0] * len(ranks) + pairs[:, 1])
        counted &= ~np.isin(nodes, pairs) | np.r_[starts, False] | np.r_[False, starts]
    held = np.unique(text.sentence[counted].astype(np.int64) * len(ranks) + nodes[counted])
    sentence, node = np.divmod(held, max(len(ranks), 1))
    return np.bincount(sentence, ranks[node], text.sentences).astype(float)


@per_story
def _graph(story: Story, terms: Terms, window: int) -> csr_array:
    text = mentions(story, "story", terms, NOUNS_AND_ADJECTIVES)
    sources = np.concatenate([text.term[:-step] for step in range(1, window + 1)])
    targets = np.concatenate([text.term[step:] for step in range(1, window + 1)])
    size = len(text.vocabulary)
    return csr_array((np.ones(len(sources), dtype=bool), (sources, targets)), shape=(size, size))


@per_story
def _ranks(story: Story, terms: Terms, window: int, damping: float) -> np.ndarray:
    return pagerank(_graph(story, terms, window).astype(float), damping)


def _ranks_under(story: Story, constants: Constants) -> np.ndarray:
    return _ranks(story, constants.terms, constants.window, constants.damping)


def _best_first(ranks: np.ndarray) -> np.ndarray:
    return np.argsort(-ranks.round(12), kind="stable")  # rounding error must not break a tie


def _joined(graph: csr_array, top: np.ndarray) -> np.ndarray:
    """[phrases, 2]: the edges between different keywords."""
    pairs = top[np.column_stack(graph[top][:, top].nonzero())]
    return pairs[pairs[:, 0] != pairs[:, 1]]


def _follows_the_last(text: Mentions) -> np.ndarray:
    """[mentions - 1]: whether the next mention is the very next token."""
    return (np.diff(text.sentence) == 0) & (np.diff(text.place) == 1)
