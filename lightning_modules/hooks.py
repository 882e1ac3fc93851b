"""What a SummarizerModule does around a subclass's own steps.

A subclass may override any of Lightning's hooks without calling its parent's, so this work is done
by a wrapper of `training_step`, and by a callback that the module gives to its Trainer.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import BatchSizeFinder
from pytorch_lightning.plugins import MixedPrecision
from torch import Tensor
from torch.optim import Optimizer

from datamodules.modules import LOADERS, SummarizationDataModule
from datamodules.tasks import Schedule
from lightning_modules.devices import Devices, avoid_cudnn_attention
from lightning_modules.seeding import derived_seed, mention_global_seed, saved_generators, seed_all
from lightning_modules.summaries import Tally, from_all_devices
from stas_core import UserError
from stas_core.console import notice

RESUME_FORMAT = 1
_MOST_TIED = 0.05  # of the summaries. With more, ROUGE says little of the model
_TRAINING = 100  # a random stream, apart from the tasks'
_RETURNED = "returned loss"
_LIGHTNINGS_EPOCHS = 1000


class Update:
    """One update's values, put together from its micro-batches on every device."""

    def __init__(self) -> None:
        self.weight = 0.0  # the present micro-batch's fraction of the update's examples
        self.factor = 1.0  # for its loss
        self.options: dict[str, dict[str, Any]] = {}  # with which each value was logged
        self._values: dict[str, list[tuple[Tensor | float, float]]] = defaultdict(list)
        self._sums: list[Tensor] = []

    def add_mean(self, name: str, value: Any) -> None:
        if self.weight:
            value = value.detach() if isinstance(value, Tensor) else value
            self._values[name].append((value, self.weight))

    def means(self, devices: int) -> dict[str, float]:
        """Weighted, over the micro-batches that gave each value. Every device must ask."""
        own = {name: [(float(v), w) for v, w in each] for name, each in self._values.items()}
        pairs: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for part in from_all_devices(own, devices):
            for name, each in part.items():
                pairs[name] += each
        return {
            name: sum(v * w for v, w in each) / sum(w for _, w in each)
            for name, each in pairs.items()
        }

    def add_sums(self, sums: Tensor) -> None:
        self._sums.append(bool(self.weight) * sums.detach())

    def sums(self, strategy: Any) -> Tensor | None:
        """Over all micro-batches. Every device must ask."""
        if not self._sums:
            return None
        return strategy.reduce(torch.stack(self._sums).sum(0), None, "sum")


def weighted(step: Callable[..., Any]) -> Callable[..., Any]:
    """Seed a micro-batch, and weigh its loss so that the update's gradient is of the true mean."""

    @wraps(step)
    def training_step(self: Any, batch: Any, *arguments: Any, **options: Any) -> Any:
        trainer = self._trainer
        if self._in_step or trainer is None or self._current_fx_name != "training_step":
            return step(self, batch, *arguments, **options)
        data, update = data_of(trainer), self._open_update
        slots = trainer.accumulate_grad_batches * trainer.world_size
        schedule = data.schedule if data else Schedule(0, 0, slots, 1)
        turn = trainer.fit_loop.batch_idx % trainer.accumulate_grad_batches
        part = turn * trainer.world_size + trainer.global_rank
        if data:
            seed = getattr(batch, "dropout_seed", None)
            key = (schedule.seed, _TRAINING, self.updates_done, part)
            seed_all(derived_seed(*key) if seed is None else seed)
        update.weight = weight = schedule.weight(part)
        # Lightning averages over micro-batches and devices, where their shares must add up.
        update.factor = slots * (float(weight > 0) if self.loss_is_share else weight)
        self._in_step = "train"
        try:
            output = step(self, batch, *arguments, **options)
        finally:
            self._in_step = None
        if (loss := loss_of(output)) is None:
            return output
        update.add_mean(_RETURNED, loss / weight if self.loss_is_share and weight else loss)
        if not self.automatic_optimization:
            return output
        loss = self._scaled_loss(loss, update.factor)
        return {**output, "loss": loss} if isinstance(output, Mapping) else loss

    training_step.is_weighted = True  # type: ignore[attr-defined]
    return training_step


def loss_of(output: Any) -> Tensor | None:
    return output.get("loss") if isinstance(output, Mapping) else output


def data_of(trainer: Trainer) -> SummarizationDataModule | None:
    """The latest stage's. `trainer.datamodule` may be left from an earlier one."""
    data = getattr(trainer._data_connector._datahook_selector, "datamodule", None)
    return data if isinstance(data, SummarizationDataModule) else None


