"""The hierarchical encoder of §3.1: tokens to sentence vectors, and those to H."""

import numpy as np
import torch
from torch import Tensor, nn

from datamodules.batches import Documents
from evaluation.ragged import starts_of
from lightning_modules.card import Architecture, Stack
from lightning_modules.nn.layers import Dropout, EncoderLayer, Packing, bridge, sent, sinusoids

_POSITION_ROWS = 128
FIRST_POSITION = 2


def _token_layout(documents: Documents) -> tuple[Packing, Packing]:
    """The tokens divided by sentence, and by document."""
    lengths, counts, device = documents.sentences.lengths, documents.counts, documents.hidden.device
    totals = np.add.reduceat(lengths, starts_of(counts))
    return Packing(lengths, device), Packing(totals, device)


class DocumentTokenEncoder(nn.Module):
    """RoBERTa over the whole document, read at each sentence's `<s>`."""

    def __init__(self, architecture: Architecture, stack: Stack) -> None:
        super().__init__()
        self.first_position = architecture.first_token_position
        self.restart_positions = architecture.restart_token_positions
        self.words = nn.Embedding(architecture.vocabulary_size, stack.width)
        self.positions = nn.Embedding(architecture.token_positions, stack.width)
        self.token_type = nn.Embedding(1, stack.width)
        self.norm = nn.LayerNorm(stack.width, stack.norm_eps)
        self.drop = Dropout(architecture.dropout)
        self.layers = nn.ModuleList(
            EncoderLayer(stack, architecture.dropout) for _ in range(stack.layers)
        )

    def forward(self, documents: Documents) -> Tensor:
        by_sentence, by_document = _token_layout(documents)
        position = (by_sentence if self.restart_positions else by_document).position
        x = self.words(documents.sentences.tokens) + self.token_type.weight
        x = self.drop(self.norm(x + self.positions(position + self.first_position)))  # [tokens, d]
        *inner, last = self.layers
        for layer in inner:
            x = layer(x, by_document, x, by_document)
        # Only the <s> rows of the last layer are ever read.
        return last(x[by_sentence.starts], Packing(documents.counts, x.device), x, by_document)


class FrozenTokenEncoder(nn.Module):
    """Cached vectors of a frozen encoder that read each sentence alone, made fit for STAS."""

    mean: Tensor
    scale: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        size, width = architecture.vector_size, architecture.sentence_encoder.width
        self.restart_positions = architecture.restart_token_positions
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(()))
        self.mask = nn.Parameter(torch.zeros(size))
        self.bridge = bridge(size, width)

    def fit(self, vectors: Tensor) -> None:
        self.mean.copy_(vectors.mean(0))
        self.scale.copy_((vectors - self.mean).square().mean().sqrt().clamp_min(1e-6))

    def standardise(self, vectors: Tensor | None) -> Tensor:
        assert vectors is not None, "a frozen encoder's documents carry their vectors"
        return (vectors - self.mean) / self.scale

    def forward(self, documents: Documents) -> Tensor:
        vectors = self.standardise(documents.sentences.vectors)
        x = self.bridge(torch.where(documents.hidden[:, None], self.mask, vectors))
        # The offset of <s> stands in for document-wide token positions, which (b) restarts.
        by_sentence, by_document = _token_layout(documents)
        offsets = by_document.position[by_sentence.starts]
        if self.restart_positions:
            offsets = torch.zeros_like(offsets)
        return x + sinusoids(offsets, x.shape[1])


class SentenceEncoder(nn.Module):
    """Trans^S of Eq. 1."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        stack = architecture.sentence_encoder
        self.use_positions = architecture.sentence_positions
        self.content_scale = architecture.content_scale
        # N(0, 1), as in the authors' model: position is a strong input, and stays one.
        rows = max(_POSITION_ROWS, FIRST_POSITION + architecture.max_sentences)
        self.positions = nn.Embedding(rows, stack.width).requires_grad_(self.use_positions)
        self.layers = nn.ModuleList(
            EncoderLayer(stack, architecture.dropout) for _ in range(stack.layers)
        )

    def forward(
        self,
        x: Tensor,
        sentences: Packing,
        logits: list[Tensor] | None,
        rows: np.ndarray | None = None,
    ) -> Tensor:
        """With `rows`, which rise and take in every document, the last layer computes no other."""
        x = self.content_scale * x
        if self.use_positions:
            x = x + self.positions(sentences.position + FIRST_POSITION)
        *inner, last = self.layers
        for layer in inner:
            x = layer(x, sentences, x, sentences, logits)
        if rows is None:
            return last(x, sentences, x, sentences, logits)
        wanted = Packing(np.bincount(sentences.owners[rows]), x.device)
        return last(x.index_select(0, sent(rows, x.device)), wanted, x, sentences, logits)


class HierarchicalEncoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        stack = architecture.token_encoder
        self.tokens = (
            DocumentTokenEncoder(architecture, stack) if stack else FrozenTokenEncoder(architecture)
        )
        self.sentences = SentenceEncoder(architecture)

    def forward(
        self,
        documents: Documents,
        logits: list[Tensor] | None = None,
        rows: np.ndarray | None = None,
    ) -> Tensor:
        """H, [sentences, d], or just its `rows`. Each sentence layer's attention joins `logits`."""
        x = self.tokens(documents)
        return self.sentences(x, Packing(documents.counts, x.device), logits, rows)
