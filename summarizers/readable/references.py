"""Words by which prose refers back, such as `the plan` or a bare surname, and whether a summary
has said what they mean."""

import re

import numpy as np

from summarizers.coverage.selector import Texts
from summarizers.coverage.terms import WORD, stem_of
from summarizers.readable.context import Context

_DEFINITE = re.compile(r"\b[Tt]he ([a-z]{3,})(?: ([a-z]{3,})\b)?(?![\w-]| of\b| [A-Z])")
_ACRONYM = re.compile(r"\(([A-Z]{2,})\)")  # where it is spelled out
_UNNAMED = re.compile(  # a pronoun that comes before any name or word for a person
    r"(?:An?|The|In|At|On|For|After|\w+ing|\w+ly)"
    r"(?: (?!\w*(?:m[ae]n|er|or|ist|ent|ant|boy|girl|teen)\b)[a-z\d,-]+)* (?:he|she|him|his|her)\b"
)
_FUNCTION = frozenset(
    """and are but can could did for from had has have into may not said says that the their was
    were which who will with would about after also been before over when while""".split()  # noqa: SIM905
)
# These need no introduction.
_KNOWN = frozenset(
    """world country nation public government police first last next most best past future time
    day week year end way united internet media""".split()  # noqa: SIM905
)
_NAME, _SUBJECT, _PHRASE = 2.0, 1.5, 0.6  # how much a reader misses each kind


class References:
    def __init__(self, texts: Texts, context: Context) -> None:
        self._terms = terms = texts.terms
        term_of = {terms.stems[stem]: term for term, stem in enumerate(terms.stem.tolist())}
        seen: set[str] = set()  # the stems of the sentences so far
        in_full_names: set[str] = set()
        self._unnamed = np.zeros(len(terms.sentences))
        found: list[tuple[int, int, float]] = []
        for i, sentence in enumerate(terms.sentences):
            bare = [name[0] for name in context.names[i] if len(name) == 1]
            full = {word for name in context.names[i] if len(name) > 1 for word in name}
            own = [(word, _NAME) for word in bare if word in in_full_names and word not in full]
            full |= set(_ACRONYM.findall(sentence))
            for match in _DEFINITE.finditer(sentence):
                words = [w for w in match.groups() if w and w not in _FUNCTION]
                said = [word for word in words if stem_of(word) in seen]
                if said and match[1] not in _KNOWN:
                    own.append((said[-1], _PHRASE if match.start() else _SUBJECT))
            weights = {term_of.get(stem_of(word)): weight for word, weight in own}
            found += [(i, term, weight) for term, weight in weights.items() if term is not None]
            if i and _UNNAMED.match(sentence):  # whoever is meant was in the sentence before
                self._unnamed[i] = _SUBJECT
            if not context.is_barred[i]:
                in_full_names |= full
                seen.update(map(stem_of, WORD.findall(sentence)))
        sentences, stems, self._weight = np.array(found, float).reshape(-1, 3).T
        self._sentence, self._term = sentences.astype(int), stems.astype(int)

    def dangling(self, is_picked: np.ndarray) -> np.ndarray:
        """[sentences]: the weight of each one's references that no earlier pick has introduced."""
        terms, n = self._terms, len(is_picked)
        said, mentions = np.full(len(terms), n), is_picked[terms.sentence]
        np.minimum.at(said, terms.term[mentions], terms.sentence[mentions])
        unsaid = self._weight * (said[self._term] >= self._sentence)
        return np.bincount(self._sentence, unsaid, n) + self._unnamed * ~np.roll(is_picked, 1)
