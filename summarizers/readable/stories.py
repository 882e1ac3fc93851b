"""A readable summary of a story, which introduces its characters and reaches its ending."""

from dataclasses import replace

import numpy as np

from summarizers.coverage import shipped
from summarizers.coverage.fiction import (
    STORY_SENTENCES,
    WORDS,
    FictionConstants,
    FictionRates,
    name_shares,
)
from summarizers.coverage.selector import Texts, densities, select
from summarizers.readable.bundles import Bundles
from summarizers.readable.context import Context

LONG_SUMMARY = 450  # words, from which the plot no longer comes first unless that is asked for
_CAST, _CAST_SHARE = 2, 0.3  # the characters who are always introduced, within this of the room
_COMMON = 0.84  # the share of stories that have a stem, from which it says nothing of one plot
# Chosen on validation. Costs are in matches.
_PLOT_WEIGHT = 5.0  # of each of a plot word's first two mentions, beside any other word
_SENTENCE_COST, _SPEECH_COST = 2.5, 4.0  # the second is for ten tokens of direct speech
_FAULT_COST = 0.5  # where overlap comes first
# The last share of the story, and the share of the summary that is kept for it.
_ENDINGS = {True: ((0.04, 0.07), (0.14, 0.12)), False: ((0.05, 0.03),)}


def summarize_story(
    texts: Texts, context: Context, count: int | None, words: int | None, *, plot: bool | None
) -> tuple[list[int], np.ndarray]:
    """The picks, and each sentence's score. `plot` puts the plot before overlap with a summary."""
    terms, english = texts.terms, shipped.statistics()
    constants = FictionConstants(**shipped.constants("fiction"))
    usual, goal = FictionRates(texts, english).rates(constants), constants.goal()
    stretch = count / STORY_SENTENCES if count else (words or 0) / WORDS
    rates, stretched = shipped.stretched(usual, goal, stretch)
    plot = stretch * WORDS < LONG_SUMMARY if plot is None else plot

    worth = texts.mentions.worth(rates, 1 if plot else goal.pair_weight)
    if plot:
        is_telling = np.zeros(len(terms), bool)
        stories = english.of(terms.stems)[terms.stem, 0]
        is_telling[: terms.singles] = (stories < _COMMON * english.stories) & (
            name_shares(terms) < 0.5
        )
        worth[is_telling.repeat(terms.counts) & (texts.mentions.k < 2)] *= _PLOT_WEIGHT
    search = Bundles(texts, context, worth, count, words)
    speech = _SPEECH_COST * texts.faults.speech * np.sqrt(terms.lengths / 10)
    costs = _SENTENCE_COST * min(1, stretch) + speech if plot else speech / 4
    search.costs = lambda is_picked: costs
    is_early = np.zeros(len(terms.lengths), bool)  # it names someone before their introduction
    for _, uses in context.cast[: None if plot else _CAST]:
        is_early[uses] = True
    is_allowed = ~context.is_scrap & [not is_early[list(own)].any() for own in context.needs]

    for introduction, _ in context.cast[:_CAST]:
        search.add_if_it_fits(context.needs[introduction], spare=1 - _CAST_SHARE)
    along = terms.lengths.cumsum() / max(terms.lengths.sum(), 1)
    for last, share in _ENDINGS[plot] if count != 1 else ():
        search.fill(is_allowed & (along > 1 - last), share=share)
    if plot:
        search.fill(is_allowed)
    else:
        texts.is_spare |= is_early
        kept, own_goal = (
            np.flatnonzero(search.is_picked),
            replace(stretched, fault_cost=_FAULT_COST),
        )
        search.add(select(texts, rates, own_goal, count=count, words=words, kept=kept.tolist())[0])
    return search.finished(), densities(texts, usual, goal)
