"""Any LightningModule as a method: its hyperparameters, its training and its cached outputs."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytorch_lightning
import torch
from pytorch_lightning import LightningModule

from datamodules.corpora.corpus import Split
from datamodules.subwords import HASHING
from experiments.config.settings import Settings
from experiments.training.base import CARD, Training
from experiments.training.code import Code
from experiments.training.costs import PROBE_SECONDS, Cost, Probe, Stage, timed
from experiments.training.data import Articles
from experiments.training.launch import resolve_devices, run_on_devices
from lightning_modules.base import SummarizerModule
from lightning_modules.builtin import BuiltIn
from lightning_modules.hooks import RESUME_FORMAT
from lightning_modules.recipes import (
    check_hyperparameters,
    hyperparameters,
    own_recipe,
)
from lightning_modules.rival import Rival
from lightning_modules.seeding import seeded
from lightning_modules.trainer import running_trainer
from stas_core import RunError, UserError
from stas_core.console import progress
from stas_core.files import atomic_file, read_json, write_json
from stas_core.store import Entry

# The hyperparameters that a setting gives, if it is typed or the module has no value of its own.
LENT = {
    name: f"trainer.{name}" for name in ("max_steps", "batch_size", "micro_batch_size", "precision")
} | {"blocking": "rank.blocking"}
# Those that the run decides for all its rows.
OF_THE_RUN = {
    "seed": "seed",
    "text": "text",
    "ptb": "data.ptb",
    "skip_bylines": "data.skip_bylines",
}
_LONG_TRAINING = 50_000  # documents seen
_OUTPUTS = "outputs.json"


def summarizer_class(code: Code) -> type[SummarizerModule]:
    """A plain LightningModule gains the base's work around its own steps."""
    own = code.value
    if not issubclass(own, LightningModule):
        raise UserError(f"{code.name} is a class, but no LightningModule. Give one, or a function.")
    if not issubclass(own, SummarizerModule):
        own = type(own.__name__, (own, SummarizerModule), {"__module__": own.__module__})
    written = {
        "training_step": own.training_step is not LightningModule.training_step,
        "configure_optimizers": own.configure_optimizers
        is not LightningModule.configure_optimizers,
        "forward(document)": own.forward is not LightningModule.forward
        or own.outputs is not SummarizerModule.outputs,
    }
    for name in (name for name, is_written in written.items() if not is_written):
        raise UserError(
            f"{code.name} has no {name}. Write one, as in docs/tutorials/train-and-extend.md."
        )
    return own


def values_of(
    kind: type[SummarizerModule], settings: Settings, given: set[str], options: Mapping[str, Any]
) -> dict[str, Any]:
    """Every hyperparameter. Later win: defaults, the recipe, `given` settings, options."""
    flat, parameters = settings.flat(), hyperparameters(kind)
    values = {k: each.default for k, each in parameters.items() if each.default is not each.empty}
    if issubclass(kind, BuiltIn):
        chosen = kind.hyperparameters_of(
            {key: flat[key] for key in {*given, *OF_THE_RUN.values()} if key in flat}
        )
        chosen |= {
            name: flat[key] for name, key in LENT.items() if key in given and name in parameters
        }
        own = kind.own_hyperparameters(settings.profile)
        values |= kind.hyperparameters_of(flat, **own | chosen | dict(options))
    else:
        parts = {"offline": settings.model.encoder == HASHING, "bundled": settings.data.bundled}
        recipe = own_recipe(kind, settings.profile, filter(parts.get, parts))
        check_hyperparameters(kind, recipe)
        values |= recipe
        unset = {"max_steps", "batch_size", "precision", "blocking"} - values.keys()
        unset |= {"micro_batch_size"} - values.keys() if "batch_size" in unset else set()
        values |= {name: flat[key] for name, key in LENT.items() if key in given or name in unset}
        values |= {name: flat[key] for name, key in OF_THE_RUN.items()} | dict(options)
    check_hyperparameters(kind, {name: values[name] for name in parameters if name in values})
    for name in (name for name in parameters if name not in values):
        raise UserError(f"{kind.__name__} has no default for {name}. Give it as an option.")
    for name in (name for name, value in values.items() if not _is_plain(value)):
        raise UserError(
            f"{kind.__name__}'s {name} is a {type(values[name]).__name__}, which a cache key "
            "cannot hold. Use numbers, strings, None, or lists of them."
        )
    return values


