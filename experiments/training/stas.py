"""The STAS model that the settings describe: its training, and what it costs to rank with."""

import math
import shutil
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from datamodules.corpora.corpus import Split
from datamodules.inputs import TokenDocument
from datamodules.shares import share_of
from datamodules.subwords import Limits, Reader, TextForm, encoder_place, load_tokenizer
from experiments.config.settings import FIRST_MODEL, ModelSettings, Settings
from experiments.training.base import CARD, WEIGHTS, Training
from experiments.training.checkpoint import GivenModel
from experiments.training.costs import (
    PROBE_SECONDS,
    Cost,
    Probe,
    Stage,
    documents_stage,
    input_stages,
    most_articles,
    timed,
)
from experiments.training.data import Articles
from experiments.training.launch import Size, resolve_devices
from lightning_modules.card import Card, TrainingText
from stas_core.files import read_json, write_json
from stas_core.store import Entry

PAPERS_SWITCHES = {
    "model.shuffling": True,
    "model.sentence_positions": True,
    "model.restart_positions": False,
}
# Work above these sizes may take hours on some device, so it is never started without an estimate.
_LONG_TRAINING = {False: 200, True: 500_000}  # articles seen, by whether the encoder is frozen
_PAPER_PARAMETERS, _PAPERS_MICRO_BATCH = 345_000_000, 4
_LONG_EVIDENCE = 100 * _PAPER_PARAMETERS  # articles × parameters


def reader_of(settings: Settings) -> Reader:
    model = settings.model
    limits = Limits(model.sentence_tokens, model.sentences, model.document_tokens)
    return Reader(encoder_place(model.encoder), model.encoder_layers, model.frozen, limits)


def training_splits(settings: Settings) -> list[Split]:
    return ["train", "validation"] if settings.validate.every else ["train"]


def share_in_key(settings: Settings) -> dict[str, float]:
    """Nothing for the whole sample, whose keys users' caches already hold."""
    return {"share": settings.scale.share} if settings.scale.share < 1 else {}


def _in_key(model: ModelSettings) -> dict[str, Any]:
    """Newer settings are left out where they change nothing, so that users' caches still serve."""
    own = dict(pair for pair in asdict(model).items() if pair not in FIRST_MODEL.items())
    return own | {"encoder": None}  # the inputs stand for the encoder


def _in_proportion(settings: Settings) -> Settings:
    """The schedule for `scale.share` of the articles: as many passes, each at the same rates."""
    share, trainer, optim = settings.scale.share, settings.trainer, settings.optim
    every = settings.validate.every and share_of(settings.validate.every, share)
    return replace(
        settings,
        trainer=replace(trainer, max_steps=share_of(trainer.max_steps, share)),
        optim=replace(optim, warmup=share_of(optim.warmup, share)),
        validate=replace(settings.validate, every=every),
    )