class Hooks(Callback):
    """It comes first, so that other callbacks find the history and the metrics up to date."""

    def __init__(self) -> None:
        self._has_no_limit = self._has_stopped = False
        self._accumulation: int | None = None  # what this set in an earlier fit
        self._per_epoch = 0  # updates
        self._undo = ExitStack()  # gives the caller's state back after a stage
        # The hyperparameters and documents of the latest fit, and of the one that this goes on from
        self._latest: dict[str, Any] = {}
        self._resumed: dict[str, Any] = {}

    @classmethod
    def join(cls, trainer: Trainer) -> None:
        callbacks = trainer.callbacks  # type: ignore[attr-defined]
        if not any(isinstance(each, cls) for each in callbacks):
            callbacks.insert(0, cls())
        if trainer.state.fn == "fit" and trainer.max_steps == -1 and trainer.max_epochs is None:
            next(each for each in callbacks if isinstance(each, cls))._has_no_limit = True
            trainer.fit_loop.max_epochs = -1  # before Lightning warns that it will take 1,000

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        is_ours, is_fitting, data = hasattr(module, "_tally"), stage == "fit", data_of(trainer)
        if self._has_no_limit:
            self._has_no_limit = False
            if is_ours and module.hparams.get("max_steps"):
                trainer.fit_loop.epoch_loop.max_steps = module.hparams["max_steps"]
            else:
                trainer.fit_loop.max_epochs = _LIGHTNINGS_EPOCHS
        if is_fitting and trainer.accumulate_grad_batches == self._accumulation:
            trainer.accumulate_grad_batches, self._accumulation = 1, None
        if not is_ours:  # the Trainer has gone on to another module, or ours is only a part
            others = [each for each in trainer.callbacks if each is not self]  # type: ignore[attr-defined]
            trainer.callbacks = others  # type: ignore[attr-defined]
            return
        _refuse_misuse(trainer, module)
        self._undo = saved_generators()
        self._undo.callback(avoid_cudnn_attention())
        if is_fitting:
            self._resumed = self._latest if trainer.global_step else {}
            module._open_update = Update()
            if trainer.global_step == 0:
                module.history = []
            if "precision" in module.hparams:
                _set_precision(trainer, module.hparams["precision"])
        if data is not None:
            module.begin_stage(data, is_fitting)
        if data is not None and is_fitting:
            self._accumulation = data.schedule.accumulation(trainer.world_size)
            _set_accumulation(trainer, self._accumulation, module.automatic_optimization)
            self._per_epoch = _updates_per_epoch(trainer, len(data.train_dataloader()))
            if trainer.is_global_zero:
                mention_global_seed(data.task.seed)

    def teardown(self, trainer: Trainer, module: Any, stage: str) -> None:
        self._undo.close()

    def on_exception(self, trainer: Trainer, module: Any, exception: BaseException) -> None:
        self._undo.close()

    def on_fit_start(self, trainer: Trainer, module: Any) -> None:
        documents = None
        if data := data_of(trainer):
            sample = data.sample
            entry = sample.supervised_entry() if data.task.supervised else sample.entry("train")
            documents = entry.fingerprint
        if module.checks_resume:
            _check_resume(module, self._resumed, documents)
        hparams = dict(module.hparams)
        self._latest = {"hyper_parameters": hparams, "documents": documents, "module": id(module)}

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        checkpoint["format"], checkpoint["history"] = RESUME_FORMAT, module.history
        checkpoint["supervised"] = module.learned_from_summaries
        checkpoint["documents"] = self._latest.get("documents")

    def on_load_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        module._was_supervised |= bool(checkpoint.get("supervised"))
        if trainer.state.fn != "fit":
            return
        module.history = checkpoint.get("history", [])
        names = ("hyper_parameters", "documents") if checkpoint.get("global_step") else ()
        self._resumed = {k: checkpoint[k] for k in names if k in checkpoint}
        if data_of(trainer) and self._per_epoch:
            is_automatic = module.automatic_optimization
            done = checkpoint["global_step"] if is_automatic else len(module.history)
            loop = checkpoint["loops"]["fit_loop"]
            _rewind(loop, done, self._per_epoch, trainer.accumulate_grad_batches)

    def on_train_batch_start(
        self, trainer: Trainer, module: Any, batch: Any, batch_idx: int
    ) -> None:
        # The loggers' step, which Lightning miscounts after some resumes.
        trainer.fit_loop.epoch_loop._batches_that_stepped = module.updates_done

    def on_before_optimizer_step(self, trainer: Trainer, module: Any, optimizer: Optimizer) -> None:
        if module.automatic_optimization:
            self._close_update(trainer, module, optimizer)

    def on_train_batch_end(
        self, trainer: Trainer, module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if not module.automatic_optimization:
            self._close_update(trainer, module, None)
        # Lightning validates before an early stop, but not when max_steps ends inside an epoch.
        if 0 < trainer.max_steps <= trainer.global_step and not trainer.should_stop:
            trainer.should_stop = self._has_stopped = True

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        if self._has_stopped:
            trainer.should_stop = self._has_stopped = False

    def on_validation_epoch_start(self, trainer: Trainer, module: Any) -> None:
        module._tally = Tally()

    def on_test_epoch_start(self, trainer: Trainer, module: Any) -> None:
        module._tally = Tally()

    def on_validation_epoch_end(self, trainer: Trainer, module: Any) -> None:
        self._report(trainer, module, "val")

    def on_test_epoch_end(self, trainer: Trainer, module: Any) -> None:
        self._report(trainer, module, "test")

    def _close_update(self, trainer: Trainer, module: Any, optimizer: Optimizer | None) -> None:
        update = module._open_update
        values = update.means(trainer.world_size)
        if _RETURNED in values:
            values = {"train/loss": values.pop(_RETURNED)} | values
        module.finish_update(optimizer, values)
        module.history[module.updates_done :] = [values]
        module._open_update = Update()
        for name, value in values.items():
            options = {"prog_bar": name == "train/loss"} | update.options.get(name, {})
            module.log(name, value, **options | {"batch_size": 1, "sync_dist": False})

    def _report(self, trainer: Trainer, module: Any, stage: str) -> None:
        means = module._tally.means(trainer.world_size)
        kind = torch.float32 if module.device.type == "mps" else torch.float64
        for name, mean in means.items():
            value = torch.tensor(mean, dtype=kind, device=module.device)
            # Every device has the same value, which "max" leaves as it is.
            module.log(f"{stage}/{name}", value, name == "rouge1", sync_dist=True, reduce_fx="max")
        is_doubtful = means.get("tied", 0) > _MOST_TIED and not trainer.sanity_checking
        if is_doubtful and trainer.is_global_zero:
            notice(
                f"warning: equal scores decided {means['tied']:.0%} of the summaries, so "
                f"{stage}/rouge1 says little about the model. Ties go to the earliest sentence, so "
                "a model that gives every sentence the same score gets the ROUGE of LEAD-3."
            )


def _refuse_misuse(trainer: Trainer, module: Any) -> None:
    if any(isinstance(each, BatchSizeFinder) for each in trainer.callbacks):  # type: ignore[attr-defined]
        raise UserError(
            "BatchSizeFinder cannot change the batches of a task. Leave it out, and give the "
            "module the largest micro_batch_size that fits."
        )
    loops = (trainer.fit_loop, trainer.fit_loop.epoch_loop.val_loop, trainer.validate_loop)
    for loop in (*loops, trainer.test_loop, trainer.predict_loop):
        given = loop._data_source.instance
        if any(isinstance(each, LOADERS) for each in (given if type(given) is list else [given])):
            raise module._no_data()


def _check_resume(module: Any, earlier: Mapping[str, Any], documents: str | None) -> None:
    """A training that goes on keeps its optimiser, its count of steps and its description."""

    def plain(value: Any) -> Any:
        if isinstance(value, int | float | str | None):
            return value
        return repr(value) if isinstance(value, list | tuple | dict | Path) else type(value)

    before = earlier.get("hyper_parameters", {})
    changed = [
        f"{name}={before[name]!r}"
        for name, value in module.training_hyperparameters().items()
        if name != "max_steps" and plain(before.get(name, value)) != plain(value)
    ]
    if earlier.get("documents") not in (None, documents):
        changed.append("another training sample")
    if earlier.get("module", id(module)) != id(module):  # it would inherit the Trainer's steps
        changed.append("another module")
    if changed:
        raise UserError(
            f"this fit would resume a training that had {', '.join(changed)}. To resume it, use "
            "the same configuration as before. To train those weights in another way, open them "
            "with load_from_checkpoint, and fit under a new Trainer with no ckpt_path."
        )


def _set_accumulation(trainer: Trainer, accumulation: int, is_automatic: bool) -> None:
    """So that an update is the task's `batch_size` examples, on any number of devices."""
    if accumulation > 1 and not is_automatic:
        raise UserError(
            "manual optimisation cannot accumulate gradients over micro-batches. Raise "
            "micro_batch_size until each device has one micro-batch per update."
        )
    if trainer.accumulate_grad_batches not in (1, accumulation):
        raise UserError(
            f"Trainer(accumulate_grad_batches={trainer.accumulate_grad_batches}) conflicts with "
            f"the recipe, which takes {accumulation}. Leave it out, and give the module batch_size "
            "and micro_batch_size."
        )
    if trainer.overfit_batches:  # type: ignore[attr-defined]
        raise UserError(
            "Trainer(overfit_batches=) is not supported, because each batch is determined by the "
            "step number and cannot be repeated. Give the DataModule a small train= instead."
        )
    trainer.accumulate_grad_batches = accumulation
    if trainer.fast_dev_run:  # type: ignore[attr-defined]
        trainer.limit_train_batches = trainer.max_steps * accumulation


def _updates_per_epoch(trainer: Trainer, micro_batches: int) -> int:
    """`micro_batches` is the loader's length, which `limit_train_batches` may cut."""
    limit, accumulation = trainer.limit_train_batches, trainer.accumulate_grad_batches
    kept = min(limit, micro_batches) if isinstance(limit, int) else int(limit * micro_batches)
    if kept % accumulation:
        raise UserError(
            f"Trainer(limit_train_batches={limit}) would end an epoch inside an update, which has "
            f"{accumulation} micro-batches. Give a multiple of {accumulation}."
        )
    return kept // accumulation


def _set_precision(trainer: Trainer, asked: str) -> None:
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


def _rewind(loop: dict[str, Any], updates: int, per_epoch: int, accumulation: int) -> None:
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
