"""Raw text to a `Story`: cleaned, split, tagged and lemmatised."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from itertools import accumulate
from typing import Any

from datamodules.fiction.clean import clean_story, clean_summary
from datamodules.fiction.hanta import HantaTagger, hanta_tagger
from datamodules.fiction.sentences import split_paragraphs
from datamodules.fiction.stanza import StanzaTagger
from datamodules.text import TextRecipe
from datamodules.text.ptb import ptb_tokenise
from stas_core import Document
from stas_core.document import Story, Tagged

_RULES = 3  # raise it with any change to cleaning, splitting or tagging
_PLAIN = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
_PLAIN |= {"-LCB-": "{", "-RCB-": "}"}


def make_story(
    story_id: str, raw: str, summaries: Sequence[str] = (), text: str = "builtin"
) -> Story:
    """One raw text as a `Story`. It has no sentences if cleaning leaves nothing."""
    recipe = _recipe(text)
    paragraphs = split_paragraphs(clean_story(raw), recipe)
    sentences = _flat(paragraphs)
    split = (_flat(split_paragraphs(clean_summary(each), recipe)) for each in summaries)
    references = tuple(filter(None, split))
    return Story(
        Document(story_id, sentences, references),
        tuple(accumulate(map(len, paragraphs), initial=0))[:-1],
        tag_sentences(sentences, text),
        tuple(tag_sentences(reference, text) for reference in references),
    )


def tag_sentences(sentences: Sequence[str], text: str = "builtin") -> tuple[Tagged, ...]:
    return tuple(tagger(text).tag([tokenise(each) for each in sentences])) if sentences else ()


def tokenise(sentence: str) -> list[str]:
    """Treebank tokens with plain quotes and brackets, less the underscores that mark italics."""
    words = ptb_tokenise(" ".join(sentence.replace("_", " ").split() or [sentence])).split()
    return [_PLAIN.get(word, word) for word in words]


def tagger(text: str) -> HantaTagger | StanzaTagger:
    return _stanza_tagger() if _recipe(text).splitter == "stanza" else hanta_tagger()


def text_identity(text: str) -> dict[str, Any]:
    """What decides the result, for cache fingerprints."""
    libraries = {name: version(name) for name in ("HanTa", "wordfreq") if text == "builtin"}
    return {**_recipe(text).identity(), "fiction_rules": _RULES, **libraries}


@cache
def _stanza_tagger() -> StanzaTagger:
    return StanzaTagger()


def _recipe(text: Any) -> TextRecipe:
    return TextRecipe(text, ptb=False)


def _flat(paragraphs: list[list[str]]) -> tuple[str, ...]:
    return tuple(sentence for paragraph in paragraphs for sentence in paragraph)
