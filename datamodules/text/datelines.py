"""The place and the agency with which a news story opens, such as `LONDON (Reuters) -`."""

import re
from collections.abc import Sequence

_AGENCY = r"(?i:cnn\w*(?:[ .]\w+){0,2}|ap|afp|upi|reuters|bloomberg|xinhua|ani|pti|aap|dpa|efe)"
_DASH = r" *(?:--?|[—–]) *"
_WORD = r"[A-ZÀ-Þ][\w.'’-]*"
_PLACE = rf"{_WORD}(?:(?:,? |/)(?:{_WORD}|\d\d?|de|del|al|of|on|the)\b\.?){{0,7}},? "
_CAPITALS = r"[A-ZÀ-Þ][A-ZÀ-Þ.'/ -]{1,24}[A-ZÀ-Þ.]"
_NO_PLACE = (
    r"(?:CHAPTER|PART|BOOK|ACT|SCENE|STEP|SECTION|NOTE|WARNING|CAUTION|DANGER|IMPORTANT|DO|DON'T"
    r"|NO|NOT|NEVER|STOP|FALSE|MYTH)\b"
)
_OPENS = r"(?=[A-Z\d\"'“‘$\[])"
_BY_AGENCY = re.compile(
    rf"(?:{_PLACE})?(?:\({_AGENCY}\)|/PRNewswire[\w-]*/){_DASH}"
    rf"|(?:(?:{_PLACE})?\(CNN\w*\)|\({_AGENCY}\)):? *{_OPENS}"
    rf"|(?:{_PLACE.rstrip()}{_DASH})?\(BUSINESS WIRE\){_DASH}|CNN{_DASH}{_OPENS}"
    r"|\w[\w,. ]{0,40} \(CNN\) +-- *|\(CNN\)(?=[^\w\s])"
    r"|(?:[a-z,. ]{1,40} )?(?:\( cnn \)|-lrb- cnn -rrb-) (?:-- )?"  # as CNN/DailyMail is tokenised
)
_OTHER = re.compile(
    rf"(?:{_PLACE})?\((?![IVX]+\))[A-Z][\w.&' ]{{1,30}}\) *-- *{_OPENS}"
    rf"|\([A-Z][\w.&' ]{{4,30}}\){_OPENS}"
    # A second dash would show that the first opens an aside, as in `NASA — the agency — said`.
    rf"|(?!{_NO_PLACE}){_CAPITALS}(?:, {_WORD}(?: [\w.]+){{0,2}}){{0,2}}"
    rf"(?: - | ?(?:--|[—–]) ?){_OPENS}(?!.{{0,50}}(?: - |--|[—–]))"
)
_SEARCHED = 8  # sentences, as an editor's note may come first


def datelines(sentences: Sequence[str]) -> dict[int, int]:
    """For each sentence that opens with one and goes on, where the rest of it starts."""
    found = (_BY_AGENCY.match(each) or _OTHER.match(each) for each in sentences[:_SEARCHED])
    ends = {i: match.end() for i, match in enumerate(found) if match}
    return {i: end for i, end in ends.items() if sentences[i][end:].strip()}


def names_an_agency(text: str) -> bool:
    """Whether it opens with a dateline that only news has."""
    return bool(_BY_AGENCY.match(text[:200]))
