"""The whole STAS network: its training losses, and what it says of a document."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from datamodules.batches import Documents, Recovery, Shuffled
from lightning_modules.architecture import Architecture
from lightning_modules.encoder import HierarchicalEncoder
from lightning_modules.linear import Linear
from lightning_modules.pointer_decoder import PointerDecoder
from lightning_modules.sentence_decoder import SentenceDecoder
from lightning_modules.token_encoders import FrozenTokenEncoder


class LossSums(NamedTuple):
    """Summed over a batch, so that they add up across batches and devices."""

    msp: Tensor  # nats, over target tokens
    pointer: Tensor  # nats, over slots
    vector: Tensor  # mean squared error, over masked sentences


class Stas(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder = HierarchicalEncoder(architecture)
        self.decoder = SentenceDecoder(architecture)
        self.vector_head = None
        if architecture.vector_head:
            self.vector_head = Linear(architecture.sentence_encoder.width, architecture.vector_size)
        # Built last, so that MSP and MSP+SS start from the same weights under one seed.
        stack = architecture.pointer_decoder
        self.pointer = PointerDecoder(architecture, stack) if stack else None

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def forward(self, recovery: Recovery, shuffled: Shuffled | None = None) -> LossSums:
        h = self.encoder(recovery.documents)[recovery.rows]
        msp = -self.decoder(h, recovery.targets)[0].sum()  # Eq. 5
        pointer = vector = torch.zeros_like(msp)
        if self.vector_head is not None and isinstance(self.encoder.tokens, FrozenTokenEncoder):
            target = self.encoder.tokens.standardise(recovery.targets.vectors)
            vector = (self.vector_head(h).float() - target).square().mean(1).sum()
        if self.pointer is not None and shuffled is not None:
            h = self.encoder(shuffled.documents)
            pointer = -self.pointer(h, shuffled.documents.counts, shuffled.slots).sum()  # Eq. 9
        return LossSums(msp, pointer, vector)

    def attention_logits(self, documents: Documents) -> Tensor:
        """[documents, layers, heads, N, N]. Cells past a document's own length mean nothing."""
        logits: list[Tensor] = []
        self.encoder(documents, logits)
        return torch.stack(logits, dim=1)

    def recover(self, copies: Recovery) -> tuple[Tensor, Tensor]:
        """For copies that each hide one sentence: its r̂, and where it looks while hidden.

        Returns [copies] and [copies, layers, heads, N].
        """
        logits: list[Tensor] = []
        h = self.encoder(copies.documents, logits)[copies.rows]
        log_p, steps = self.decoder(h, copies.targets)
        recovery = steps.pad(log_p.exp()).sum(1) / steps.lengths  # Eq. 11
        counts = copies.documents.counts
        hidden = copies.rows - (counts.cumsum(0) - counts)
        each = torch.arange(len(counts), device=counts.device)
        return recovery, torch.stack([layer[each, :, hidden] for layer in logits], dim=1)
