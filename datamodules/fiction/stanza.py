"""Tags and lemmas from stanza's neural models."""

from collections.abc import Sequence
from typing import Any

from datamodules.fiction.hanta import universal
from datamodules.text.stanza import load_pipeline
from datamodules.text.stanza_download import PROCESSORS
from stas_core.document import Tagged, Token

_PROCESSORS = PROCESSORS | {"pos": "default", "lemma": "default"}


class StanzaTagger:
    def __init__(self) -> None:
        self._pipeline = load_pipeline("tagger", _PROCESSORS, tokenize_pretokenized=True)

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[Tagged]:
        document = self._pipeline([list(words) for words in sentences])
        return [
            tuple(
                Token(text, word.upos or "X", _lemma(word))
                for text, word in zip(words, sentence.words, strict=True)
            )
            for words, sentence in zip(sentences, document.sentences, strict=True)
        ]

    def lemmas(self, words: Sequence[tuple[str, str]]) -> list[str]:
        """For lower-case words, each with its CLAWS5 tag."""
        from stanza import Document

        rows = [[{"id": 1, "text": word, "upos": universal(tag)}] for word, tag in words]
        document = self._pipeline.processors["lemma"].process(Document(rows))
        return [_lemma(word) for word in document.iter_words()]


def _lemma(word: Any) -> str:
    return (word.lemma or word.text).lower()