class TrainedModel(Training):
    kind, heads = "stas", None

    def __init__(
        self, data: Articles, share: float | None = None, memory: int | None = None
    ) -> None:
        """Every device's process is told one GPU `memory`, so that all divide an update alike."""
        super().__init__(data, share)
        self._memory = memory
        self.reader, validate = reader_of(self.settings), self.settings.validate
        self._scheduled = _in_proportion(self.settings)
        self._seen = data.with_share(self.settings.scale.share)
        self.inputs = self._seen.inputs("train", self.reader)
        self.validation_inputs = None
        if validate.every:
            at_most = validate.documents
            self.validation_inputs = data.inputs("validation", self.reader, at_most=at_most)

    @property
    def variant(self) -> str:
        model = self.settings.model
        variant = "MSP+SS" if model.shuffling else "MSP"
        if not model.sentence_positions:
            variant += " (a)"
        if model.restart_positions:
            variant += " (b)"
        share = self.settings.scale.share
        return f"{variant} on {100 * share:g}% of the articles" if share < 1 else variant

    @property
    def length(self) -> int:
        return self._scheduled.trainer.max_steps

    @property
    def size(self) -> Size:
        return "small" if self.reader.frozen else "large"

    @property
    def splits(self) -> list[Split]:
        return training_splits(self.settings)

    @property
    def identity(self) -> dict[str, Any]:
        return {"weights": self.weights}

    @property
    def card(self) -> Card:
        return Card.from_json(self.stored_card())

    @property
    def memory_remedy(self) -> str:
        if self.reader.frozen:
            return super().memory_remedy
        return "Give a lower trainer.micro_batch_size, and the training goes on"

    def arguments(self) -> dict[str, Any]:
        if not self.settings.trainer.fit_micro_batch or self.devices.accelerator != "cuda":
            return {}
        from lightning_modules.memory import gpu_bytes

        return {"memory": self._memory or gpu_bytes()}

    def whole_entry(self) -> Entry:
        """A large model's micro-batch follows the device, so the key has the recipe's in its place.

        The first release put the typed size there, and its trainings are still found.
        """
        typed = self._entry(self.settings.trainer.micro_batch_size)
        is_kept = self.reader.frozen or typed.path.exists() or typed.partial_path.exists()
        return typed if is_kept else self._entry(_PAPERS_MICRO_BATCH)

    def _entry(self, micro_batch_size: int) -> Entry:
        settings, validation = self._scheduled, None
        trainer, loss = settings.trainer, settings.loss
        if self.validation_inputs:
            documents = self.validation_inputs.fingerprint
            validation = asdict(settings.validate) | {"documents": documents}
        return self.data.store.entry(
            "model",
            version=1,
            inputs=self.inputs.fingerprint,
            model=_in_key(settings.model),
            loss=asdict(loss if settings.model.shuffling else replace(loss, shuffling=0.0)),
            optim=asdict(settings.optim),
            batches=[trainer.max_steps, trainer.batch_size, micro_batch_size],
            precision=trainer.precision,
            validation=validation,
            seed=settings.seed,
            **share_in_key(settings),
        )

    def facts(self) -> dict[str, Any]:
        return {"kind": "stas", "name": self.name, **self.card.to_json()}

    def caveats(self, module: Any) -> dict[str, Any]:
        return {"kind": "stas", **self._new_card(module).to_json()}

    def open_inputs(self) -> None:
        resolve_devices(self.settings).precision(self.settings.rank.precision)  # refused up front
        for inputs in filter(None, [self.inputs, self.validation_inputs]):
            inputs.open()

    def set_up(self) -> tuple[Any, Any]:
        from lightning_modules.stas import Stas

        module = Stas.from_settings(self._scheduled.flat())
        self.inputs.open()
        module.initialise(self._seen.sample)
        self.devices.prepare()
        module.hparams["micro_batch_size"] = self._micro_batch(module, self.devices)
        return module, self._seen.module(module.task)

    def callbacks(self, module: Any, folder: Path) -> list[Any]:
        if self.validation_inputs is None:
            return []
        from experiments.training.validation import KeepBest

        documents = self.data.documents("validation", self.settings.validate.documents)
        tokens, card = self.validation_inputs.open(), self._new_card(module)
        return [KeepBest(self._scheduled, documents, tokens, card, folder / WEIGHTS)]

    def save(self, module: Any, folder: Path) -> None:
        from lightning_modules.checkpoint import read_card, save_checkpoint

        if not (
            self.settings.validate.every and (folder / WEIGHTS).exists()
        ):  # as KeepBest left it
            save_checkpoint(folder / WEIGHTS, module.model, self._new_card(module))
        write_json(folder / CARD, read_card(folder / WEIGHTS).to_json())

    def hand_on(self, earlier: Path, folder: Path) -> None:
        super().hand_on(earlier, folder)
        if any(folder.glob("*.ckpt")) and "best" in read_json(earlier / CARD)["training"]:
            shutil.copyfile(earlier / WEIGHTS, folder / WEIGHTS)

    def stages(self) -> list[Stage]:
        settings, left = self.settings, self.steps - self.steps_done()
        is_long = self.steps * settings.trainer.batch_size > _LONG_TRAINING[settings.model.frozen]
        if settings.validate.every:
            is_long |= is_long_to_rank(self.data, self, "validation", settings.validate.documents)
        label = self.stage_label(self.name)
        cost = partial(self._cost, steps=left)
        own = Stage(self.entry, label, self.is_ready(), cost, is_long, self.size)
        return [*self._input_stages(), own]

    def network_like(self, probe: Probe) -> Any:
        """One of the same size, to time."""
        few = probe.few_of(self.data)
        few.settings.validate.every = 0
        return TrainedModel(few).set_up()[0].model

    def _micro_batch(self, module: Any, devices: Any) -> int:
        trainer = self.settings.trainer
        if not (memory := self.arguments().get("memory")):
            return trainer.micro_batch_size
        from lightning_modules.memory import fitting_micro_batch

        return fitting_micro_batch(module, memory, devices, trainer.precision, trainer.batch_size)

    def _input_stages(self) -> list[Stage]:
        stages = [documents_stage(self.data, split) for split in self.splits]
        whole = self.data.inputs("train", self.reader)  # a share is copied from it in no time
        return stages + ([] if self.is_ready() else input_stages(whole, "train", self.reader))

    def _new_card(self, module: Any) -> Card:
        from lightning_modules.nn.pretrained import encoder_probe

        settings, data, network = self.settings, self.data, module.model
        facts = {
            "source": "stas-suite",
            "profile": settings.profile,
            "dataset": settings.dataset,
            "sample": data.corpus.is_sample,
            "articles": share_of(len(data.documents("train")), settings.scale.share),
            "steps": self.length,
            "batch_size": settings.trainer.batch_size,
            **(
                {}
                if self.reader.frozen
                else {"micro_batch_size": module.hparams["micro_batch_size"]}
            ),
            **self.conditions(),
        }
        splitter = "builtin" if data.corpus.is_presplit else data.recipe.splitter
        text = TrainingText(splitter, data.recipe.ptb, TextForm.of(data.documents("train")))
        probe = encoder_probe(self.reader, resolve_devices(settings).accelerator)
        return Card(network.architecture, self.reader, text, network.parameter_count, facts, probe)

    def _cost(self, probe: Probe, steps: int) -> Cost:
        trainer, validate = self.settings.trainer, self._scheduled.validate
        rates = probe.rate(repr(self.settings.model), lambda: self._time(probe))
        per_article, per_update, parameters, at_once = rates
        articles = probe.share_of_batch(trainer.batch_size, at_once)
        seconds = steps * (articles * per_article + per_update)
        if validate.every:
            whole = evidence_cost(probe, self, "validation", validate.attention == "masked").seconds
            share = probe.count("validation", validate.documents) / probe.count("validation")
            seconds += math.ceil(steps / validate.every) * whole * share
        return probe.with_resume_points(seconds, steps, 4 * parameters)  # in fp32

    def _time(self, probe: Probe) -> tuple[float, float, int, int]:
        """Seconds for an article and for an update's own work; parameters; the micro-batch."""
        few = probe.few_of(self.data)
        few.settings.validate.every = 0
        module = (model := TrainedModel(few)).set_up()[0]
        at_once = self._micro_batch(module, probe.devices)
        articles = min(at_once, self.settings.trainer.batch_size)
        if probe.devices.accelerator == "cpu" and not self.reader.frozen:
            articles = 1  # a CPU gains nothing from more, and takes seconds for each
        updates = 2 if articles == 1 else 6
        module.hparams.update(micro_batch_size=articles, batch_size=2 * articles, max_steps=updates)
        per_batch, per_update = probe.time_updates(module, model._seen.module(module.task), updates)
        return per_batch / articles, per_update, module.model.parameter_count, at_once


