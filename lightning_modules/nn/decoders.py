"""STAS's two decoders: one recovers masked sentences, and one undoes a shuffle."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.batches import Sentences
from lightning_modules.card import HEAD_WIDTH, Stack
from lightning_modules.nn.layers import (
    DecoderLayer,
    Dropout,
    Packing,
    bridge,
    scaled_embedding,
    scaled_linear,
    sinusoids,
)
from stas_core import UserError

_FIRST_POSITION = 2
SPECIAL_SLOTS = 4  # after the sentences' slots: stop, pad, unknown, start


class FullSoftmax(nn.Module):
    def __init__(self, width: int, vocabulary_size: int) -> None:
        super().__init__()
        self.projection = scaled_linear(width, vocabulary_size)

    def forward(self, x: Tensor, targets: Tensor) -> Tensor:
        return -F.cross_entropy(self.projection(x).float(), targets, reduction="none")


class AdaptiveSoftmax(nn.Module):
    """Exact probabilities at a small share of the cost: rare words get narrow projections."""

    frequency_rank: Tensor

    def __init__(self, width: int, vocabulary_size: int, bands: Sequence[int]) -> None:
        super().__init__()
        self.bands = nn.AdaptiveLogSoftmaxWithLoss(
            width, vocabulary_size, bands, div_value=2, head_bias=True
        )
        self.register_buffer("frequency_rank", torch.arange(vocabulary_size))

    def fit(self, counts: Tensor) -> None:
        self.frequency_rank.copy_(counts.argsort(descending=True, stable=True).argsort())

    def forward(self, x: Tensor, targets: Tensor) -> Tensor:
        bands, head, ranks = self.bands, self.bands.head, self.frequency_rank[targets]
        band = torch.bucketize(ranks, ranks.new_tensor(bands.cutoffs), right=True)  # 0: the head
        with torch.autocast(x.device.type, enabled=False):
            x, in_head = x.float(), torch.where(band == 0, ranks, bands.shortlist_size - 1 + band)
            log_p = _LogProbability.apply(x, head.weight, head.bias, in_head)
            # Even a band that this batch does not use gets a gradient, which DDP waits for.
            for i, tail in enumerate(bands.tail):
                narrow, words = tail.children()
                [rows] = torch.where(band == i + 1)
                y, within = narrow(x.index_select(0, rows)), ranks[rows] - bands.cutoffs[i]
                log_p = log_p.index_add(
                    0, rows, _LogProbability.apply(y, words.weight, None, within)
                )
        return log_p


class _LogProbability(torch.autograd.Function):
    """log softmax(x Wᵀ + b) at the targets, without autograd's two [tokens, words] gradients."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, w: Tensor, b: Tensor | None, targets: Tensor) -> Tensor:
        p = F.linear(x, w, b).softmax(1)
        ctx.save_for_backward(x, w, targets, p)
        return p.gather(1, targets[:, None])[:, 0].clamp_min(torch.finfo(p.dtype).tiny).log()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, w, targets, p = ctx.saved_tensors  # the logits' gradient is grad × (one-hot − p)
        of_x, weighted = grad[:, None] * (w[targets] - p @ w), grad[:, None] * x
        of_w = (-weighted.T @ p).T.contiguous().index_add_(0, targets, weighted)
        of_b = (-grad @ p).index_add_(0, targets, grad) if ctx.needs_input_grad[2] else None
        return of_x, of_w, of_b, None


