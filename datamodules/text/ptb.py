"""Penn Treebank tokenisation of one sentence, keeping case, after CoreNLP 3's conventions.

NLTK's Treebank tokenizer does not serve: it turns a tokenised '' into ``, and it breaks up
`U.S.` at the end of a sentence, `AT&T`, `John’s` and URLs.
"""

import re

_PLAIN_FORMS = {
    **dict.fromkeys("“„«", " `` "),
    **dict.fromkeys("”»", " '' "),
    **dict.fromkeys("‒–—―", " -- "),
    **dict.fromkeys("‐‑", "-"),
    "‘": " ` ",
    "’": "'",
    "…": " ... ",
}
_TYPOGRAPHIC = re.compile(f"[{''.join(_PLAIN_FORMS)}]")
_CODES = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}
_CLOSERS = {"''", "'", "-RRB-", "-RSB-", "-RCB-", "-rrb-", "-rsb-", "-rcb-"}

_LETTER = r"[\w\u00ad\u0300-\u036f]"  # with the soft hyphen and combining accents
_ELISION = rf"'(?i:n'|t(?=is\b|was\b)|(?:[smdtn]|re|ve|ll|em|till?|cause|\d\ds?)(?!{_LETTER}))"
_TOKEN = re.compile(
    rf"""
      [A-Za-z]++(?=\ )                                   # most words; only a short cut
    | -(?i:[lr][rsc]b)-
    | (?:https?://|www\.)[^\s"'`<>()\[\]{{}}]*[\w/]
    | [A-Z]{{1,3}}\$
    | (?:[\#@](?=[^\W\d])|[-+]?\.?(?=\d))? {_LETTER}++   # @name, -3, .45
      (?:(?:\.-|[-./&@']|\*++|(?<=\d)[,:](?=\d)) {_LETTER}++)*+
      (?:\.(?!\.))?
    | {_ELISION}
    | \.{{2,}} | -{{2,}} | [!?]+ | \*+ | `` | '' | \S
    """,
    re.VERBOSE,
)
_MISTYPED_APOSTROPHE = re.compile(r"‘(?<=\w‘)(?=\w)")
_OPENING_QUOTE = re.compile(
    rf"""(?=["'])(?!{_ELISION})
    (?: (?<!{_LETTER})(?<![.!?]) (''|["']) (?=\w)
      | (?<![^\s(\[{{]) (?>(''|["'])) (?=[^\s,;:!?)\]}}.]|\.\.) )""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:[A-Za-z]{1,2}\.)+[A-Za-z]\."
    r"|(?i:mrs?|ms|dr|prof|st|jr|sr|inc|corp|co|ltd|bros|etc|vs?|approx|dept|ave|blvd"
    r"|feb|aug|sept?|oct|nov|dec|calif|fla)\."
)
_CLITICS = ("n't", "'s", "'m", "'d", "'re", "'ve", "'ll")
_FUSED = {"cannot", "gimme", "gonna", "gotta", "lemme", "wanna"}  # each divides after 3 letters


def ptb_tokenise(sentence: str) -> str:
    """`sentence` must have single spaces. Tokenising the result again changes nothing."""
    sentence = _MISTYPED_APOSTROPHE.sub("'", sentence)
    sentence = _OPENING_QUOTE.sub(_opening_quote, sentence)
    sentence = _TYPOGRAPHIC.sub(lambda match: _PLAIN_FORMS[match[0]], sentence)
    tokens = [_CODES.get(token, token) for token in _TOKEN.findall(sentence)]
    if '"' in tokens:
        _turn_double_quotes(tokens, sentence)
    last = len(tokens) - 1
    while last > 0 and tokens[last] in _CLOSERS:
        last -= 1

    words = []
    for index, token in enumerate(tokens):
        if token[-1] == "." and token.strip("."):
            words += _detach_stop(token, None if index == last else tokens[index + 1])
        elif "'" in token or token.lower() in _FUSED:
            words += _detach_clitics(token)
        else:
            words.append(token)
    return " ".join(words)


def _opening_quote(match: re.Match[str]) -> str:
    return " ` " if match[0] == "'" else " `` "


def _turn_double_quotes(tokens: list[str], sentence: str) -> None:
    """Give a side to each `"` that no word follows. A free-standing one may still open."""
    free = [match[1] is not None for match in re.finditer(r'(?<!\S)(")(?!\S)|"', sentence)][::-1]
    is_open = False
    for index, token in enumerate(tokens):
        if token == '"':
            may_open = free.pop() and not is_open and index < len(tokens) - 1
            before = tokens[index - 1] if index else ""
            ends_speech = before in (".", "!", "?") or (before == "," and not free)
            tokens[index] = token = "``" if may_open and not ends_speech else "''"
        if token in ("``", "''"):
            is_open = token == "``"


def _detach_stop(token: str, following: str | None) -> list[str]:
    """Inside a sentence, a stop is taken for an abbreviation's unless it clearly is not."""
    if _ABBREVIATION.fullmatch(token):
        return [token] if following else [token, "."]
    parts = _detach_clitics(token[:-1])
    if following is None or len(parts) > 1 or (token.islower() and following[0].isupper()):
        return [*parts, "."]
    return [token]


def _detach_clitics(word: str) -> list[str]:
    end, clitics = len(word), []
    while True:
        tail = word[max(0, end - 3) : end].lower()
        size = next((len(clitic) for clitic in _CLITICS if tail.endswith(clitic)), 0)
        if not 0 < size < end or word[end - size - 1] in "-./&@'*":
            break
        clitics.append(word[end - size : end])
        end -= size
    stem = word[:end]
    return ([stem[:3], stem[3:]] if stem.lower() in _FUSED else [stem]) + clitics[::-1]