def built(kind: type[SummarizerModule], values: Mapping[str, Any]) -> SummarizerModule:
    with seeded(values.get("seed", 1)):
        module = kind(**{name: values[name] for name in hyperparameters(kind) if name in values})
    module.hparams.update(values)
    return module


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        _ = checkpoint["state_dict"]
    except MemoryError:
        raise
    except Exception:  # a damaged pickle can fail in any way
        raise UserError(
            f"{path} is cut short, holds Python objects that could run code, or is no Lightning "
            "checkpoint. Give a .ckpt file of tensors and plain values."
        ) from None
    return checkpoint


def restore(module: SummarizerModule, checkpoint: dict[str, Any], path: Path) -> None:
    module.on_load_checkpoint(checkpoint)
    try:
        module.load_state_dict(checkpoint["state_dict"])
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise UserError(
            f"{path} does not fit {type(module).__name__}: {cause} Give a checkpoint of that "
            "class. If `initialise` builds its layers, build them in on_load_checkpoint too."
        ) from None
    module.eval()


class TrainedModule(Training):
    kind, file = "module", "model.ckpt"

    def __init__(
        self, data: Articles, reference: str, values: dict[str, Any], share: float | None = None
    ) -> None:
        super().__init__(data, share)
        self.code, self.values = Code(reference), values | {"seed": self.settings.seed}
        self._class = summarizer_class(self.code)

    @property
    def variant(self) -> str:
        return self.code.name

    @property
    def length(self) -> int:
        return self.values["max_steps"]

    @property
    def precision(self) -> str:
        return str(self.values["precision"])

    @property
    def micro_batches(self) -> int:
        return math.ceil(self.values["batch_size"] / self._micro_batch)

    def arguments(self) -> dict[str, Any]:
        return {"reference": self.code.reference, "values": self.values}

    def whole_entry(self) -> Entry:
        sample, later = self.data.sample, self._class.prediction_only
        documents = sample.supervised_entry() if self.data.supervised else sample.entry("train")
        values = {name: value for name, value in self.values.items() if name not in later}
        files = issubclass(self._class, Rival) and self._class.input_files(self.values)
        return self.data.store.entry(
            "module",
            version=1,
            method=self.code.identity(),
            documents=documents.fingerprint,
            hyperparameters=values,
            **({"files": files} if files else {}),
        )

    def open_inputs(self) -> None:
        self._documents()

    def set_up(self) -> tuple[Any, Any]:
        module = built(self._class, self.values)
        datamodule = self.data.module(module.task)
        device = resolve_devices(self.settings).accelerator
        module.task.prepare(datamodule.sample, "train", False, device)
        with seeded(self.settings.seed):
            module.initialise(datamodule.sample.training_only())
        return module, datamodule

    def blamed(self) -> Any:
        return self.code.blamed()

    def save(self, module: Any, folder: Path) -> None:
        checkpoint = {
            "format": RESUME_FORMAT,
            "pytorch-lightning_version": pytorch_lightning.__version__,
            "supervised": module.learned_from_summaries,
            "hyper_parameters": dict(module.hparams),
            "state_dict": {key: value.cpu() for key, value in module.state_dict().items()},
        }
        module.on_save_checkpoint(checkpoint)
        with atomic_file(folder / self.file) as file:
            torch.save(checkpoint, file)
        card = {
            "format": 1,
            "parameters": sum(parameter.numel() for parameter in module.parameters()),
            "steps": self.steps,
            "batch_size": module.task.batch_size,
            "articles": len(self._documents()),
            "sample": self.data.corpus.is_sample,
            **self.conditions(),
        }
        write_json(folder / CARD, card)

    def facts(self) -> dict[str, Any]:
        card = {key: value for key, value in self.stored_card().items() if key != "format"}
        recipe = self.whole_entry().recipe
        own = {"weights": self.weights, "hyperparameters": recipe["hyperparameters"]}
        return self.caveats(None) | {"name": self.variant} | card | own

    def caveats(self, module: Any) -> dict[str, Any]:
        own = {"kind": self.kind, "supervised": self.data.supervised}
        return own | (self._class.facts(self.values) if issubclass(self._class, Rival) else {})

    def stages(self) -> list[Stage]:
        left = self.steps - self.steps_done()
        is_long = self.steps * self.values["batch_size"] > _LONG_TRAINING
        label = self.stage_label(self.name)
        cost = partial(self._cost, steps=left)
        return [Stage(self.entry, label, self.is_ready(), cost, is_long, self.size)]

    def outputs_entry(self, split: Split) -> Entry:
        """Named by the weights themselves, so asking for it trains the module if need be."""
        return self.data.store.entry(
            "outputs",
            version=1,
            method=self.code.identity(),
            weights=self.weights,
            hyperparameters=self.values,
            documents=self.data.entry(split).fingerprint,
        )

    def outputs(self, split: Split) -> list[dict[str, Any]]:
        """For each document, the fields of an `Outcome`."""
        folder = self.outputs_entry(split).ensure(lambda to: self._write(to, split), resumable=True)
        return read_json(folder / _OUTPUTS)

    def outputs_stage(self, split: Split) -> Stage:
        is_cached = self.is_ready() and self.outputs_entry(split).is_ready()
        key, label = (self.entry, split, repr(self.values)), f"Summarize {split}: {self.name}"
        cost = partial(self._outputs_cost, split=split)
        return Stage(key, label, is_cached, cost, network=self.size)

    @cached_property
    def _micro_batch(self) -> int:
        return min(self.values["batch_size"], self.values.get("micro_batch_size") or 2**31)

    def _documents(self) -> Any:
        sample = self.data.sample
        return sample.supervised_documents() if self.data.supervised else sample.documents("train")

    def _write(self, folder: Path, split: Split) -> None:
        documents = len(self.data.documents(split))
        if not (folder / _OUTPUTS).exists():
            options, splits = self.arguments() | {"share": self.share}, ["train", split]
            run_on_devices(write_outputs, self.data, splits, folder, options=options, split=split)
            outputs = [each for path in sorted(folder.glob("*.part")) for each in read_json(path)]
            if len(outputs) != documents:
                raise RunError(
                    f"{folder} has {len(outputs):,} of {documents:,} outputs. Check that every "
                    "node sees that folder, and run the same command again."
                )
            write_json(folder / _OUTPUTS, outputs)
        for path in folder.glob("*.part"):
            path.unlink()

    def _few(self, probe: Probe) -> tuple[Any, Any]:
        sizes = {"batch_size": self._micro_batch, "micro_batch_size": self._micro_batch}
        return TrainedModule(
            probe.few_of(self.data), self.code.reference, self.values | sizes
        ).set_up()

    def _cost(self, probe: Probe, steps: int) -> Cost:
        with self.blamed():
            module, datamodule = self._few(probe)
            seconds = 0.0
            for phase, share in (module.shares() if isinstance(module, Rival) else {"": 1}).items():
                module.forced_phase = phase
                each = share and probe.time_steps(module, datamodule, self.precision)
                seconds += share * each / self._micro_batch
        documents = probe.share_of_batch(self.values["batch_size"], self._micro_batch)
        size = sum(parameter.nbytes for parameter in module.parameters())
        return probe.with_resume_points(steps * documents * seconds, steps, size)

    def _outputs_cost(self, probe: Probe, split: Split) -> Cost:
        module, seconds, done = self._few(probe)[0].to(probe.devices.accelerator).eval(), 0.0, 0
        with self.blamed(), torch.no_grad():
            for document in probe.few.documents(split):
                blind = [replace(document, references=())]
                seconds, done = seconds + timed(lambda: module.outputs(blind)), done + 1  # noqa: B023
                if seconds > PROBE_SECONDS:
                    break
        count = probe.count(split)
        return Cost(seconds / done * count / probe.devices.count, 1000 * count)


