"""PacSum's fine-tuning of a sentence encoder (Zheng and Lapata 2019)."""

from copy import deepcopy

import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.neighbours import NeighbourBatch
from lightning_modules.neighbour_training import NeighbourTraining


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
