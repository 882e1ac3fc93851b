"""Which sentences may stand in a summary, and which earlier ones each needs in order to be read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from summarizers.coverage.faults import FRAGMENT, KINDS
from summarizers.coverage.selector import Texts
from summarizers.coverage.terms import WORD, Statistics, stem_of

Name = list[str]  # its words, without a title

# Stricter than the rules for faults, which would bar `the risk that it poses for children`.
_FURNITURE = re.compile(
    r"^[^«]*»\W*$|©|\( ?(?:pictured|left|right|centre|center|above|below|inset|file)\b[^)]{0,30}\)"
    r"|\b(?:(?:opinions|views) expressed|e-?mail to a friend|(?:file|stock) (?:photo|image|picture)"
    r"|contributed to this (?:report|story|article)|scroll down for|click here|all rights reserved"
    r"|last updated at|(?:sign up|subscribe) (?:for|to) our|follow us on|(?:on|of) this page"
    r"|this (?:article|story) (?:was (?:first|originally|updated)|first appeared))\b"
    r"|[(/] ?getty images\b|\((?:photo|image|picture)(?: credit)? ?:|^\[.*\]\W*$"
    r"|^\W*(?:(?:fig(?:ure|\.)|table) \d+ ?[.:]|editor ?['’]?s['’]? note|advertisement\W*$"
    r"|(?:photo(?:graph)?|image|picture) (?:by|caption|source|copyright|credit)\b"
    r"|(?:read|visit|see)\b.{0,200}(?:https?://|www\.)"
    r"|by [^,]{3,40}[|,].{0,30}\b(?:updated|published)\b"
    r"|(?:published|updated|read|read more|watch|related|video|photos?|image|picture|opinion|more"
    r"|see also|also read|gallery|key ?words) ?:)"
)
_QUOTED = re.compile(r"""(?:"|``)[^"]*?(?:"|''|$)""")
_SETTING = (  # an opening phrase that gives a pronoun no antecedent
    r"(?:(?:in|on|at|by|for|after|before|during|since|over|last|earlier|later|with|from|despite)\b"
    r"[^,]{0,45}, ?|(?:and|but|so|then|when|while|if|as|because|although|once|now|after|before) )?"
)
_DUMMY = (  # what follows an `it` that stands for nothing
    r" ?(?:is|was|has been|had been|['’]s|will be|(?:may|might|would) \w+)(?: not| now| also)? "
    r"(?:\w+ ){1,2}(?:that|whether|to|if|how|why)\b"
)
_PRONOUN = re.compile(
    rf"\W*{_SETTING}(?:he|she|they|his|her|their|its|it(?!{_DUMMY})|both|neither)\b(?!-)"
)
_OWN = (  # what a text may call `this` with no antecedent
    "week|weekend|month|year|season|spring|summer|autumn|fall|winter|morning|evening|paper|work|"
    "study|article|report|review|document|memo|chapter|essay|book|thesis|trial|analysis|bill|act|"
    "specification|survey"
)
_POINTER = re.compile(
    r"\W*(?:(?:in|for|at|on|by|with|to|of|from|all|all of|after|despite|because of|under) )?"
    rf"(?:this(?! (?:{_OWN})\b)|these|those(?! who)|that|such|which"
    r"|the (?:latter|former(?= (?:is|was|has)\b)|same|others?|pair|two of them|rest))\b(?!-)"
)
_CONNECTIVE = re.compile(
    r"\W*(?:(?:and|but|or|nor|yet|then|however|instead|also|moreover|furthermore|nevertheless"
    r"|nonetheless|therefore|thus|hence|consequently|otherwise|besides|likewise|similarly"
    r"|conversely|additionally|another|others?|secondly|thirdly|lastly|so(?! far| many| much)"
    r"|even so|for (?:example|instance)|as a result|in (?:contrast|turn|response|other words)"
    r"|on the other hand|by (?:contrast|comparison))\b(?!-)"
    r"|(?:first|second|third|fourth|finally|next|still|again|indeed|rather|plus|further"
    r"|in addition|in fact|specifically|in particular|there|meanwhile) ?,)"
)
_WITHIN = re.compile(  # these point back from anywhere in a sentence's first clause
    rf"^[^,\"]*\b(?:this(?! (?:{_OWN}|country|time)\b)|these(?! days)|those(?! (?:who|of|in|with))"
    r"|such(?! as)|the (?:latter|aforementioned|above))\b|^(?:since|as) (?:he|she|they)\b"
)
_ATTRIBUTION = re.compile(r"\b(?:said|says|told|tells|wrote|added|asked|according to)\b")
_CAPITALS = re.compile(r"\b[A-Z][^\W\d_]*(?:[-'’][A-Za-z]{2,}|\.? (?!I\b)[A-Z][^\W\d_]*)*")
_STOP = re.compile(r"""[.!?…:]["'’”)\]\d ]*$""")
_TITLES = frozenset({"Mr", "Mrs", "Ms", "Miss", "Dr", "Sir"})
_COMMON = 0.2  # the share of stories that have a word, above which a capital does not make a name
DOUBTFUL = [KINDS.index(kind) for kind in ("caption", "byline", "fragment")]
_CHARACTER = 3  # mentions
_LARGEST_BUNDLE = 3  # sentences, besides those that introduce a story's characters
_LARGEST_CAST = 20  # and with those


