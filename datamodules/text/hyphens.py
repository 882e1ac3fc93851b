"""Whether a hyphen at the end of a line belongs to its word, or was put there by a typesetter."""

import re
from collections import Counter
from functools import cached_property

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_HEAD = re.compile(r"(?<![^\W_])([^\W\d_]+)-$")
_TAIL = re.compile(r"[^\W\d_]+(?![^\W_])")
# On the Zipf scale, where 3 is once in a million words and each step is ten times as often.
_COMMON, _RARER_BY = 3.0, 2.0
_PREFIXES = {"dis", "inter", "mis", "over", "sub", "un", "under"}
_SUSPENDING = {"and", "or", "to"}


class Hyphens:
    def __init__(self, text: str) -> None:
        self._text = text

    def is_soft(self, above: str, below: str) -> bool:
        """The text's own spelling elsewhere decides, and otherwise English word frequencies.

        `recov-ered` and `with-out` close up. `long-term` does not, since `longterm` is far rarer
        than either part.
        """
        head, tail = _HEAD.search(above[-40:]), _TAIL.match(below)
        if not (head and tail and (tail[0].islower() or (head[1] + tail[0]).isupper())):
            return False
        parts = head[1].lower(), tail[0].lower()
        closed, hyphenated = self._counts["".join(parts)], self._counts["-".join(parts)]
        if closed != hyphenated:
            return closed > hyphenated
        from wordfreq import zipf_frequency

        whole = zipf_frequency("".join(parts), "en")
        rarer = min(zipf_frequency(part, "en") for part in parts)
        if parts[1] in _SUSPENDING:  # as in "pre- and post-war", but not "col-or"
            return whole >= _COMMON
        if whole >= max(_COMMON, rarer - _COMMON) or (whole and parts[0] in _PREFIXES):
            return True
        if whole:
            return whole > rarer - _RARER_BY and (whole >= _COMMON - 1 or rarer < _COMMON)
        return rarer < _COMMON - 1 and len(parts[0]) > 1

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(_WORD.findall(self._text.lower()))
