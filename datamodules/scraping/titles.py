"""Titles, compared as a reader would: whatever their case, accents, numbering or punctuation."""

import re
import unicodedata

NOTE_MARK = re.compile(r" ?[({]\*\d+[)}]")
_NUMERAL = r"(?:\d+|[IVXLC]+)"
_NUMBERING = re.compile(
    rf"\s*(?:(?i:chapter|part|book|section)\s+(?:{_NUMERAL}|(?i:one|two|three|four|five))\b"
    rf"|{_NUMERAL}(?:[.:)—]|--|\s\s|\s*\n|\s*$))"
)
_PAGE_OR_NOTE = re.compile(r"(?:[ .]{2,}\d+|\[\d+\])\s*$")


def words_of(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", re.sub("['’]", "", plain.casefold()))


def is_numbered(heading: str) -> bool:
    return bool(_NUMBERING.match(heading))


def title_key(title: str) -> str:
    """Equal for two printings of a title. Of a bare "Chapter IV." only "#iv" is left."""
    title = _PAGE_OR_NOTE.sub("", NOTE_MARK.sub("", title))
    numbering = _NUMBERING.match(title)
    words = words_of(title[numbering.end() :] if numbering else title)
    if numbering and not words:
        return "#" + words_of(numbering[0])[-1]
    return "".join(words[1:] if words[1:] and words[0] in ("the", "a", "an") else words)
