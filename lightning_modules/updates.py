"""Callbacks that act once an update, however many micro-batches it takes."""

from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from stas_core.console import progress


class AfterUpdate(Callback):
    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if (batch_idx + 1) % trainer.accumulate_grad_batches == 0:
            self.after_update(trainer, pl_module)

    def after_update(self, trainer: Trainer, module: Any) -> None:
        raise NotImplementedError


class UpdateBar(AfterUpdate):
    """Lightning's own bar counts micro-batches, and writes to standard output."""

    def __init__(self, description: str) -> None:
        self.description = description

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar = progress(
            None,
            self.description,
            total=trainer.max_steps,
            initial=trainer.global_step,
            unit="step",
            disable=not trainer.is_global_zero,
        )

    def after_update(self, trainer: Trainer, module: Any) -> None:
        self._bar.set_postfix(loss=f"{module.history[-1]['train/loss']:.3f}", refresh=False)
        self._bar.update()

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._bar.close()
