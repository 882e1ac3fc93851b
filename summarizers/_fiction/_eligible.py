"""Which sentences a summary may hold."""

import numpy as np

from stas_core import UserError
from stas_core._story import Story
from summarizers._fiction._memo import per_story
from summarizers._fiction._words import has_words, is_word
from summarizers._fiction.constants import Constants


@per_story
def lengths(story: Story) -> np.ndarray:
    """In whitespace words, as the limit counts them."""
    return np.array([len(sentence.split()) for sentence in story.document.sentences], dtype=int)


def eligible(story: Story, order: np.ndarray, constants: Constants, kind: str) -> np.ndarray:
    """Those of `order` that have a word and fit on their own, and the first copy of each."""
    order = order[has_words(story)[order]]
    if not len(order):
        raise UserError(f"story '{story.document.id}' has no {kind} with a word. Check its text.")
    size = lengths(story)[order]
    if size.min() >= constants.word_limit:
        raise UserError(
            f"story '{story.document.id}' has no {kind} under the limit of {constants.word_limit} "
            f"words: the shortest has {size.min()}. Raise fiction.word_limit."
        )
    order = order[size < constants.word_limit]
    if constants.repeats:
        return order
    return order[np.sort(np.unique(_wordings(story)[order], return_index=True)[1])]


@per_story
def _wordings(story: Story) -> np.ndarray:
    """One number for sentences that differ in nothing but case and punctuation."""
    numbers: dict[tuple[str, ...], int] = {}
    wordings = (tuple(t.text.lower() for t in each if is_word(t.text)) for each in story.tagged)
    return np.array([numbers.setdefault(wording, len(numbers)) for wording in wordings])
