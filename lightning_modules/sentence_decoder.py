"""TransDec^M of Eq. 3–4, which recovers a masked sentence one token at a time."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.batches import Sentences
from lightning_modules.architecture import Architecture
from lightning_modules.layers import (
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