class SentenceDecoder(nn.Module):
    """STAS's decoder for masked sentences prediction (TransDec^M of Eq. 3–4).

    It writes a sentence token by token, from the vector that an encoder made in its place.
    """

    def __init__(
        self,
        vocabulary_size: int,
        input_width: int,
        *,
        width: int | None = None,
        layers: int = 1,
        heads: int | None = None,
        feed_forward: int | None = None,
        norm_eps: float = 1e-5,
        dropout: float = 0.1,
        softmax_bands: Sequence[int] = (),
    ) -> None:
        """By default it is as wide as its input, with heads 64 wide and a 4× feed-forward net.

        `softmax_bands` are an adaptive softmax's cuts in the words' frequency rank.
        """
        super().__init__()
        stack = _stack(layers, width or input_width, feed_forward, heads, norm_eps)
        self.bridge = bridge(input_width, stack.width)
        self.words = scaled_embedding(vocabulary_size, stack.width)
        self.drop = Dropout(dropout)
        self.layers = nn.ModuleList(
            DecoderLayer(stack, dropout, cross_attention=False) for _ in range(stack.layers)
        )
        self.softmax = (
            AdaptiveSoftmax(stack.width, vocabulary_size, softmax_bands)
            if softmax_bands
            else FullSoftmax(stack.width, vocabulary_size)
        )

    def loss(self, h: Tensor, sentences: Sequence[Sequence[int]]) -> Tensor:
        """The mean −log p of a token. `h` is [sentences, input width].

        Each sentence is its ids between a start and an end marker. The start is not predicted.
        """
        if len(h) != len(sentences) or min(map(len, sentences), default=0) < 2:
            raise UserError(
                "give one row of h for each sentence, and include the start and end tokens in each "
                "sentence."
            )
        tokens = torch.cat([torch.as_tensor(ids, device=h.device) for ids in sentences]).long()
        lengths = np.array([len(ids) for ids in sentences])
        return -self(h, Sentences(tokens, lengths, None))[0].mean()

    def forward(self, h: Tensor, sentences: Sentences) -> tuple[Tensor, Packing]:
        """log p of each token after `<s>`, `</s>` included, given its sentence's row of `h`."""
        steps = Packing(sentences.lengths - 1, h.device)
        at = _with_one_more(steps)
        width = self.words.embedding_dim
        x = math.sqrt(width) * self.words(sentences.tokens[at])  # [tokens, d]
        places = torch.arange(steps.shape[1], device=x.device) + _FIRST_POSITION
        x = self.drop(x + sinusoids(places, width).index_select(0, steps.position))
        context = steps.spread(self.bridge(h))
        for layer in self.layers:
            x = layer(x, steps, context)
        return self.softmax(x, sentences.tokens[at + 1]), steps


