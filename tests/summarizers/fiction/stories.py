"""Small stories for tests. A word's tag comes from a list, and its lemma drops a final s."""

import re

import numpy as np

from stas_core import Document
from stas_core.document import English, Story, Token

WORDS = {
    "NOUN": "ship ships sea storm rope cook gull mast night harbour lamp knife letter",
    "PROPN": "Ann Bo Cyd",
    "ADJ": "old red cold wild",
    "VERB": "see sees say kill sail find sleep hide",
    "AUX": "is",
    "PRON": "she they",
    "NUM": "two",
    "DET": "the a",
}
TAGS = {word: tag for tag, words in WORDS.items() for word in words.split()}
_COUNTS = {"the": 80_000, "say": 900, "see": 500, "sleep": 50, "sail": 20, "ship": 99, "sea": 9}
ENGLISH = English("a test's", _COUNTS, sum(_COUNTS.values()))


def tagged(sentence):
    return tuple(
        Token(text, TAGS.get(text, "X" if text.isalnum() else "PUNCT"), lemma(text))
        for text in re.findall(r"\w+|\S", sentence)
    )


def lemma(text):
    return text.lower().removesuffix("s")


def story(sentences, *summaries, id="story", paragraphs=(0,)):
    document = Document(id, tuple(sentences), tuple(map(tuple, summaries)))
    references = tuple(tuple(map(tagged, summary)) for summary in summaries)
    return Story(document, paragraphs, tuple(map(tagged, sentences)), references)


def random_story(seed, size=30):
    generator = np.random.default_rng(seed)

    def draw(count, shortest, words, ends):
        return [
            " ".join(generator.choice(words, generator.integers(shortest, 10)))
            + generator.choice(ends)
            for _ in range(count)
        ]

    sentences = draw(size, 1, list(TAGS), [".", ".", "?", "!", '."'])
    summary = draw(6, 5, [*TAGS, "kill", "kill", "Ann", "plot"], ["."])
    return story(sentences, summary[:3], [*summary[3:], sentences[0]], id=f"story {seed}")


TRAINING = [random_story(seed) for seed in range(100, 103)]
