"""Term rates for news, from the article alone and twelve constants. No summary is read."""

from dataclasses import dataclass

import numpy as np

from evaluation.ragged import places_within
from summarizers.coverage.selector import Goal, Texts
from summarizers.coverage.terms import Statistics, stem_of

SENTENCES = 3  # what the constants are tuned for
# Words of a speaker, a reporter or a caption, which a summary in the third person has no use for.
_VOICE = (
    "i me my we us our you your m re ve ll d t n don didn said told added according mr mrs ms miss "
    "dr cnn mailonline sportsmail pictured left right centre yesterday today tonight however here "
    "very really"
)


@dataclass(frozen=True)
class NewsConstants:
    """The defaults are where tuning began. constants.yaml has where it ended.

    They are rounded from a Poisson fit to 1,500 validation articles.
    """

    stems: float = 45.0  # how many of a summary's tokens the article has too
    pairs: float = 24.0  # and how many of its pairs
    decay: float = 0.75  # a mention weighs (its sentence's position + offset) ** −decay
    offset: float = 3.0
    centrality: float = 0.5  # more in a sentence of the article's recurring words
    speech: float = 0.6  # less in a quotation
    trailing: float = 0.01  # less for each token before it in its sentence
    power: float = 1.15  # a term's rate goes as its mentions' summed weight ** power
    commonness: float = 0.08  # less for a word that is common in any English
    voice: float = 0.9  # less for a word of `_VOICE`
    summary_length: float = 40.0
    fault_cost: float = 2.0

    def goal(self) -> Goal:
        return Goal(self.summary_length, 1.0, self.fault_cost)


class NewsRates:
    """Of `english` it reads only how often each stem occurs in the stories."""

    def __init__(self, texts: Texts, english: Statistics) -> None:
        self._terms = terms = texts.terms
        self._speech, self._place = texts.faults.speech, places_within(terms.lengths)
        stories, mentions = english.of(terms.stems)[:, :2].T
        self._commonness = np.log1p(mentions)[terms.stem]  # [singles]
        voice = set(map(stem_of, _VOICE.split()))
        self._is_voice = np.array([stem in voice for stem in terms.stems], bool)[terms.stem]

        idf = np.log((english.stories + 2) / (stories + 1))[terms.stem] * ~self._is_voice
        recurrence = terms.over_sentences(idf * np.log(terms.counts[: terms.singles]))
        self._centrality = recurrence / terms.over_sentences(idf).clip(1)  # [sentences]

    def rates(self, c: NewsConstants, emphasis: np.ndarray | float = 0.0) -> np.ndarray:
        """[terms]. `emphasis` is added to the log weight of each sentence."""
        terms, n = self._terms, self._terms.singles
        of_sentence = c.centrality * self._centrality - c.speech * self._speech + emphasis
        of_sentence -= c.decay * np.log(terms.position + c.offset)
        of_token = np.exp(of_sentence.repeat(terms.lengths) - c.trailing * self._place)
        mass = terms.total(np.concatenate([of_token, of_token[terms.pair_start]])) ** c.power
        of_stem = np.exp(-c.commonness * self._commonness - c.voice * self._is_voice)
        stems = mass[:n] * of_stem
        pairs = mass[n:] * np.sqrt(of_stem[terms.left] * of_stem[terms.right])
        return np.concatenate([c.stems * terms.shares(stems), c.pairs * terms.shares(pairs, n)])
