"""PacSum's sentence encoder and its fine-tuning (Zheng and Lapata 2019)."""

from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.neighbours import PADDING, NeighbourBatch
from datamodules.subwords import Reader
from lightning_modules import hugging_face as _hugging_face
from lightning_modules import linear as _linear
from lightning_modules.neighbour_training import NeighbourTraining


class PooledEncoder(nn.Module):
    """A BERT's or RoBERTa's tanh pooler output. RoBERTa ships no pooler, so its own is random."""

    def __init__(self, reader: Reader) -> None:
        super().__init__()
        self.model = _hugging_face.load_encoder(reader)
        _hugging_face.describe(self.model.config, reader.encoder)  # refuses other kinds
        _linear.use_in(self.model)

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


def neighbour_loss(anchors: Tensor, companions: Tensor) -> Tensor:
    """For v [B, d] and v′ [B, 1 + negatives, d]: −log σ(v′₊·v) − the mean of log σ(−v′₋·v)."""
    products = (anchors.float()[:, None] * companions.float()).sum(-1)
    return -F.logsigmoid(products[:, 0]) - F.logsigmoid(-products[:, 1:]).mean(1)


class PacSumFineTuning(NeighbourTraining):
    """Two encoders that start alike and share nothing. Ranking uses the anchors' one."""

    lower_rates = "a lower pacsum.lr"

    def __init__(self, encoder: nn.Module, lr: float) -> None:
        super().__init__(lr)
        self.encoder, self.context_encoder = encoder, deepcopy(encoder)
        self.train()

    def loss_terms(self, batch: NeighbourBatch) -> Tensor:
        companions = self.context_encoder(batch.companions.flatten(0, 1))
        companions = companions.unflatten(0, batch.companions.shape[:2])
        return neighbour_loss(self.encoder(batch.anchors), companions)
