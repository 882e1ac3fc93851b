"""Training a sentence encoder on sentences' neighbours, with Adam at a constant rate."""

import math

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from datamodules.neighbours import NeighbourBatch
from lightning_modules.base import RecordedTraining


class NeighbourTraining(RecordedTraining):
    """The gradient is that of the loss per anchor. The history has the mean of its terms."""

    encoder: nn.Module  # what is kept
    clip = math.inf

    def __init__(self, lr: float) -> None:
        super().__init__()
        self.lr = lr

    def loss_terms(self, batch: NeighbourBatch) -> Tensor:
        raise NotImplementedError

    def training_step(self, batch: NeighbourBatch) -> Tensor:
        torch.manual_seed(batch.dropout_seed)
        terms = self.loss_terms(batch)
        total = terms.sum()
        sums = torch.stack([total, total.new_tensor(len(terms))])
        return self.add_to_update(sums, batch.is_filler) * total / batch.update_anchors

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        total, terms = self.update_sums()
        loss = float(total / terms)
        norm = float(nn.utils.clip_grad_norm_(self.parameters(), self.clip))
        self.check_finite(loss, norm)
        values = {"train/loss": loss}
        if math.isfinite(norm):
            values["train/gradient_norm"] = norm
        self.history.append({})
        self.record(values)

    def configure_optimizers(self) -> Optimizer:
        return torch.optim.Adam(self.parameters(), self.lr, fused=not self.scales_loss)