class UntrainedModel(TrainedModel):
    """The weights that the same training would start from."""

    @property
    def variant(self) -> str:
        return f"untrained {super().variant}"

    @property
    def length(self) -> int:
        return 0

    def whole_entry(self) -> Entry:
        trained = super().whole_entry().recipe
        recipe = {key: trained[key] for key in ("version", "inputs", "model", "seed")}
        has_vector_head = self.settings.loss.vector > 0
        recipe |= share_in_key(self.settings)
        return self.data.store.entry("untrained", vector_head=has_vector_head, **recipe)

    def stages(self) -> list[Stage]:
        return self._input_stages()

    def _train(self, folder: Path) -> None:
        self.save(self.set_up()[0], folder)


Model = TrainedModel | GivenModel


def is_long_to_rank(data: Articles, model: Model, split: Split, at_most: int | str = "all") -> bool:
    if model.reader.frozen:
        return False
    parameters = model.card.parameters if model.is_ready() else _PAPER_PARAMETERS
    return most_articles(data, split, at_most) * parameters > _LONG_EVIDENCE


def evidence_cost(probe: Probe, model: Model, split: Split, masked: bool, done: int = 0) -> Cost:
    """`done` counts the windows that an interrupted run wrote."""
    tokens = probe.few.inputs(
        split, model.reader, whole=probe.few.settings.long == "windows"
    ).open()
    windows = [tokens[i] for i in range(len(tokens))]
    key = (model.reader, masked)  # the variants of one request rank at one speed
    per_row, per_pair = probe.rate(key, lambda: _time_evidence(probe, model, windows, masked))
    scale = max(0.0, probe.scale(split) - done / len(windows))
    seconds = per_row * sum(_rows(window, masked) for window in windows) * scale
    size = per_pair * sum(len(window.sentences) ** 2 for window in windows) * scale
    return Cost(seconds / probe.devices.count, size)


def _time_evidence(
    probe: Probe, model: Model, windows: list[TokenDocument], masked: bool
) -> tuple[float, float]:
    """Seconds for a row through the encoder, and bytes for a pair of sentences."""
    from lightning_modules.checkpoint import load_checkpoint
    from lightning_modules.devices import autocast
    from lightning_modules.nn.stas import document_evidence

    if isinstance(model, GivenModel) or model.is_ready():
        network = load_checkpoint(model.path, model.heads)[0]
    else:
        network = model.network_like(probe)
    network.to(probe.devices.accelerator).eval()
    probe.devices.prepare()
    mask_id = load_tokenizer(model.reader.encoder).vocabulary.mask
    rows, seconds = 0, 0.0
    with autocast(probe.devices, probe.few.settings.rank.precision):
        first = document_evidence(network, windows[0], mask_id, masked=False)  # warms up
        for window in windows:
            seconds += timed(partial(document_evidence, network, window, mask_id, masked))
            rows += _rows(window, masked)
            if seconds > PROBE_SECONDS:
                break
    return seconds / rows, first.attention_logits.nbytes / first.candidates**2


def _rows(window: TokenDocument, masked: bool) -> int:
    """Rows through the encoder: tokens, or a frozen encoder's sentences, for each pass."""
    n = len(window.sentences)
    rows = n if window.vectors is not None else sum(map(len, window.sentences))
    return rows * (n if masked else 1)
