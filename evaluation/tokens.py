"""Sentences to the numbers of their stems, by the rules of ROUGE-1.5.5."""

import string
from collections.abc import Sequence

import numpy as np

from evaluation.ragged import Ragged
from evaluation.stemmer import stem

# Lower-cases ASCII letters, keeps digits, and turns every other byte into a space.
_FOLD = bytes(
    ord(character.lower() if character in string.ascii_letters + string.digits else " ")
    for character in map(chr, range(256))
)
_END, _END_ID = b".", -1  # closes each sentence; no word can equal it
_SENTENCES_AT_ONCE = 2048


def has_words(sentences: Sequence[str]) -> bool:
    """Whether ROUGE sees anything in a text."""
    return any(_folded(sentence).strip() for sentence in sentences)


def as_lines(sentences: Sequence[str]) -> str:
    """One sentence a line, as other scorers read them. A break inside a sentence is a space."""
    return "".join(sentence.replace("\n", " ") + "\n" for sentence in sentences)


class Vocabulary(dict[bytes, int]):
    """Maps a word to the number of its stem. Each word is stemmed once, when first met."""

    def __init__(self) -> None:
        super().__init__({_END: _END_ID})
        self._stem_ids: dict[str, int] = {}

    def __missing__(self, word: bytes) -> int:
        self[word] = stem_id = self._stem_ids.setdefault(stem(word.decode()), len(self._stem_ids))
        return stem_id

    def encode(self, sentences: Sequence[str]) -> Ragged:
        """A row of stem numbers for each sentence."""
        parts = [np.empty(0, np.int32)]
        for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
            folded = map(_folded, sentences[first : first + _SENTENCES_AT_ONCE])
            tokens = (b" %s " % _END).join([*folded, b""]).split()
            parts.append(np.fromiter(map(self.__getitem__, tokens), np.int32, len(tokens)))
        ids = np.concatenate(parts)
        is_end = ids == _END_ID
        return Ragged.packed(ids[~is_end], np.diff(np.flatnonzero(is_end), prepend=-1) - 1)


def _folded(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_FOLD)
