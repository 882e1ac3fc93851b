"""Which sentences a summary may hold."""

import numpy as np

from stas_core import UserError
from stas_core.document import Story
from summarizers.fiction.constants import Constants
from summarizers.fiction.memo import per_story
from summarizers.fiction.words import has_words, is_word


@per_story
def lengths(story: Story) -> np.ndarray:
    """In whitespace words, as the limit counts them."""
    return np.array([len(sentence.split()) for sentence in story.document.sentences], dtype=int)


def eligible(story: Story, order: np.ndarray, constants: Constants) -> np.ndarray:
    """Those of `order` that have a word and fit on their own, and the first copy of each."""
    worded, size = has_words(story), lengths(story)
    if not worded.any():
        raise UserError(f"story '{story.document.id}' has no sentence with a word. Check its text.")
    if size[worded].min() >= constants.word_limit:
        raise UserError(
            f"story '{story.document.id}' has no sentence under the limit of "
            f"{constants.word_limit} words: the shortest has {size[worded].min()}. Raise "
            "fiction.word_limit."
        )
    order = order[(worded & (size < constants.word_limit))[order]]
    if constants.repeats:
        return order
    return order[np.sort(np.unique(_wordings(story)[order], return_index=True)[1])]


@per_story
def _wordings(story: Story) -> np.ndarray:
    """One number for sentences that differ in nothing but case and punctuation."""
    numbers: dict[tuple[str, ...], int] = {}
    wordings = (tuple(t.text.lower() for t in each if is_word(t.text)) for each in story.tagged)
    return np.array([numbers.setdefault(wording, len(numbers)) for wording in wordings])
