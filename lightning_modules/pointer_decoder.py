"""TransDec^P of Eq. 6–9, which points at a shuffled document's sentences in their true order."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.architecture import Architecture, Stack
from lightning_modules.layers import (
    DecoderLayer,
    Packing,
    bridge,
    scaled_embedding,
    scaled_linear,
    sinusoids,
)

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
