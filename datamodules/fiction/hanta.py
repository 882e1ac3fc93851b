"""Tags and lemmas from HanTa, whose English model comes inside its wheel."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

from datamodules.fiction.lemmas import checked_lemma
from stas_core.document import Tagged, Token

_LONGEST_WORD = 30  # HanTa's time grows with the square of a word's length
_LONGEST_SENTENCE = 500  # its search has a floor on the log probability
_REMEMBERED = 1 << 17

# CLAWS5 tags, by their start. `have` and `do` become AUX by their context.
_UNIVERSAL = {
    "NN": "NOUN", "NP": "PROPN", "AJ": "ADJ", "ORD": "ADJ", "VV": "VERB", "VH": "VERB",
    "VD": "VERB", "VB": "AUX", "VM": "AUX", "AV": "ADV", "AVP": "ADP", "PR": "ADP", "IN": "ADP",
    "AT": "DET", "DT": "DET", "DTQ": "PRON", "DP": "PRON", "PN": "PRON", "EX": "PRON",
    "CJ": "SCONJ", "CJC": "CCONJ", "CR": "NUM", "IT": "INTJ", "TO": "PART", "XX": "PART",
    "PO": "PART",
}  # fmt: skip
_INFLECTED = {"NN2", "VVD", "VVG", "VVN", "VVZ", "AJC", "AJS"}
_FORMS = {
    "VB": ("be", "am", "is", "are", "was", "were", "been", "being", "'s", "'m", "'re", "ai"),
    "VH": ("have", "has", "had", "having", "'s", "'d", "'ve"),
    "VD": ("do", "does", "did", "done", "doing"),
}
_CONTRACTIONS = {"n't": "not", "ca": "can", "wo": "will", "'ll": "will", "'d": "would"}
_BEFORE_MAIN_VERB = ("AV0", "XX", "PN", "NP", "DT0", "EX")


def universal(tag: str) -> str:
    return _UNIVERSAL.get(tag) or _UNIVERSAL.get(tag[:2], "X")


class HantaTagger:
    def __init__(self) -> None:
        from HanTa.HanoverTagger import HanoverTagger

        # Given a bare name, HanTa would unpickle a file of that name in the working folder.
        self._model = HanoverTagger(str(files("HanTa") / "morphmodel_en.pgz"))
        self._model.analyze_forward = lru_cache(_REMEMBERED)(self._model.analyze_forward)
        self._lemma = lru_cache(_REMEMBERED)(self._analyse)

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[Tagged]:
        return [self._tag(words) for words in sentences]

    def lemmas(self, words: Sequence[tuple[str, str]]) -> list[str]:
        """For lower-case words, each with its CLAWS5 tag."""
        return [self._lemma(word, tag) for word, tag in words]

    def readings(self, word: str) -> dict[str, float]:
        """P(CLAWS5 tag | word) for a word that the model has in its lexicon, else nothing."""
        if word not in self._model.cache:
            return {}
        odds = {tag: math.exp(log) for tag, log in self._model.tag_word(word, casesensitive=False)}
        return {tag: each / sum(odds.values()) for tag, each in odds.items()}

    def _tag(self, words: Sequence[str]) -> Tagged:
        # HanTa expects a capital on the first token, and would take `"Wait` for a name.
        first = next((i for i, word in enumerate(words) if word[0].isalnum()), 0)
        seen = [word[-_LONGEST_WORD:] for word in words]
        tags = ["PUN"] * first
        for start in range(first, len(seen), _LONGEST_SENTENCE):
            tags += self._model.tag_sent(seen[start : start + _LONGEST_SENTENCE], taglevel=0)
        return tuple(
            Token(word, _in_context(word, tags, i), self._lemma(word.lower(), tags[i]))
            for i, word in enumerate(words)
        )

    def _analyse(self, word: str, tag: str) -> str:
        if word in _FORMS.get(tag[:2], ()):
            return _FORMS[tag[:2]][0]
        if tag in ("VM0", "XX0"):
            return _CONTRACTIONS.get(word, word)
        start, hyphen, last = word.rpartition("-")
        if tag not in _INFLECTED or not last.isalpha() or len(last) > _LONGEST_WORD:
            return word
        return start + hyphen + checked_lemma(last, self._model.analyze(last, pos=tag)[0].lower())


@cache
def hanta_tagger() -> HantaTagger:
    return HantaTagger()


def _in_context(word: str, tags: list[str], index: int) -> str:
    tag = tags[index]
    if not word.isalpha() and not any(map(str.isalnum, word)):
        return "PUNCT"
    if tag.startswith(("VH", "VD")):
        following = tags[index + 1 : index + 6]
        main = next((each for each in following if not each.startswith(_BEFORE_MAIN_VERB)), "")
        forms = "ND" if tag[1] == "H" else "IB"  # a participle, or an infinitive
        supports = main[:1] == "V" and main[-1] in forms and tag not in ("VDN", "VDG", "VDI")
        if supports or following[:1] == ["XX0"]:
            return "AUX"
    return universal(tag)
