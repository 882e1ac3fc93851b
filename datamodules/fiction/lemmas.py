"""A check on HanTa's lemmas, which for rarer words are often not words: `chok`, `tanne`."""

import re
from functools import cache

_IMPLAUSIBLE = 15  # how many times rarer than its inflected form a lemma may be
_SURELY_A_WORD = 1e-6
_UNDOINGS = [
    (re.compile(ending), base)
    for ending, base in {
        r"(?:ed|ing|er|est|es)$": "",
        r"(?:ed|ing|er|est)$": "e",
        r"(\w)\1(?:ed|ing|er|est)$": r"\1",
        r"i(?:ed|er|est|es)$": "y",
        r"(?<![su])s$": "",
        r"men$": "man",
    }.items()
]
_IRREGULAR = {"dying": "die", "tying": "tie", "done": "do", "doing": "do", "people": "people"}


def checked_lemma(word: str, proposal: str) -> str:
    """The proposal if English has such a word, else the commonest that `word` could come from."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    is_uninflected = proposal == word and not word.endswith(("ing", "men"))  # `shed`, `goods`
    if is_uninflected or word.endswith(("ss", "us", "sis")):
        return word
    frequencies = _frequencies()
    frequency = frequencies.get(proposal, 0)
    is_plausible = frequency * _IMPLAUSIBLE > frequencies.get(word, 0)
    if proposal != word and (is_plausible or frequency > _SURELY_A_WORD):
        return proposal
    bases = [ending.sub(base, word) for ending, base in _UNDOINGS if ending.search(word)]
    known = [base for base in bases if len(base) > 2 and base in frequencies]
    return max(known, key=frequencies.__getitem__, default=proposal or word)


@cache
def _frequencies() -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en")
