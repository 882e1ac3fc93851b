"""Bringing any Trainer into line with a module's recipe."""

from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.plugins import MixedPrecision

from lightning_modules.trainer import Devices
from stas_core import UserError
from stas_core.console import notice


def set_accumulation(trainer: Trainer, accumulation: int, is_automatic: bool) -> None:
    """So that an update is the task's `batch_size` examples, on any number of devices."""
    if accumulation > 1 and not is_automatic:
        raise UserError(
            "manual optimisation cannot add up micro-batches. Raise micro_batch_size until each "
            "device has one."
        )
    if trainer.accumulate_grad_batches not in (1, accumulation):
        raise UserError(
            f"Trainer(accumulate_grad_batches={trainer.accumulate_grad_batches}) conflicts with "
            f"the recipe, which takes {accumulation}. Leave it out, and give the module batch_size "
            "and micro_batch_size."
        )
    if trainer.overfit_batches:  # type: ignore[attr-defined]
        raise UserError(
            "Trainer(overfit_batches=) cannot repeat a stream that follows the update's number. "
            "Give the DataModule a small train= instead."
        )
    trainer.accumulate_grad_batches = accumulation
    if trainer.fast_dev_run:  # type: ignore[attr-defined]
        trainer.limit_train_batches = trainer.max_steps * accumulation


def updates_per_epoch(trainer: Trainer, micro_batches: int) -> int:
    """`micro_batches` is the loader's length, which `limit_train_batches` may cut."""
    limit, accumulation = trainer.limit_train_batches, trainer.accumulate_grad_batches
    kept = min(limit, micro_batches) if isinstance(limit, int) else int(limit * micro_batches)
    if kept % accumulation:
        raise UserError(
            f"Trainer(limit_train_batches={limit}) would end an epoch inside an update, which has "
            f"{accumulation} micro-batches. Give a multiple of {accumulation}."
        )
    return kept // accumulation


def set_precision(trainer: Trainer, asked: str) -> None:
    """`auto` leaves the choice to a Trainer that has made one."""
    device, given = trainer.strategy.root_device.type, trainer.precision
    wanted = Devices(device, 1).precision(asked)
    if given == wanted or (asked == "auto" and given in ("bf16-mixed", "16-mixed")):
        return
    if given != "32-true":
        raise UserError(
            f"Trainer(precision='{given}') conflicts with the module's precision='{asked}'. Leave "
            "it out, and give the module 32-true, bf16-mixed or 16-mixed."
        )
    # A Trainer does not tell its default from a 32-true that was typed, hence the notice.
    trainer.strategy.precision_plugin = MixedPrecision(wanted, device)  # type: ignore[arg-type]
    if trainer.is_global_zero:
        notice(
            f"Training in {wanted}, as the module's precision='{asked}' says. For full precision, "
            "give the module precision='32-true'."
        )


def rewind(loop: dict[str, Any], updates: int, per_epoch: int, accumulation: int) -> None:
    """Set a checkpoint's loop counters to the start of its next update.

    Lightning's own depend on the hook that saved them, on the number of devices, and on the
    release, as the first one's whole training was a single epoch.
    """

    def count(progress: dict[str, Any], span: str, done: int, begun: int = 0) -> None:
        is_start = ("ready", "started").__contains__
        progress[span] = {stage: done + begun * is_start(stage) for stage in progress[span]}

    epoch, within = divmod(updates, per_epoch)
    batches, validation = (loop[f"epoch_loop.{name}batch_progress"] for name in ("", "val_loop."))
    count(batches, "total", updates * accumulation)
    count(batches, "current", within * accumulation)
    for span in ("total", "current"):
        count(loop["epoch_progress"], span, epoch, begun=within > 0)
        count(validation, span, 0)
    batches["is_last_batch"] = validation["is_last_batch"] = False
