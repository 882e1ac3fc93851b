"""Beam search over many documents at once, for any decoder that keeps its own states."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import torch
from torch import Tensor

from stas_core import RunError

_MIXER = 6364136223846793005  # for hashes, which wrap round in 64 bits


class Decoding(Protocol):
    """A decoder at work on D documents, with K hypotheses for each. K is 1 at first."""

    def step(self, tokens: Tensor) -> Tensor:
        """From each hypothesis's last token, [D, K], to log p of its next one, [D, K, tokens]."""

    def reorder(self, rows: Tensor, documents: Tensor | None) -> None:
        """Go on with these `rows` of the D·K hypotheses. `documents` are those left, or all."""


@dataclass(frozen=True)
class Search:
    start: int
    stop: int
    width: int
    min_length: int  # tokens before `stop` may come
    max_length: int
    penalty: Callable[[int], float] = float  # of the length with `stop`. It divides log p
    # A document is done once `width` hypotheses have ended, or once its leading one has.
    ends: Literal["count", "leader"] = "count"
    banned: Sequence[int] = ()
    # [tokens]: which begin a word. With it, no hypothesis repeats a trigram of whole words.
    starts_word: Tensor | None = None


@torch.no_grad()
def beam_search(
    decoding: Decoding, documents: int, search: Search, device: torch.device
) -> list[list[int]]:
    """Each document's best tokens, without `start` and `stop`.

    A hypothesis that `max_length` cuts off counts only if none has ended, or under `leader`.
    """
    best: list[tuple[float, list[int]]] = [(-math.inf, [])] * documents
    left = torch.arange(documents, device=device)
    ended = torch.zeros_like(left)
    written = left.new_full((documents, 1), search.start)  # [D·K, length]
    scores = torch.zeros(documents, 1, device=device)  # [D, K]
    is_undefined = torch.tensor(False, device=device)
    trigrams = None if search.starts_word is None else _Trigrams(search.starts_word, written)

    def offer(is_offered: Tensor, totals: Tensor, rows: Tensor, length: int) -> None:
        top, place = totals.masked_fill(~is_offered, -math.inf).max(1)
        [own] = torch.where(top > -math.inf)
        texts = written[rows[own, place[own]], 1:].tolist()
        for document, total, text in zip(left[own].tolist(), top[own].tolist(), texts, strict=True):
            if (score := total / search.penalty(length)) > best[document][0]:
                best[document] = score, text

    for length in range(1, search.max_length + 1):
        log_p = decoding.step(written[:, -1].view_as(scores))
        log_p[..., [*search.banned, *[search.stop] * (length <= search.min_length)]] = -math.inf
        if trigrams:
            trigrams.ban(log_p.flatten(0, 1), written[:, 1:])
        # Each hypothesis can end only once, so twice the width leaves enough that go on.
        totals = log_p.add_(scores[..., None]).flatten(1)
        totals, places = totals.topk(min(2 * search.width, totals.shape[1]))
        is_undefined |= totals.isnan().any()  # topk takes a NaN for the largest
        tokens, first = places % log_p.shape[2], torch.arange(len(left), device=device)
        rows = first[:, None] * scores.shape[1] + places // log_p.shape[2]
        is_stop, is_possible = tokens == search.stop, totals > -math.inf
        has_ended = is_stop & is_possible & ((~is_stop).cumsum(1) < search.width)
        is_stuck = ~(is_possible & ~is_stop).any(1)
        ended = ended + has_ended.sum(1)
        offer(has_ended, totals, rows, length)
        if (is_lost := is_stuck & (ended == 0)).any():  # every next token is banned
            offer(is_lost[:, None], scores, torch.arange(len(written)).to(left).view_as(scores), 1)
        is_done = has_ended[:, 0] if search.ends == "leader" else ended >= search.width
        [going] = torch.where(~(is_done | is_stuck))
        if not len(going):
            break
        scores, kept = totals.masked_fill(is_stop, -math.inf)[going].topk(
            min(search.width, totals.shape[1])
        )
        rows, tokens = (each[going].gather(1, kept).flatten() for each in (rows, tokens))
        decoding.reorder(rows, going if len(going) < len(left) else None)
        left, ended = left[going], ended[going]
        written = torch.cat([written[rows], tokens[:, None]], 1)
        if trigrams:
            trigrams.advance(rows, tokens)
    else:
        competes = (ended == 0) | (search.ends == "leader")
        rows = torch.arange(len(written), device=device).view_as(scores)
        offer(competes[:, None], scores, rows, search.max_length)
    if is_undefined:
        raise RunError(
            "the decoder gave a probability that is not a number. Check the model's weights, or "
            "decode with trainer.precision=32-true."
        )
    return [text for _, text in best]


class _Trigrams:
    """For each token so far, a hash of its context: the two words before, and its word's start."""

    def __init__(self, starts_word: Tensor, written: Tensor) -> None:
        self._starts_word = starts_word.to(written.device)
        self._words = written.new_tensor([-3, -2, -1]).expand(len(written), 3)  # the last three
        self._contexts = written[:, :0]

    def ban(self, log_p: Tensor, tokens: Tensor) -> None:
        """Strike out each token that once ended a word in the context that it would have now."""
        starts = self._starts_word[tokens]  # [hypotheses, length]
        ends = torch.cat([starts[:, 1:], torch.ones_like(starts[:, :1])], 1)
        rows, places = torch.where(ends & (self._contexts == self._context(starts)))
        log_p[rows, tokens[rows, places]] = -math.inf

    def advance(self, rows: Tensor, tokens: Tensor) -> None:
        self._words, starts = self._words[rows], self._starts_word[tokens][:, None]
        self._contexts = torch.cat([self._contexts[rows], self._context(starts)], 1)
        piece = tokens[:, None] + 1
        begun = torch.cat([self._words[:, 1:], piece], 1)
        longer = torch.cat([self._words[:, :2], self._words[:, 2:] * _MIXER + piece], 1)
        self._words = torch.where(starts, begun, longer)

    def _context(self, starts: Tensor) -> Tensor:
        a, b, c = self._words.chunk(3, 1)
        return torch.where(starts, _hash(b, c, torch.zeros_like(c)), _hash(a, b, c))


def _hash(*parts: Tensor) -> Tensor:
    value = torch.zeros_like(parts[0])
    for part in parts:
        value = (value ^ (value >> 29) ^ part) * _MIXER + 1
    return value
