"""The methods, by row id. Each loads only what it needs."""

from collections.abc import Callable
from importlib import import_module
from itertools import accumulate
from typing import get_args

import numpy as np

from experiments._config.overrides import suggestion
from experiments._fiction.settings import ScorerName
from experiments._summarize.choice import Choice, Method, best
from experiments._summarize.sentences import Passage
from experiments._summarize.settings import Length, SummarizeRequest, SummarizeSettings
from stas_core import Document, UserError
from stas_core.files import fingerprint
from summarizers.baselines import random_scores

_TEXTRANKS = ("textrank_tfidf", "textrank_bert", "textrank_skipthought")
_PACSUMS = ("pacsum_tfidf", "pacsum_bert", "pacsum_roberta")
_MODULES = {
    **dict.fromkeys([*_TEXTRANKS, *_PACSUMS], "graphs"),
    **dict.fromkeys(["stas", "stas_one_pass", "stas_plus"], "stas"),
    "stas_pacsum": "combination",
    **dict.fromkeys(get_args(ScorerName), "fiction"),
}


def method_name(settings: SummarizeSettings) -> str:
    name = settings.method or ("stas" if settings.checkpoint else "coverage")
    known = [*_PLAIN, *_MODULES]
    if name not in known:
        hint = suggestion(name, known) or f" Choose among {', '.join(known)}."
        raise UserError(f"there is no method '{name}'.{hint}")
    return name


def load_method(name: str, request: SummarizeRequest) -> Method:
    if name in _MODULES:
        return import_module(f"experiments._summarize.{_MODULES[name]}").load(name, request)
    seed = request.settings().seed if name == "random" else 0
    return Method(lambda passage, length: _PLAIN[name](passage, length, seed))


def _coverage(passage: Passage, length: Length, seed: int) -> Choice:
    from summarizers.coverage.shipped import choose

    picks, scores = choose(
        passage.sentences, passage.genre, count=length.sentences, words=length.words
    )
    return Choice([int(pick) for pick in picks], scores)


def _lead(passage: Passage, length: Length, seed: int) -> Choice:
    n = len(passage.sentences)
    count = length.sentences or sum(end <= (length.words or 0) for end in accumulate(passage.sizes))
    return Choice(list(range(min(count, n))), 1 / np.arange(1, n + 1))


def _random(passage: Passage, length: Length, seed: int) -> Choice:
    document = Document(fingerprint(passage.sentences), tuple(passage.sentences))
    [scores] = random_scores([document], [len(passage.sentences)], seed)
    return Choice(best(passage, scores, length, passage.sentences), scores)


def _paragraph_first(passage: Passage, length: Length, seed: int) -> Choice:
    """Later sentences only fill up a count."""
    scores = np.zeros(len(passage.sentences))
    scores[passage.paragraph_starts] = 1
    picks = best(passage, scores, length)
    return Choice([pick for pick in picks if length.sentences or scores[pick]], scores)


_PLAIN: dict[str, Callable[[Passage, Length, int], Choice]] = {
    "coverage": _coverage,
    "lead3": _lead,
    "random": _random,
    "paragraph_first": _paragraph_first,
}
