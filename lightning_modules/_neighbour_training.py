"""Training a sentence encoder on sentences' neighbours, with Adam at a constant rate."""

import math

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from datamodules._neighbours import NeighbourBatch
from lightning_modules._recorded import RecordedTraining


class NeighbourTraining(RecordedTraining):
    """The gradient is that of the loss per anchor. The history has the mean of its terms."""

    encoder: nn.Module  # what is kept
    clip = math.inf

    def __init__(self, lr: float) -> None:
        super().__init__()
        self.lr = lr
        self._sums: list[Tensor] = []  # of this update's micro-batches

    def loss_terms(self, batch: NeighbourBatch) -> Tensor:
        raise NotImplementedError

    def training_step(self, batch: NeighbourBatch) -> Tensor:
        torch.manual_seed(batch.dropout_seed)
        terms, share = self.loss_terms(batch), 0.0 if batch.is_filler else 1.0
        total = terms.sum()
        self._sums.append(share * torch.stack([total.detach(), total.new_tensor(len(terms))]))
        # Lightning averages over micro-batches and devices, where these shares must add up.
        parts = self.trainer.accumulate_grad_batches * self.trainer.world_size
        return share * parts * total / batch.update_anchors

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        total, terms = self.trainer.strategy.reduce(torch.stack(self._sums).sum(0), None, "sum")
        self._sums.clear()
        loss = float(total / terms)
        norm = float(nn.utils.clip_grad_norm_(self.parameters(), self.clip))
        self.check_finite(loss, norm)
        self.history.append({})
        self.record(
            {"train/loss": loss} | ({"train/gradient_norm": norm} if norm < math.inf else {})
        )

    def configure_optimizers(self) -> Optimizer:
        return torch.optim.Adam(self.parameters(), self.lr, fused=not self.scales_loss)