def write_outputs(data: Articles, folder: Path, *, options: dict[str, Any], split: Split) -> None:
    """Batch by batch, so that an interrupted run goes on. Every device's process runs this."""
    trained = TrainedModule(data, **options)
    devices, documents = resolve_devices(data.settings), len(data.documents(split))

    def write(batch: Any, *_: Any) -> None:
        if not (path := folder / f"{batch.rows.start:09}.part").exists():
            write_json(path, [_stored(each, trained.code.name) for each in module.outcomes(batch)])
        bar.update(len(batch) * devices.count)

    with trained.blamed(), running_trainer(devices, trained.precision) as trainer:
        module, datamodule = trained.set_up()
        restore(module, read_checkpoint(trained.path), trained.path)
        module.predict_step, datamodule.predicted = write, split
        description, quiet = f"Summarizing {split}: {trained.name}", not trainer.is_global_zero
        with progress(None, description, total=documents, unit="doc", disable=quiet) as bar:
            trainer.predict(module, datamodule, return_predictions=False)
        trainer.strategy.barrier()  # the first process's end is taken for the end of all


def _stored(outcome: Any, name: str) -> dict[str, Any]:
    if not torch.tensor(outcome.scores).isfinite().all():
        raise RunError(f"{name} gave a score that is not finite.")
    return asdict(outcome)


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, bool | int | float | str)
