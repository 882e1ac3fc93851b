"""The sentence encoders that TextRank and PacSum compare sentences with."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.inputs import TokenDocument
from datamodules.neighbours import PADDING, encoder_input, padded
from datamodules.subwords import Reader
from lightning_modules.nn.layers import use_in
from lightning_modules.nn.pretrained import describe, load_encoder
from lightning_modules.nn.recurrent import run_gru

_CPU_SENTENCES_AT_ONCE = 16  # small groups of like length waste little on padding
_GPU_SENTENCES_AT_ONCE = 128


class PooledEncoder(nn.Module):
    """A BERT's or RoBERTa's tanh pooler output. RoBERTa ships no pooler, so its own is random."""

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.model = load_encoder(reader)
        describe(self.model.config, reader.encoder)  # refuses other kinds
        use_in(self.model)

    def forward(self, ids: Tensor) -> Tensor:
        return self.model(ids.clamp_min(0), ids != PADDING).pooler_output  # [sentences, size]


class Head(nn.Module):
    """A pooler for a frozen encoder's vectors. It starts by only centring and scaling them."""

    mean: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(()))
        self.dense = nn.Linear(size, size)
        nn.init.eye_(self.dense.weight)
        nn.init.zeros_(self.dense.bias)

    def fit(self, vectors: Tensor) -> None:
        self.mean.copy_(vectors.mean(0))
        self.scale.copy_((vectors - self.mean).square().sum(1).mean().sqrt().clamp_min(1e-6))

    def forward(self, vectors: Tensor) -> Tensor:
        return self.dense((vectors - self.mean) / self.scale).tanh()


class SkipThoughtEncoder(nn.Module):
    def __init__(self, vocabulary_size: int, word_width: int, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, word_width)
        self.gru = nn.GRU(word_width, width, batch_first=True)

    def thoughts(self, ids: Tensor) -> Tensor:
        """The state after each sentence's last token, [sentences, width]."""
        states, _ = run_gru(self.gru, self.words(ids.clamp_min(0)))
        return states[torch.arange(len(ids)), (ids != PADDING).sum(1) - 1]

    def forward(self, ids: Tensor) -> Tensor:
        """Of unit length, so that dot products are cosines."""
        return F.normalize(self.thoughts(ids))


@torch.no_grad()
def similarity_matrix(encoder: nn.Module, document: TokenDocument) -> np.ndarray:
    """A document never shares a pass with another, so its result does not depend on its company."""
    device = next(encoder.parameters()).device
    if document.vectors is not None:
        vectors = encoder(encoder_input(document).to(device))
    else:
        by_length = torch.tensor([len(ids) for ids in document.sentences]).argsort(stable=True)
        at_once = _CPU_SENTENCES_AT_ONCE if device.type == "cpu" else _GPU_SENTENCES_AT_ONCE
        groups = by_length.split(at_once)
        inputs = (padded([document.sentences[i] for i in group]).to(device) for group in groups)
        vectors = torch.cat(list(map(encoder, inputs)))[by_length.argsort()]
    return (vectors @ vectors.T).cpu().numpy()
