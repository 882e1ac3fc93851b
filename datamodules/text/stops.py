"""The stops in prose that sentencex misjudges, or never sees because no space follows them.

We keep rules of our own because pySBD 0.3.4, syntok 1.4.4, nupunkt 0.8.0 and yasbd 1.0.4 each get
at least two kinds of these stops wrong.
"""

import re
from collections.abc import Callable, Iterator

# What may stand between a stop and the next sentence: [2][3], [note 1]: 45, (4), ², † or a bare 12.
NOTE_MARKS = (
    r"(?:\[[^\[\]]{1,40}\]|\(\d{1,3}\)| \[\^?\d[\d,– -]{0,20}\](?= [A-Z\[]|\[)){1,20}"
    r"(?:: ?\d[\d–-]{0,8})?|[⁰¹²³⁴-⁹,⁻–]{0,12}[⁰¹²³⁴-⁹]|[*†‡]{1,3}"
    r"""|(?:(?<=[a-z]{3}\.)|(?<=[A-Z]{2}\.)|(?<= (?:19|20)\d\d\.)|(?<=["'’”)]))"""
    r"\d{1,3}(?:[,–-]\d{1,3}){0,9}(?= [A-Z])"
)
_CONTEXT = 40  # characters

_DAYS = "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday"
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_HOLIDAYS = "Christmas|Easter|Thanksgiving|New Year['’]s|(?:Boxing|Election|Labor|Memorial) Day"
_CLOCK = re.compile(r"\b[ap]\. ?m\.$", re.IGNORECASE)
_DAY_OR_ZONE = re.compile(
    rf"(?:(?:{_DAYS})s?|(?:Mon|Tues?|Wed|Thu(?:rs?)?|Fri|Sat|Sun)\.|{_HOLIDAYS})(?!\w|['’]s)"
    rf"|(?:{_MONTHS}|[A-Z][a-z]{{2,3}}\.) \d|\(|[A-Z]{{1,4}}T\b|UTC\b"
    r"|(?:Eastern|Central|Mountain|Pacific)\b(?! [A-Z](?!tandard|aylight|ime|[a-z]+day))"
    r"|(?:[A-Z][a-z]+ ){1,3}[Tt]ime\b"
)
_ROMAN = r"(?=[IVXLC]+\b)C?(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})"
_LEVEL = rf"(?:\d{{1,3}}[a-z]?|{_ROMAN}|(?=[ivx]+\b)x{{0,3}}(?:i[xv]|v?i{{0,3}})|[A-Za-z])"
_CLAUSE = r"§ ?|(?i:article|art\.|section|sec\.|clause|part|rule|step) "
_CLAUSE_NUMBER = re.compile(rf"(?:{_CLAUSE})?{_LEVEL}(?:\.{_LEVEL}){{0,5}}\.")
_NUMBER = re.compile(rf"[(\[~$£€]?[A-Z]?\.?\d|(?!I\b){_ROMAN}(?<=[IVXLC])\b")
_CITED = re.compile(r"\d+[:.]\d+\b(?! ?(?:%|[ap]\.?m\b|per|[mb]illion))")  # as in Matt. 6:10
_ABBREVIATIONS = set(
    """abt al alg alt amt app appr approx apt art arts assn avg ave ca cap cf ch chap chs circ col
    cor def defn dept diam ed eds elev eq eqn eqns eqs esp est etc ex exh excl ext fig figs fol govt
    ibid incl lat lem lon max min misc no nos obs op oz para paras pop prop pub ref refs reg res
    resp rev sched sec secs sect ser stat subpara subsec suppl tab tel temp ver viz vol
    vols""".split()  # noqa: SIM905
)
_ALSO_WORDS = {"app", "apt", "art", "arts", "cap", "etc", "no", "pop", "prop", "pub", "tab"}
_LONGEST_SHORT_FORM = 6  # letters
_CONTRACTED = re.compile(r"(?i:[b-df-hj-np-tv-xz])[b-df-hj-np-tv-xz]+|(?:[A-Za-z]{1,2}\.)+[A-Za-z]")
_FUNCTION_WORD = re.compile(
    r"(?:a|an|and|are|as|at|but|by|for|from|ha[sd]|have|in|is|of|on|or|per|said|than|that|the|to"
    r"|was|were|which|who|will|with) "
)
_SMALL_WORD = re.compile(r"[a-z]+\b")
_AFTER_OMISSION = re.compile(r"""[,;:\d]|["'‘“(\[]?[a-z]""")
_FIRST_LETTER = re.compile(r"""(?:^|[.!?]["'’”)]? )["'‘“(]?(?:([A-Z])|[a-z])""", re.MULTILINE)

