"""Pieces of a sentence's size, for a transcript or any other text that has no full stops."""

import re

_STOP = re.compile(r"[.!?…][^ ]{0,20}$")
_LONGEST_BARE, _LONGEST = 60, 200  # words of a sentence with no stop, and of any
_NEARLY_ALL = 0.8
_FEWEST, _USUAL, _MOST = 12, 20, 32  # words of a piece
_JOINS = {"and", "but", "so", "because", "now", "then", "well", "okay", "ok", "anyway"}
_SUBJECTS = {"i", "we", "you", "he", "she", "it", "they", "there", "this", "that", "then", "the"}


def pieces(sentence: str, text_words: int) -> list[str]:
    """Just the sentence, unless it is too long to be one. It must have single spaces."""
    count = sentence.count(" ") + 1
    is_punctuated = _STOP.search(sentence[-30:]) and count < _NEARLY_ALL * text_words
    if count <= (_LONGEST if is_punctuated else _LONGEST_BARE):
        return [sentence]
    words, start, found = sentence.split(" "), 0, []
    while count - start > _MOST:
        places = range(start + _FEWEST, min(start + _MOST, count - _FEWEST) + 1)
        *_, end = max((_opens(words, i), -abs(i - start - _USUAL), i) for i in places)
        found.append(" ".join(words[start:end]))
        start = end
    return [*found, " ".join(words[start:])]


def _opens(words: list[str], i: int) -> int:
    """How likely a clause is to start at this word."""
    before, word, following = (re.split("['’]", each.lower())[0] for each in words[i - 1 : i + 2])
    if before in _JOINS:
        return -1
    is_join = word in _JOINS
    is_subject = following in _SUBJECTS if is_join else word in ("i", "we", "he", "she", "they")
    return 2 * is_join + is_subject + 2 * before.endswith((",", ";", ":"))
