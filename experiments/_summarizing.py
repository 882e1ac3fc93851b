"""Users' texts to summaries. Nothing of the text is written to disk."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from datamodules._text import TextRecipe, text_processor
from experiments._overrides import bounded
from experiments._request import Request
from experiments._settings import Settings
from experiments._user_texts import UserText, read_user_texts
from stas_core import Document, UserError
from stas_core._console import notice, printable, progress
from summarizers._selection import Selector

if TYPE_CHECKING:
    from experiments._text_scorer import TextScorer

_ONE_PASS = {"rank.attention": "unmasked", "rank.prior": "uniform"}


@dataclass
class SummarizeSettings(Settings):
    method: Literal["stas", "stas_one_pass", "lead3"] = "stas"
    sentences: int = bounded(3, 1)
    format: Literal["text", "json"] = "text"
    long: Literal["truncate", "windows"] = "windows"


def summarize(sources: Sequence[str], pairs: Sequence[str]) -> Iterator[str]:
    """What to print for each document. Every file is checked before the first is summarized."""
    request = Request.parse(SummarizeSettings, pairs)
    texts = [text for source in sources for text in read_user_texts(source)]
    scorer = _scorer(request)
    request = request.implying({"text": scorer.text.splitter if scorer else "builtin"})
    settings = request.settings()
    shortened = 0
    for text in progress(texts, "Summarizing", unit="doc", leave=False):
        if isinstance(text.content, list):
            sentences = words = text.content
        else:
            [sentences] = text_processor(TextRecipe(settings.text, ptb=False)).split([text.content])
            if not sentences:
                raise UserError(f"{text.place} has no words. Give it some, or leave it out.")
            words = scorer.as_in_training(sentences) if scorer else sentences
        scores = scorer.scores(words) if scorer else 1 / np.arange(1, len(sentences) + 1)
        shortened += len(scores) < len(sentences)
        blocking = scorer is not None and settings.rank.blocking
        selected = _select(Document(text.place, tuple(words)), scores, settings.sentences, blocking)
        if settings.format == "json":
            yield _as_json(text, sentences, scores, selected)
        else:
            heading = [f"# {text.place}"] * (len(texts) > 1)
            lines = [*heading, *(" ".join(sentences[i].split()) for i in selected)]
            yield printable("\n".join(lines)) + "\n" * len(heading)
    if shortened:
        notice(
            f"Only the start of {shortened:,} of the {len(texts):,} texts was read. "
            "long=windows reads them whole."
        )


def _scorer(request: Request[SummarizeSettings]) -> "TextScorer | None":
    settings = request.settings()
    if settings.method == "lead3":
        return None
    if not settings.checkpoint:
        raise UserError(
            f"method={settings.method} needs checkpoint=FILE. `python -m experiments.train` makes "
            "one and prints its path. method=lead3 needs none."
        )
    from experiments._text_scorer import TextScorer

    if settings.method == "stas":
        return TextScorer(request, settings)
    notice("stas_one_pass is an approximation of STAS: unmasked attention and a uniform r̃.")
    return TextScorer(request, request.settings(_ONE_PASS))


def _select(document: Document, scores: np.ndarray, count: int, blocking: bool) -> list[int]:
    """In document order. Unlike a table's, it is filled up when blocking leaves too few."""
    count = min(count, len(scores))
    selector = Selector([document], [len(scores)], count=count, blocking=blocking, decimals=None)
    picks = [i for i in selector.select(scores[None]).picks[0].tolist() if i >= 0]
    by_score = np.argsort(-scores, kind="stable").tolist()
    return sorted(list(dict.fromkeys(picks + by_score))[:count])


def _as_json(text: UserText, sentences: list[str], scores: np.ndarray, selected: list[int]) -> str:
    padded = scores.tolist() + [None] * (len(sentences) - len(scores))
    named = {} if text.id is None else {"id": text.id}
    return json.dumps(named | {"sentences": sentences, "scores": padded, "selected": selected})
