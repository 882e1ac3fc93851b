"""STAS's two decoders: one recovers masked sentences, and one undoes a shuffle."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.batches import Sentences
from lightning_modules.card import Architecture, Stack
from lightning_modules.nn.layers import (
    DecoderLayer,
    Packing,
    bridge,
    scaled_embedding,
    scaled_linear,
    sinusoids,
)

_FIRST_POSITION = 2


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
        with torch.autocast(x.device.type, enabled=False):
            log_p = self.bands(x.float(), self.frequency_rank[targets]).output
        # DDP waits for every gradient, even of a band that this batch did not use.
        return log_p + 0 * sum(weight[0, 0] for weight in self.bands.tail.parameters())


class SentenceDecoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        stack, vocabulary_size = architecture.sentence_decoder, architecture.vocabulary_size
        self.bridge = bridge(architecture.sentence_encoder.width, stack.width)
        self.words = scaled_embedding(vocabulary_size, stack.width)
        self.drop = nn.Dropout(architecture.dropout)
        self.layers = nn.ModuleList(
            DecoderLayer(stack, architecture.dropout, cross_attention=False)
            for _ in range(stack.layers)
        )
        self.softmax = (
            AdaptiveSoftmax(stack.width, vocabulary_size, architecture.softmax_bands)
            if architecture.softmax_bands
            else FullSoftmax(stack.width, vocabulary_size)
        )

    def forward(self, h: Tensor, sentences: Sentences) -> tuple[Tensor, Packing]:
        """log p of each token after `<s>`, `</s>` included, given its sentence's row of `h`."""
        steps = Packing(sentences.lengths - 1)
        at = steps.spread(sentences.lengths.cumsum(0) - sentences.lengths) + steps.position
        width = self.words.embedding_dim
        x = math.sqrt(width) * self.words(sentences.tokens[at])  # [tokens, d]
        x = self.drop(x + sinusoids(steps.position + _FIRST_POSITION, width))
        context = steps.spread(self.bridge(h))
        for layer in self.layers:
            x = layer(x, steps, context)
        return self.softmax(x, sentences.tokens[at + 1]), steps


SPECIAL_SLOTS = 4  # after the sentences' slots: stop, pad, unknown, start


class PointerDecoder(nn.Module):
    """As in the authors' code, it attends over H′, ends on a stop slot and may repeat a slot."""

    def __init__(self, architecture: Architecture, stack: Stack) -> None:
        super().__init__()
        self.stop = architecture.max_sentences
        self.start, self.first_position = self.stop + 3, self.stop + 2
        self.bridge = bridge(architecture.sentence_encoder.width, stack.width)
        self.slots = scaled_embedding(self.stop + SPECIAL_SLOTS, stack.width)
        self.drop = nn.Dropout(architecture.dropout)
        self.layers = nn.ModuleList(
            DecoderLayer(stack, architecture.dropout, cross_attention=True)
            for _ in range(stack.layers)
        )
        self.u = scaled_linear(stack.width, stack.width)
        self.w = scaled_linear(stack.width, stack.width)
        self.v = scaled_linear(stack.width, 1)

    def forward(self, h: Tensor, counts: Tensor, slots: Tensor) -> Tensor:
        """log p of each document's n true slots and then its stop, [sentences + documents]."""
        h = self.bridge(h)
        sentences, steps = Packing(counts), Packing(counts + 1)
        is_first = steps.position == 0
        is_last = steps.position == steps.spread(counts)

        previous = slots.new_full(is_first.shape, self.start).masked_scatter(~is_first, slots)
        x = math.sqrt(h.shape[1]) * self.slots(previous)
        x = x + sinusoids(steps.position + self.first_position, h.shape[1])
        chosen = h.index_select(0, sentences.spread(sentences.starts) + slots)
        x = self.drop(x.index_add(0, (~is_first).nonzero()[:, 0], chosen.to(x.dtype)))
        for layer in self.layers:
            x = layer(x, steps, h, sentences)

        keys = self.slots.weight[self.stop].expand_as(x)
        keys = keys.masked_scatter(~is_last[:, None], h.to(keys.dtype))  # H′, then the stop key
        own_keys = steps.spread(steps.pad(self.w(keys)))  # [steps, N + 1, d]
        logits = self.v(torch.tanh(self.u(x)[:, None] + own_keys))[..., 0].float()  # Eq. 8
        if steps.real is not None:
            logits = logits.masked_fill(~steps.spread(steps.real), -math.inf)
        targets = steps.position.masked_scatter(~is_last, slots)
        return -F.cross_entropy(logits, targets, reduction="none")
