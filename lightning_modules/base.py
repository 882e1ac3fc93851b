"""What every training shares: a history that survives a resume, and a stop if it diverges."""

import math
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from stas_core import RunError, UserError

RESUME_FORMAT = 1


class RecordedTraining(LightningModule):
    """`history` holds each update's losses, over all devices."""

    lower_rates: str  # the remedy for a training that diverges

    def __init__(self) -> None:
        super().__init__()
        self.history: list[dict[str, float]] = []
        self._sums: list[Tensor] = []  # of this update's micro-batches

    def add_to_update(self, sums: Tensor, is_filler: bool) -> float:
        """Keep a micro-batch's sums for `update_sums`. Returns the factor for its loss."""
        share = 0.0 if is_filler else 1.0
        self._sums.append(share * sums.detach())
        # Lightning averages over micro-batches and devices, where their losses must add up.
        return share * self.trainer.accumulate_grad_batches * self.trainer.world_size

    def update_sums(self) -> Tensor:
        """Over all this update's micro-batches and devices. The next update starts afresh."""
        sums = self.trainer.strategy.reduce(torch.stack(self._sums).sum(0), None, "sum")
        self._sums.clear()
        return sums

    def record(self, values: dict[str, float]) -> None:
        """Add to the latest update's history, and log."""
        self.history[-1] |= values
        for logger in self.loggers:
            logger.log_metrics(values, len(self.history))

    def check_finite(self, loss: float, gradient_norm: float) -> None:
        if not math.isfinite(loss) or not (math.isfinite(gradient_norm) or self.scales_loss):
            raise RunError(
                f"the {'gradient' if math.isfinite(loss) else 'loss'} is not finite at step "
                f"{self.global_step + 1}. Training stopped before that update, and its last "
                f"checkpoint is intact. If it happens again, train anew with {self.lower_rates} "
                "or trainer.precision=32-true."
            )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["format"], checkpoint["history"] = RESUME_FORMAT, self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if (version := checkpoint.get("format", 1)) > RESUME_FORMAT:  # the first points have none
            raise UserError(
                f"{self.trainer.ckpt_path} has resume format {version}, and this release reads up "
                f"to {RESUME_FORMAT}. Upgrade stas-suite, or give another cache= to train anew."
            )
        self.history = checkpoint["history"]

    @property
    def scales_loss(self) -> bool:
        """In fp16 an overflow only skips an update, and a fused Adam hides the true gradients."""
        return self.trainer.precision == "16-mixed"
