"""Expected coverage with the constants and term statistics that come with the package.

`python -m experiments.calibrate` makes both files anew, in its output folder.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import yaml

from stas_core import UserError
from stas_core.files import file_digest
from summarizers.coverage.fiction import STORY_SENTENCES, WORDS, FictionConstants, FictionRates
from summarizers.coverage.news import SENTENCES, NewsConstants, NewsRates
from summarizers.coverage.selector import Goal, Texts, densities, select
from summarizers.coverage.terms import FORMAT, Statistics

Genre = Literal["news", "fiction"]
CONSTANTS, STATISTICS = (Path(__file__).parent / name for name in ("constants.yaml", "terms.jsonl"))
VERSION = 2  # raise it with any change to the code that could change a pick


def choose(
    sentences: Sequence[str], genre: Genre, *, count: int | None = None, words: int | None = None
) -> tuple[list[int], np.ndarray]:
    """Exactly min(`count`, n) sentences, or at most `words` whitespace words, in document order.

    Also a score for every sentence, from 0 to 1: the share of its stems and pairs that a summary of
    the usual length is expected to hold too. The picks are the best set, and repeats and faults
    count against a set, so they need not have the highest scores.
    """
    size = words if count is None else count
    if size is None or size < 0 or None not in (count, words):
        raise ValueError("give either count or words, and not below 0")
    if not sentences:
        return [], np.zeros(0)
    texts = Texts([sentences])
    if genre == "news":
        news = NewsConstants(**constants(genre))
        rates, goal = NewsRates(texts, statistics()).rates(news), news.goal()
        usual = goal.summary_length if count is None else SENTENCES
    else:
        fiction = FictionConstants(**constants(genre))
        rates, goal = FictionRates(texts, statistics()).rates(fiction), fiction.goal()
        usual = WORDS if count is None else STORY_SENTENCES
    scores = densities(texts, rates, goal)
    if size == 0 or size >= (texts.terms.words.sum() if count is None else len(sentences)):
        return list(range(len(sentences) * (size > 0))), scores
    return select(texts, *stretched(rates, goal, size / usual), count=count, words=words)[0], scores


def stretched(rates: np.ndarray, goal: Goal, factor: float) -> tuple[np.ndarray, Goal]:
    """For an unseen summary that is `factor` times as long as usual."""
    return rates * factor, replace(goal, summary_length=goal.summary_length * factor)


@cache
def constants(genre: Genre) -> dict[str, float]:
    content = yaml.safe_load(CONSTANTS.read_bytes())
    _check_format(CONSTANTS, content["format"])
    return content[genre]["constants"]


@cache
def statistics() -> Statistics:
    return read_terms(STATISTICS)


def digests() -> list[str]:
    return [file_digest(path) for path in (CONSTANTS, STATISTICS)]


def read_terms(path: Path) -> Statistics:
    text = path.read_text("ascii")
    _check_format(path, json.loads(text.partition("\n")[0])["format"])
    return Statistics.from_lines(text)


def _check_format(path: Path, version: int) -> None:
    if version > FORMAT:
        raise UserError(
            f"{path} has format {version}, and this release reads up to {FORMAT}. Upgrade "
            "stas-suite, or put back the file that came with it."
        )
