"""A readable summary of news, which opens with the main event, or of a report."""

import re
from dataclasses import dataclass

import numpy as np

from summarizers.coverage import shipped
from summarizers.coverage.news import SENTENCES, NewsConstants, NewsRates
from summarizers.coverage.selector import Matches, Texts, densities
from summarizers.readable.bundles import Bundles
from summarizers.readable.context import DOUBTFUL, Context
from summarizers.readable.references import References


@dataclass(frozen=True)
class _Genre:
    """Chosen on validation. The costs are in matches."""

    constants: NewsConstants
    token_cost: float  # in a summary of so many sentences
    dangling_cost: float  # for each unit of `References.dangling`
    jump_cost: float  # for a sentence that does not follow on from a pick


_NEWS = _Genre(
    NewsConstants(stems=50, pairs=30, decay=1.0, centrality=0.55),
    token_cost=0.18,
    dangling_cost=8.0,
    jump_cost=3.0,
)
_REPORT = _Genre(
    NewsConstants(70, 25, decay=0.55, centrality=0.6, power=1.1, commonness=0.1, voice=0.3),
    token_cost=0.07,
    dangling_cost=1.2,
    jump_cost=0.3,
)
_WORDS = 80  # in about `SENTENCES` sentences
_BARRED_WEIGHT, _FINDING_WEIGHT = -2.0, 1.3  # added to the log weight of a sentence's mentions
_FINDING = re.compile(
    r"\b(?:we (?:\w+ )?(?:propose|present|introduce|show|find|found|demonstrate|conclude|argue"
    r"|develop|describe|recommend|report)|this (?:paper|work|study|article|report|review|document"
    r"|memo|bill|act|essay|specification)|in (?:conclusion|summary)|conclu(?:de[sd]?|sions?)"
    r"|(?:results|findings|evidence|data) (?:\w+ )?(?:shows?|suggests?|indicates?)"
    r"|(?:aim|purpose|objective) (?:of|is|was))\b"
)
_OPENING = 9  # sentences, among which the main event is looked for
_MARGIN = 1.0  # in log odds, by which a later one must beat the first two
# The log odds that a sentence states it. docs/methods/ours.md says how they were fitted.
_ODDS = {"position": -1.9, "matches": 2.8, "length": -0.25, "leans": -0.6, "speech": -0.45}
_ODDS_OF_WORDS = {
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|yesterday|today|tonight|last night"
    r"|this (?:week|month|morning))\b": 1.2,
    r"\b(?:has|have) (?:been |\w+ed\b)|\b(?:new|now)\b": 0.65,
    r"\b(?:you|your|i|we|my|our)\b": -0.9,
    r"\b(?:(?:1\d|20)\d\d|ago|had)\b": -0.6,
    r"^the\b": -0.3,
}


def summarize_prose(
    texts: Texts, context: Context, count: int | None, words: int | None, *, is_news: bool
) -> tuple[list[int], np.ndarray]:
    """The picks, and each sentence's score."""
    terms, model = texts.terms, NewsRates(texts, shipped.statistics())
    emphasis = _BARRED_WEIGHT * context.is_barred
    if not is_news:
        is_finding = [bool(_FINDING.search(each.lower())) for each in terms.sentences]
        emphasis += _FINDING_WEIGHT * np.array(is_finding)
    genre = _NEWS if is_news else _REPORT
    rates, references = model.rates(genre.constants, emphasis), References(texts, context)
    stretch = count / SENTENCES if count else (words or 0) / _WORDS
    search = Bundles(texts, context, texts.mentions.worth(stretch * rates, 1), count, words)
    lengths = genre.token_cost * terms.lengths * (count is not None)
    leans = np.array([len(own) > 1 for own in context.needs])
    previous = np.maximum.accumulate(np.where(context.is_barred, -1, terms.position))
    previous = np.concatenate([[-1], previous[:-1]])  # past any captions and credits

    def costs(is_picked: np.ndarray) -> np.ndarray:
        jumps = ~leans & (previous >= 0) & ~is_picked[previous]
        dangling = references.dangling(is_picked) * np.where(leans, 0.5, 1)
        return lengths + genre.dangling_cost * dangling + genre.jump_cost * jumps

    search.costs, is_allowed = costs, ~context.is_scrap
    if is_news:
        opening = _opening(texts, context, model, references)
        search.add_if_it_fits(opening)
        search.add_if_it_fits([i for i in opening[:1] if not context.is_scrap[i]])
        start = search.is_picked.argmax()
        is_allowed &= [min(own) >= start for own in context.needs]
        # What leans on the opening may follow it, even if the opening could not stand alone.
        after = np.flatnonzero(search.is_picked[previous] & (previous >= 0) & ~context.is_barred)
        is_allowed[after] |= ~texts.faults.found[after][:, [0, *DOUBTFUL]].any(1)  # 0 is dialogue
    search.fill(is_allowed)
    return search.finished(), densities(texts, rates, genre.constants.goal())


def _opening(texts: Texts, context: Context, model: NewsRates, references: References) -> list[int]:
    """The article's own first sentence or two, which never dangle, unless they are an anecdote.

    Then it is a later sentence that states the main event and can be read alone. Always starting at
    the best early sentence reads worse than LEAD-3, as later ones rest on what was skipped.
    """
    terms, early = texts.terms, np.flatnonzero(~context.is_barred)[:_OPENING]
    if not len(early):
        return []
    anywhere = model.rates(NewsConstants(decay=0))
    matches = Matches(texts.mentions, texts.mentions.worth(anywhere, 1)).gains()
    leans = np.array([len(context.needs[i]) > 1 for i in early])
    features = {
        "position": np.log1p(range(len(early))),
        "matches": np.log(matches[early] + 0.5),
        "length": np.log(terms.lengths[early]),
        "leans": leans,
        "speech": texts.faults.speech[early],
    }
    odds = np.sum([weight * features[name] for name, weight in _ODDS.items()], axis=0)
    for pattern, weight in _ODDS_OF_WORDS.items():
        odds += weight * np.array(
            [bool(re.search(pattern, terms.sentences[i].lower())) for i in early]
        )
    dangles = references.dangling(np.zeros(len(matches), bool))[early] > 0
    dangles |= [terms.sentences[i].lower().startswith(("the ", '"')) for i in early]
    alone = np.where(leans | dangles | context.is_scrap[early], -np.inf, odds)
    best = int(alone.argmax())
    if alone[best] > odds[: 1 + (best > 1)].max() + _MARGIN:
        return [int(early[best])]
    return early[: 1 + (odds[:2].argmax() or context.is_scrap[early[0]])].tolist()
