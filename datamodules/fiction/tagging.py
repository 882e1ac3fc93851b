"""Raw text to a `Story`: cleaned, split into sentences, tagged and lemmatised.

With `text=builtin` the tagger is HanTa, whose English model comes inside its wheel. With
`text=stanza` it is stanza's neural model.
"""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.resources import files
from itertools import accumulate, pairwise
from typing import Any

from datamodules.fiction.clean import clean_story, clean_summary
from datamodules.text.processor import TextRecipe, text_processor
from datamodules.text.ptb import ptb_tokenise
from datamodules.text.stanza import PROCESSORS, device, load_pipeline
from stas_core import Document
from stas_core.document import Story, Tagged, Token

_RULES = 3  # raise it with any change to cleaning, splitting or tagging
_PLAIN = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
_PLAIN |= {"-LCB-": "{", "-RCB-": "}"}

_SPEECH_VERBS = (
    "said|says|asked|asks|cried|called|shouted|yelled|screamed|shrieked|roared|bellowed|barked"
    "|snapped|snarled|growled|grunted|muttered|murmured|mumbled|whispered|hissed|gasped|breathed"
    "|demanded|exclaimed|inquired|enquired|queried|questioned|answered|replied|retorted|repeated"
    "|echoed|added|began|continued|protested|insisted|suggested|ordered|commanded|begged|pleaded"
    "|urged|prompted|wondered|blurted|stammered|sputtered|spluttered|wailed|moaned|groaned"
    "|rasped|croaked|countered|agreed|warned|interrupted|ejaculated|told|thought"
    "|stormed|hooted|howled|chortled|remonstrated|announced|explained|observed|remarked|went on"
)
_OPENER = r"(?:He|She|It|We|They|You|The|A|Then|And|But|This|That|There)\b(?!\.)"
_SPEECH_TAG = re.compile(
    rf"(?!{_OPENER})(?:[A-Z][\w.'’-]* ){{1,4}}(?:\w+ly )?(?:{_SPEECH_VERBS})\b"
)
_OPEN_SPEECH = re.compile(r"""(?:[!?—…]|--|\.\.\.) ?["'’”]+$""")
# Speech that is broken off, _italics_, and words such as `ore` that are also abbreviations.
_MISSED_END = re.compile(
    r"""(?:—|--)["'’”]+ (?=["“'‘]?[A-Z])"""
    rf"""|[a-z]{{2}}[.!?]_ (?=["“]?{_OPENER})"""
    rf"""|(?<![\w.])(?:[a-z]{{3,}}|No|Me)\.["”]? (?=["“]?(?:{_OPENER}|I\b))"""
)
_PLAIN_STOP = re.compile(r"[^. ]\.$")
_INITIAL_OR_PAUSE = re.compile(r"(?:(?<![\w'’.-])[A-HJ-Z]\.|(?<![.!?])(?:\.\.\.|…))$")
_CLEAR_START = re.compile(rf"""["“]|{_OPENER}""")
_RUNS_ON = re.compile(r"[,;:!?)]|\.(?!\.\. ?[A-Z])")
_WORD = re.compile(r"[^\W_]")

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

_PROCESSORS = PROCESSORS | {"pos": "default", "lemma": "default"}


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
        return start + hyphen + _checked_lemma(last, self._model.analyze(last, pos=tag)[0].lower())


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

        rows = [[{"id": 1, "text": word, "upos": _universal(tag)}] for word, tag in words]
        document = self._pipeline.processors["lemma"].process(Document(rows))
        return [_lemma(word) for word in document.iter_words()]


