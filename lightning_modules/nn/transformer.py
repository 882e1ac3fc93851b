"""Pre-norm Transformer layers over padded batches, and a text decoder that caches its states."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from lightning_modules.card import Stack
from lightning_modules.nn.layers import BERT_STD, Dropout, Linear, sinusoids
from stas_core import UserError

Keys = tuple[Tensor, Tensor]  # keys and values, each [B, heads, T, width / heads]


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Ids padded with 0, [B, T], and which of them are real."""
    ids = [torch.tensor(row, dtype=torch.long) for row in rows]
    whole = pad_sequence(ids, batch_first=True, padding_value=-1).to(device)
    return whole.clamp_min(0), whole >= 0


def stack_of(layers: int, width: int, feed_forward: int, heads: int) -> Stack:
    if width % heads or width % 2:
        raise UserError(f"a width of {width} must be even, and divide among {heads} heads.")
    return Stack(layers, width, feed_forward, heads, 1e-6)


class Attention(nn.Module):
    def __init__(self, stack: Stack, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = stack.heads, dropout
        self.query, self.key, self.value, self.output = (
            Linear(stack.width, stack.width) for _ in range(4)
        )

    def keys(self, x: Tensor) -> Keys:
        return self._by_head(self.key(x)), self._by_head(self.value(x))

    def forward(self, x: Tensor, keys: Keys, real: Tensor | None, causal: bool = False) -> Tensor:
        mask, dropout = None if real is None else real[:, None, None], self.dropout * self.training
        q = self._by_head(self.query(x))
        mixed = F.scaled_dot_product_attention(q, *keys, mask, dropout, is_causal=causal)
        return self.output(mixed.transpose(1, 2).flatten(2))

    def _by_head(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)


class Layer(nn.Module):
    """Attention to itself, in a decoder attention to the source too, and then a GELU net."""

    def __init__(self, stack: Stack, dropout: float, has_source: bool = False) -> None:
        super().__init__()
        self.attention = Attention(stack, dropout)
        self.source = Attention(stack, dropout) if has_source else None
        self.expand = Linear(stack.width, stack.feed_forward)
        self.contract = Linear(stack.feed_forward, stack.width)
        self.norms = nn.ModuleList(
            nn.LayerNorm(stack.width, stack.norm_eps) for _ in range(2 + has_source)
        )
        self.drop = Dropout(dropout)

    def encode(self, x: Tensor, real: Tensor) -> Tensor:
        y = self.norms[0](x)
        return self._feed(x + self.drop(self.attention(y, self.attention.keys(y), real)))

    def decode(
        self, x: Tensor, past: Keys | None, source: Keys, real: Tensor
    ) -> tuple[Tensor, Keys]:
        """`x` is [D·K, T, width]: whole texts, or with a `past` one more token of each."""
        assert self.source is not None
        y = self.norms[0](x)
        keys, values = self.attention.keys(y)
        if past is not None:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        x = x + self.drop(self.attention(y, (keys, values), None, causal=past is None))
        # A document's hypotheses query its source together, so that is never copied.
        y = self.norms[1](x).reshape(len(real), -1, x.shape[2])
        x = x + self.drop(self.source(y, source, real).reshape(x.shape))
        return self._feed(x), (keys, values)

    def _feed(self, x: Tensor) -> Tensor:
        return x + self.drop(self.contract(self.drop(F.gelu(self.expand(self.norms[-1](x))))))


class Encoder(nn.Module):
    def __init__(self, stack: Stack, dropout: float) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(Layer(stack, dropout) for _ in range(stack.layers))
        self.norm = nn.LayerNorm(stack.width, stack.norm_eps)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer.encode(x, real)
        return self.norm(x)


class Embedding(nn.Embedding):
    """Scaled token vectors plus scaled sinusoids."""

    def __init__(self, tokens: int, width: int, scale: float, position_scale: float) -> None:
        super().__init__(tokens, width)
        self.scale, self.position_scale = scale, position_scale

    def vectors(self, tokens: Tensor) -> Tensor:
        """Of ids, [B, T], or of soft tokens: distributions over the vocabulary, [B, T, tokens]."""
        return self.scale * (tokens @ self.weight if tokens.is_floating_point() else self(tokens))

    def placed(self, x: Tensor, first: int = 0) -> Tensor:
        places = torch.arange(first, first + x.shape[1], device=x.device)
        return x + self.position_scale * sinusoids(places, x.shape[2])


class Decoder(nn.Module):
    """Its output layer is tied to its embedding."""

    def __init__(self, embedding: Embedding, stack: Stack, dropout: float) -> None:
        super().__init__()
        self.embedding, self.drop = embedding, Dropout(dropout)
        self.layers: Any = nn.ModuleList(Layer(stack, dropout, True) for _ in range(stack.layers))
        self.norm = nn.LayerNorm(stack.width, stack.norm_eps)
        self.bias = nn.Parameter(torch.zeros(embedding.num_embeddings))
        start_normal(self.layers)

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.embedding.weight, self.bias).float()

    def reading(self, memory: Tensor, real: Tensor) -> "Writing":
        """`memory` is the encoder's states, [D, S, width]."""
        return Writing(self, memory, real)


class Writing:
    """A decoder part of the way through its texts. It is a `Decoding` for the beam search."""

    def __init__(self, decoder: Decoder, memory: Tensor, real: Tensor) -> None:
        self._decoder, self._real, self._length = decoder, real, 0
        self._sources: list[Keys] = [layer.source.keys(memory) for layer in decoder.layers]
        self._past: list[Keys | None] = [None] * len(decoder.layers)

    def read(self, tokens: Tensor) -> Tensor:
        """The states after these tokens, hard or soft. Only the first call may give several."""
        decoder, embedding = self._decoder, self._decoder.embedding
        assert tokens.shape[1] == 1 or not self._length
        x = decoder.drop(embedding.placed(embedding.vectors(tokens), self._length))
        for i, layer in enumerate(decoder.layers):
            x, self._past[i] = layer.decode(x, self._past[i], self._sources[i], self._real)
        self._length += tokens.shape[1]
        return decoder.norm(x)

    def step(self, tokens: Tensor) -> Tensor:
        states = self.read(tokens.reshape(-1, 1))
        return self._decoder.logits(states).log_softmax(-1).view(*tokens.shape, -1)

    def reorder(self, rows: Tensor, documents: Tensor | None) -> None:
        self._past = [each and _rows_of(each, rows) for each in self._past]
        if documents is not None:
            self._sources = [_rows_of(each, documents) for each in self._sources]
            self._real = self._real[documents]


def _rows_of(keys: Keys, rows: Tensor) -> Keys:
    return keys[0].index_select(0, rows), keys[1].index_select(0, rows)


def start_normal(network: nn.Module) -> None:
    for module in network.modules():
        if isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=BERT_STD)
            nn.init.zeros_(module.bias)