@dataclass(frozen=True)
class Context:
    """All but `cast` have a value for each sentence."""

    is_barred: np.ndarray  # a caption, a credit, a link or a repeat
    is_scrap: np.ndarray  # that, or any other that cannot be made to stand alone
    needs: list[frozenset[int]]  # itself, and all that must come with it
    names: list[list[Name]]
    cast: list[tuple[int, list[int]]]  # by mentions: a character's introduction, and earlier uses


def context_of(texts: Texts, english: Statistics, *, is_story: bool) -> Context:
    """For one text."""
    sentences, speech = texts.terms.sentences, texts.faults.speech
    is_barred, is_scrap = _unfit(texts, is_story)
    named = _names(sentences, english)
    mentions = Counter(name[-1] for own in named for name in own)
    needs: list[frozenset[int]] = []
    chains: list[int] = []  # how many sentences in a row each one ends
    introduced: dict[str, int] = {}  # a story's characters
    previous = None
    for i, sentence in enumerate(sentences):
        own, chain = {i}, 1
        if _leans(sentence.lower(), is_story):
            if previous is None:
                is_scrap[i] |= not is_story
            else:
                own, chain = own | needs[previous], chains[previous] + 1
                is_scrap[i] |= is_scrap[previous] or chain > _LARGEST_BUNDLE
        own = own.union(*(needs[introduced[n[-1]]] for n in named[i] if n[-1] in introduced))
        is_scrap[i] |= len(own) > _LARGEST_CAST
        needs.append(frozenset({i} if is_scrap[i] else own))
        chains.append(chain)
        for name in named[i] if is_story and not is_scrap[i] else ():
            if mentions[name[-1]] >= _CHARACTER and speech[i] < 0.5:
                introduced |= {word: i for word in name if word not in introduced}
        previous = previous if is_barred[i] else i

    earlier: dict[str, list[int]] = {word: [] for word, _ in mentions.most_common()}
    for i, word in ((i, name[-1]) for i, own in enumerate(named) for name in own):
        earlier[word] += [i] * (i < introduced.get(word, 0))
    cast = [(introduced[word], uses) for word, uses in earlier.items() if word in introduced]
    return Context(is_barred, is_scrap, needs, named, cast)


def _unfit(texts: Texts, is_story: bool) -> tuple[np.ndarray, np.ndarray]:
    """`is_barred`, and those that are scraps whatever surrounds them."""
    found, lowered = texts.faults.found, [each.lower() for each in texts.terms.sentences]
    if is_story:
        return texts.is_spare.copy(), texts.is_spare | found[:, FRAGMENT]
    is_barred = texts.is_spare | [bool(_FURNITURE.search(each)) for each in lowered]
    # Above punctuated prose, a line with no stop is a title, a byline or a standfirst.
    has_stop = np.array([bool(_STOP.search(each[-12:])) for each in lowered])
    is_barred[: has_stop.argmax()] |= has_stop.mean() > 0.5
    # CNN/DailyMail adds a spaced stop to each heading and link.
    is_spaced = np.array([each.endswith(" .") for each in lowered])
    is_barred |= is_spaced & (is_spaced.mean() < 0.5)
    is_bare_quote = (texts.faults.speech > 0.5) & [not _ATTRIBUTION.search(s) for s in lowered]
    is_bare_quote |= [each.count('"') % 2 == 1 for each in lowered]  # part of a longer one
    is_question = [each.rstrip("\"') ").endswith("?") for each in lowered]
    return is_barred, is_barred | found[:, DOUBTFUL].any(1) | is_bare_quote | is_question


def _leans(lower: str, is_story: bool) -> bool:
    """Whether it needs the sentence before it. A story's `and then` does not."""
    if _PRONOUN.match(_QUOTED.sub(" ", lower)) or _POINTER.match(lower):
        return True
    return not is_story and bool(_CONNECTIVE.match(lower) or _WITHIN.search(lower))


def _names(sentences: Sequence[str], english: Statistics) -> list[list[Name]]:
    """Each sentence's runs of capitalised words. A text in lower case has none."""
    lower = {word for each in sentences for word in WORD.findall(each) if word.islower()}

    def is_common(word: str) -> bool:
        stories = english.table.get(stem_of(word), [0])[0]
        return word.lower() in lower or stories > _COMMON * english.stories

    def within(sentence: str) -> Iterator[Name]:
        for match in _CAPITALS.finditer(sentence):
            words = match[0].replace(".", "").split()
            before = sentence[max(0, match.start() - 4) : match.start()].rstrip()
            opens = not (before[-1:].isalnum() or before.endswith(","))
            words = words[opens and is_common(words[0]) :]
            if name := [word for word in words if word not in _TITLES and len(word) > 1]:
                yield name

    return [list(within(sentence)) for sentence in sentences]