def make_story(
    story_id: str, raw: str, summaries: Sequence[str] = (), text: str = "builtin"
) -> Story:
    """One raw text as a `Story`. It has no sentences if cleaning leaves nothing."""
    recipe = _recipe(text)
    paragraphs = split_paragraphs(clean_story(raw), recipe)
    sentences = _flat(paragraphs)
    split = (_flat(split_paragraphs(clean_summary(each), recipe)) for each in summaries)
    references = tuple(filter(None, split))
    return Story(
        Document(story_id, sentences, references),
        tuple(accumulate(map(len, paragraphs), initial=0))[:-1],
        tag_sentences(sentences, text),
        tuple(tag_sentences(reference, text) for reference in references),
    )


def split_paragraphs(paragraphs: Sequence[str], recipe: TextRecipe) -> list[list[str]]:
    """The sentences of each paragraph, as slices of it. Paragraphs must have single spaces."""
    drafts = text_processor(recipe).split(paragraphs)
    if recipe.splitter == "stanza":  # whose model has its own view of dialogue
        return drafts
    return [_mend(text, draft) for text, draft in zip(paragraphs, drafts, strict=True)]


def tag_sentences(sentences: Sequence[str], text: str = "builtin") -> tuple[Tagged, ...]:
    return tuple(tagger(text).tag([tokenise(each) for each in sentences])) if sentences else ()


def tokenise(sentence: str) -> list[str]:
    """Treebank tokens with plain quotes and brackets, less the underscores that mark italics."""
    words = ptb_tokenise(" ".join(sentence.replace("_", " ").split() or [sentence])).split()
    return [_PLAIN.get(word, word) for word in words]


def tagger(text: str) -> HantaTagger | StanzaTagger:
    return _stanza_tagger(device.get()()) if _recipe(text).splitter == "stanza" else hanta_tagger()


@cache
def hanta_tagger() -> HantaTagger:
    return HantaTagger()


@cache
def _stanza_tagger(place: str | None) -> StanzaTagger:
    return StanzaTagger()


def text_identity(text: str) -> dict[str, Any]:
    """What decides the result, for cache fingerprints."""
    libraries = {name: version(name) for name in ("HanTa", "wordfreq") if text == "builtin"}
    return {**_recipe(text).identity(), "fiction_rules": _RULES, **libraries}


def _recipe(text: Any) -> TextRecipe:
    return TextRecipe(text, ptb=False, is_corrected=False)


def _flat(paragraphs: list[list[str]]) -> tuple[str, ...]:
    return tuple(sentence for paragraph in paragraphs for sentence in paragraph)


def _mend(text: str, draft: list[str]) -> list[str]:
    """Correct the general splitter where dialogue misleads it."""
    cuts, at = {match.end() for match in _MISSED_END.finditer(text)}, 0
    for sentence in draft:
        at = text.index(sentence, at)
        cuts.add(at)
        at += len(sentence)
    starts = [0]
    for cut, end in pairwise([*sorted(cuts - {0}), len(text)]):
        if _is_boundary(text[starts[-1] : cut].rstrip(), text[cut:end]):
            starts.append(cut)
    return [text[start:end].strip() for start, end in pairwise([*starts, len(text)])]


def _is_boundary(before: str, after: str) -> bool:
    ending = before[-8:]
    if not _WORD.search(before) or not _WORD.search(after) or _RUNS_ON.match(after):
        return False
    if after[0].islower():  # as in a text with no capitals
        return _PLAIN_STOP.search(ending) is not None
    if _INITIAL_OR_PAUSE.search(ending):
        return _CLEAR_START.match(after) is not None
    return not (_OPEN_SPEECH.search(ending) and _SPEECH_TAG.match(after))


def _universal(tag: str) -> str:
    return _UNIVERSAL.get(tag) or _UNIVERSAL.get(tag[:2], "X")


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
    return _universal(tag)


def _checked_lemma(word: str, proposal: str) -> str:
    """The proposal if English has such a word, else the commonest that `word` could come from.

    For rarer words, HanTa often proposes lemmas such as `chok` or `tanne`.
    """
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


def _lemma(word: Any) -> str:
    return (word.lemma or word.text).lower()
