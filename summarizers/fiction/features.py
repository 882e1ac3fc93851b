"""The simple features of a sentence: yes or no (§4.6.2), and counts (§4.7.2)."""

import re

import numpy as np

from stas_core.document import English, Story, Tagged
from summarizers.fiction.constants import Constants
from summarizers.fiction.words import Part, is_word, mentions, per_story, sentences_of

# The first five are those of the table in §4.6.4, in its order.
BINARY = {
    "no_noun": "Has no noun",
    "rare_verb": "Has a rare verb",
    "proper_noun": "Has a proper noun",
    "over_2_verbs": "Has more than 2 verbs",
    "question": "Has a question mark",
    "exclamation": "Has an exclamation mark",
    "quotation": "Has a quotation mark",
    "verb": "Has a verb",
    "adjective": "Has an adjective",
    "pronoun": "Has a pronoun",
    "number": "Has a number",
}
COUNTS = ("length", "nouns", "proper_nouns", "adjectives", "verbs")
_TAGS = ("NOUN", "PROPN", "ADJ", "VERB", "AUX", "PRON", "NUM")
_TALLIES = ("length", "?", "!", "quotation", *_TAGS)
_DOUBLE_QUOTE = re.compile("[\"“”„«»]|``|''")
_SINGLE_QUOTE = re.compile("['‘’`]")


def counts(story: Story, part: Part, constants: Constants) -> dict[str, np.ndarray]:
    tally = _tallies(story, part)
    return {
        "length": tally["length"],
        "nouns": tally["NOUN"] + tally["PROPN"],
        "proper_nouns": tally["PROPN"],
        "adjectives": tally["ADJ"],
        "verbs": tally["VERB"] + tally["AUX"] if constants.auxiliaries else tally["VERB"],
    }


def binary(story: Story, part: Part, english: English, constants: Constants) -> np.ndarray:
    """[sentences, features], in the order of `BINARY`."""
    tally, count = _tallies(story, part), counts(story, part, constants)
    features = {
        "no_noun": count["nouns"] == 0,
        "rare_verb": _rarest_verb(story, part, english) < constants.rare_verb,
        "proper_noun": count["proper_nouns"] > 0,
        "over_2_verbs": count["verbs"] > 2,
        "question": tally["?"] > 0,
        "exclamation": tally["!"] > 0,
        "quotation": tally["quotation"] > 0,
        "verb": count["verbs"] > 0,
        "adjective": count["adjectives"] > 0,
        "pronoun": tally["PRON"] > 0,
        "number": tally["NUM"] > 0,
    }
    return np.column_stack([features[name] for name in BINARY])


@per_story
def _tallies(story: Story, part: Part) -> dict[str, np.ndarray]:
    table = np.array([_tally(sentence) for sentence in sentences_of(story, part)], dtype=np.int32)
    return dict(zip(_TALLIES, table.reshape(-1, len(_TALLIES)).T, strict=True))


def _tally(sentence: Tagged) -> list[int]:
    tags = [token.tag for token in sentence if is_word(token.text)]
    text = " ".join(token.text for token in sentence)
    # A single quote inside a word, or tagged as a possessive, is an apostrophe.
    marks = "".join(token.text for token in sentence if token.tag == "PUNCT")
    is_quoted = bool(_DOUBLE_QUOTE.search(text) or _SINGLE_QUOTE.search(marks))
    return [len(tags), "?" in text, "!" in text, is_quoted, *map(tags.count, _TAGS)]


@per_story
def _rarest_verb(story: Story, part: Part, english: English) -> np.ndarray:
    verbs = mentions(story, part, "lemmas", ("VERB",))
    chances = np.array([english.probability(lemma) for lemma in verbs.vocabulary])
    rarest = np.full(verbs.sentences, np.inf)
    np.minimum.at(rarest, verbs.sentence, chances[verbs.term])
    return rarest
