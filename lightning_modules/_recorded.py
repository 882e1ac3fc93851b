"""What every training shares: a history that survives a resume, and a stop if it diverges."""

import math
from typing import Any

from pytorch_lightning import LightningModule

from stas_core import RunError


class RecordedTraining(LightningModule):
    """`history` holds each update's losses, over all devices."""

    lower_rates: str  # the remedy for a training that diverges

    def __init__(self) -> None:
        super().__init__()
        self.history: list[dict[str, float]] = []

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
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]

    @property
    def scales_loss(self) -> bool:
        """In fp16 an overflow only skips an update, and a fused Adam hides the true gradients."""
        return self.trainer.precision == "16-mixed"
