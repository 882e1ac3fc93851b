"""A story's words as arrays."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stas_core.document import Story, Tagged
from stas_core.files import fingerprint
from summarizers.fiction.memo import per_story

Part = Literal["story", "summaries"]
Terms = Literal["words", "lemmas"]
PARTS: tuple[Part, Part] = ("summaries", "story")  # the order of the classes, wherever both appear
NOUNS_AND_ADJECTIVES = ("NOUN", "PROPN", "ADJ")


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


def lots(story: Story, seed: int, purpose: str) -> np.ndarray:
    """A random number in [0, 1) for each sentence, whatever other stories there are."""
    generator = np.random.default_rng(int(fingerprint([seed, story.document.id, purpose]), 16))
    return generator.random(len(story.tagged))