_GLUED = re.compile(
    r"""(?<=[^\W_]|[%)])[.!?](?P<closers>["'’”)]{0,2}?(?:\[[\w ]{1,20}\]){0,9})"""
    r"""(?P<quote>["‘“]?)(?=(?P<next>(?:Mc|O')?[A-Z][a-z]{0,30}+|[A-Z]{2,9}+)(?![\w(\[]|\.[a-z]))"""
)
_CODE = re.compile(
    r"[/\\@_=<>{}`#]|www\.|::|^[a-z]+\.[a-z]{2,}\.$|\.R[b-df-hj-np-tv-z]*$"
    r"|^(?:fmt|http|io|java|json|nn|np|os|pd|pl|self|std|sys|tf|torch|typing)\.$"
)
_OPENERS = set(
    """A After An And As At But For He Her His However I If In It Its Many Most On Our She Some That
    The Their Then There These They This We What When While You""".split()  # noqa: SIM905
)
_DATE_WORD = re.compile(f"{_DAYS}|{_MONTHS}")


def capitalises(text: str) -> bool:
    """Whether its writer opens sentences with a capital. Abbreviations add to the small letters."""
    capitals = _FIRST_LETTER.findall(text)
    return sum(map(bool, capitals)) > max(1, len(capitals) / 3)


def goes_on(before: str, closers: str, after: str, has_capitals: bool) -> bool:
    """Whether the sentence `before`, which ends in a stop, continues with `after`."""
    if after[0] == "&" or _CLAUSE_NUMBER.fullmatch(before):
        return True
    word = before.rpartition(" ")[2].lstrip("([\"'“‘")[:-1]
    if before[-1] != "." or closers:
        return closers[:1].isdigit() and word.lower() in _ABBREVIATIONS  # Fig.3 is no note
    if _CLOCK.search(before) and _DAY_OR_ZONE.match(after):
        return True
    is_short_form = word.lower() in _ABBREVIATIONS or bool(_CONTRACTED.fullmatch(word))
    is_short = word.isalpha() and len(word) <= _LONGEST_SHORT_FORM
    if _SMALL_WORD.match(after):
        if has_capitals and (is_short or _FUNCTION_WORD.match(after)):
            return True
        return (is_short_form and word not in _ALSO_WORDS) or (is_short and word.istitle())
    if is_short and word.istitle() and _CITED.match(after):
        return True
    return is_short_form and "." not in word and _NUMBER.match(after) is not None


def is_in_ellipsis(line: str, at: int) -> bool:
    """Whether the free-standing stop that ends here is a dot of `. . .` inside a sentence."""
    before, after = line[max(0, at - 8) : at].rstrip("\"'’” "), line[at : at + 4].lstrip()
    if after[:1] == "." or (before.endswith(". . .") and at <= len(". . . .")):
        return True
    return before.endswith(". . .") and _AFTER_OMISSION.match(after) is not None


def glued_ends(text: str, is_boundary: Callable[[str, str], bool]) -> Iterator[int]:
    """Where a sentence ends with no space after it, as in `winter.Silt`.

    `torch.Tensor` looks the same, so a lone pair of words that recurs is taken for a name. After a
    capitalised word it takes more: a word that often opens a sentence, or other such stops.
    """
    found: list[tuple[int, str, bool]] = []
    quotes = counted = 0
    for match in _GLUED.finditer(text):
        stop, end, following = match.start() + 1, match.end(), match["next"]
        before = text[max(0, stop - _CONTEXT) : stop].rpartition("\n")[2]
        after = text[end : end + _CONTEXT].partition("\n")[0]
        left, right = before.rpartition(" ")[2], after.partition(" ")[0]
        word = re.split(r"\W", left[:-1].rstrip("%)"))[-1]
        is_opener = following in _OPENERS and not after.startswith(".", len(following))
        is_initial = len(word) == 1 and word.isalpha()
        if (
            _CODE.search(left + right)
            or _CODE.search(left)
            or (" " not in before and not is_opener)
            or (len(following) == 1 and not is_opener)
            or (is_initial and not (is_opener and len(following) > 1 and left.count(".") > 1))
            or (not is_initial and not match["closers"] and not is_boundary(before, after))
        ):
            continue
        quotes, counted = quotes + text.count('"', counted, stop), stop
        opens = match["quote"] != '"' or quotes % 2 == 0
        is_plain = (
            not word[:1].isupper() or _DATE_WORD.fullmatch(word)
        ) and not following.isupper()
        is_sure = bool(is_opener or is_plain or match["closers"] or match["quote"])
        name = "" if is_opener else f"{word}.{following}"
        found.append((match.start("quote") if opens else end, name, is_sure))
    names = {name for _, name, _ in found}
    is_one_name = len(found) > 1 == len(names) and "" not in names
    if not is_one_name and (len(names) > 2 or any(is_sure for _, _, is_sure in found)):
        yield from (at for at, _, _ in found)
