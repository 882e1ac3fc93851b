"""Pre-training (§3.2): the joint loss, the three learning rates and their schedule."""

import math
from dataclasses import dataclass

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.optim import Optimizer

from datamodules.batches import MicroBatch
from lightning_modules.base import RecordedTraining
from lightning_modules.nn.stas import LossSums, StasNetwork


@dataclass(frozen=True)
class Optimisation:
    token_lr: float
    sentence_lr: float
    decoder_lr: float
    warmup: int
    weight_decay: float
    clip: float


@dataclass(frozen=True)
class LossWeights:
    msp: float
    shuffling: float
    vector: float

    def total(self, sums: LossSums, tokens: int, masked_sentences: int) -> Tensor:
        """Eq. 10. As in the authors' code, the count of target tokens divides both its terms."""
        paper = (self.msp * sums.msp + self.shuffling * sums.pointer) / tokens
        return paper + self.vector * sums.vector / masked_sentences


def rate_factor(update: int, warmup: int) -> float:
    """A linear warm-up, then the inverse square root. Updates count from 1."""
    return min(update / warmup, math.sqrt(warmup / update))


class Pretraining(RecordedTraining):
    lower_rates = "lower optim.*_lr rates"

    def __init__(
        self, model: StasNetwork, optimisation: Optimisation, weights: LossWeights
    ) -> None:
        super().__init__()
        self.model, self.optimisation, self.weights = model.train(), optimisation, weights
        self._totals = (1, 1)  # this update's target tokens and masked sentences

    def training_step(self, batch: MicroBatch) -> Tensor:
        torch.manual_seed(batch.dropout_seed)
        sums = self.model(batch.recovery, batch.shuffled)
        self._totals = batch.update_tokens, batch.update_targets
        slots = (batch.recovery.documents.counts + 1).sum()
        factor = self.add_to_update(torch.stack([*sums, slots]), batch.is_filler)
        return factor * self.weights.total(sums, *self._totals)

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        *sums, slots = self.update_sums()
        losses, (tokens, masked_sentences) = LossSums(*sums), self._totals
        loss = float(self.weights.total(losses, tokens, masked_sentences))
        clip = self.optimisation.clip or math.inf
        norms = [torch.nn.utils.clip_grad_norm_(g["params"], clip) for g in optimizer.param_groups]
        norm = math.hypot(*map(float, norms))
        self.check_finite(loss, norm)
        values = {"loss": loss, "msp": float(losses.msp) / tokens}
        if self.model.pointer is not None:
            values["shuffling"] = float(losses.pointer / slots)
        if self.model.vector_head is not None:
            values["vector"] = float(losses.vector) / masked_sentences
        if math.isfinite(norm):
            values["gradient_norm"] = norm
        values["decoder_lr"] = optimizer.param_groups[-1]["lr"]
        self.history.append({})
        self.record({f"train/{name}": value for name, value in values.items()})

    def configure_optimizers(self) -> OptimizerLRScheduler:
        settings, encoder = self.optimisation, self.model.encoder
        decoders = [p for n, p in self.model.named_parameters() if not n.startswith("encoder.")]
        groups = [
            {"params": list(encoder.tokens.parameters()), "lr": settings.token_lr},
            {"params": list(encoder.sentences.parameters()), "lr": settings.sentence_lr},
            {"params": decoders, "lr": settings.decoder_lr},
        ]
        # The authors decay every parameter, norms and biases too.
        optimizer = torch.optim.AdamW(
            groups, weight_decay=settings.weight_decay, fused=not self.scales_loss
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda done: rate_factor(done + 1, settings.warmup)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