class PointerDecoder(nn.Module):
    """STAS's decoder for sentence shuffling (TransDec^P of Eq. 6–9).

    It points at a shuffled document's sentences in their true order. As in the authors' code, it
    attends over the document, ends on a stop slot and, unless `repeats` is false, may repeat a
    slot.
    """

    def __init__(
        self,
        input_width: int,
        *,
        max_sentences: int = 30,
        width: int | None = None,
        layers: int = 1,
        heads: int | None = None,
        feed_forward: int | None = None,
        norm_eps: float = 1e-5,
        dropout: float = 0.1,
        repeats: bool = True,
    ) -> None:
        """Its sizes default as `SentenceDecoder`'s do.

        Without `repeats`, a slot that was taken has no probability, so that need not be learned.
        """
        super().__init__()
        self.repeats = repeats
        stack = _stack(layers, width or input_width, feed_forward, heads, norm_eps)
        self.stop = max_sentences
        self.start, self.first_position = self.stop + 3, self.stop + 2
        self.bridge = bridge(input_width, stack.width)
        self.slots = scaled_embedding(self.stop + SPECIAL_SLOTS, stack.width)
        self.drop = Dropout(dropout)
        self.layers = nn.ModuleList(
            DecoderLayer(stack, dropout, cross_attention=True) for _ in range(stack.layers)
        )
        self.u = scaled_linear(stack.width, stack.width)
        self.w = scaled_linear(stack.width, stack.width)
        self.v = scaled_linear(stack.width, 1)

    def loss(self, shuffled: Sequence[Tensor], orders: Sequence[Sequence[int]]) -> Tensor:
        """The mean −log p of a step. `shuffled[d]` is a document's vectors, [n, input width].

        `orders[d][k]` is the true place of its row k.
        """
        places = [torch.as_tensor(order).sort() for order in orders]
        counts = [len(h) for h in shuffled]
        is_order = [each.values.tolist() for each in places] == [list(range(n)) for n in counts]
        if not is_order or not 0 < min(counts, default=0) <= max(counts) <= self.stop:
            raise UserError(
                f"give documents of 1 to {self.stop} sentences, and for each an order that is a "
                "permutation of its sentence indices, counted from 0."
            )
        h, slots = torch.cat(list(shuffled)), torch.cat([each.indices for each in places])
        return -self(h, np.array(counts), slots.to(h.device)).mean()

    def forward(self, h: Tensor, counts: np.ndarray, slots: Tensor) -> Tensor:
        """log p of each document's n true slots and then its stop, [sentences + documents]."""
        sentences, steps = Packing(counts, h.device), Packing(counts + 1, h.device)
        targets = steps.position.index_copy(0, _with_one_more(sentences), slots)
        logits = self._logits(h, sentences, steps, slots)
        if not self.repeats:
            taken = steps.pad(F.one_hot(targets, logits.shape[1]))
            logits = logits.masked_fill(steps.pack(taken.cumsum(1) > taken), -math.inf)
        return -F.cross_entropy(logits, targets, reduction="none")

    def restore(self, h: Tensor, counts: np.ndarray) -> Tensor:
        """The slots that it points at unaided, [sentences]: at each step the likeliest one left."""
        sentences, steps = Packing(counts, h.device), Packing(counts + 1, h.device)
        slots = sentences.lengths.new_zeros(sentences.shape)
        is_closed = torch.arange(sentences.shape[1], device=h.device) >= sentences.lengths[:, None]
        for step in range(sentences.shape[1]):
            logits = steps.pad(self._logits(h, sentences, steps, sentences.pack(slots)))[
                :, step, :-1
            ]
            slots[:, step] = logits.masked_fill(is_closed, -math.inf).argmax(1)
            is_closed.scatter_(1, slots[:, step, None], True)
        return sentences.pack(slots)

    def _logits(self, h: Tensor, sentences: Packing, steps: Packing, slots: Tensor) -> Tensor:
        """Of each slot and then the stop, given the `slots` before, [steps, N + 1]."""
        h = self.bridge(h)
        all_but_last = _with_one_more(sentences)  # of each document's steps
        all_but_first = all_but_last + 1

        previous = torch.full_like(steps.position, self.start).index_copy(0, all_but_first, slots)
        x = math.sqrt(h.shape[1]) * self.slots(previous)
        x = x + sinusoids(steps.position + self.first_position, h.shape[1])
        chosen = h.index_select(0, sentences.spread(sentences.starts) + slots)
        x = self.drop(x.index_add(0, all_but_first, chosen.to(x.dtype)))
        for layer in self.layers:
            x = layer(x, steps, h, sentences)

        keys = self.slots.weight[self.stop].expand_as(x)
        keys = keys.index_copy(0, all_but_last, h.to(keys.dtype))  # H′, then the stop key
        # Eq. 8. tanh z = 2σ(2z) − 1, whose −1 a softmax ignores, and σ is far faster on a CPU.
        by_sigmoid = x.is_cpu and not torch.is_autocast_enabled("cpu")
        scale, squash = (2, Tensor.sigmoid_) if by_sigmoid else (1, Tensor.tanh_)
        pairs = steps.spread(steps.pad(scale * self.w(keys)))  # [steps, N + 1, d]
        logits = scale * self.v(squash(pairs.add_(scale * self.u(x)[:, None])))[..., 0].float()
        if steps.real is not None:
            logits = logits.masked_fill(~steps.spread(steps.real), -math.inf)
        return logits


def _with_one_more(packing: Packing) -> Tensor:
    """Where its rows lie if each sequence has one more row at its end."""
    return torch.arange(len(packing.sequence), device=packing.sequence.device) + packing.sequence


def _stack(
    layers: int, width: int, feed_forward: int | None, heads: int | None, norm_eps: float
) -> Stack:
    heads = heads or max(1, width // HEAD_WIDTH)
    if width % heads or width % 2 or width < 4:
        raise UserError(
            f"a decoder's width must be even, 4 or more, and divide among {heads} heads."
        )
    return Stack(layers, width, feed_forward or 4 * width, heads, norm_eps)
