"""The debris that opens early Daily Mail articles: `By . Name . PUBLISHED: . 14:11 EST, … .`"""

import re
from dataclasses import replace

from stas_core import Document

_OPENING = re.compile(r"(by|published ?:|updated ?:) \.|last updated at\b", re.IGNORECASE)
_WORD = re.compile(r"\b[^\W\d]+\b")
_FEWEST_WORDS_OF_PROSE = 10


def without_byline(document: Document) -> Document:
    """From the first real sentence on, if the article opens with such debris."""
    if _OPENING.match(document.sentences[0]):
        for first, sentence in enumerate(document.sentences):
            if len(_WORD.findall(sentence)) >= _FEWEST_WORDS_OF_PROSE:
                return replace(document, sentences=document.sentences[first:])
    return document
