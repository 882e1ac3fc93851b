"""One pre-training, from settings to a checkpoint. Every device's process runs this."""

from pathlib import Path

from pytorch_lightning import Callback

from datamodules.modules import SummarizationDataModule
from datamodules.subwords import TextForm
from experiments._config.settings import Settings
from experiments._data import Data
from experiments._networks.fitting import fitted
from experiments._networks.launch import resolve_devices
from experiments._networks.models import CARD, HISTORY, WEIGHTS, TrainedModel
from experiments._networks.validation import KeepBest
from experiments._tracking.trainings import Training
from lightning_modules.card import Card, TrainingText
from lightning_modules.checkpoint import read_card, save_checkpoint
from lightning_modules.nn.pretrained import encoder_probe
from lightning_modules.stas import Stas
from lightning_modules.trainer import ResumePoints
from stas_core.files import write_json


def set_up(model: TrainedModel) -> tuple[Stas, SummarizationDataModule]:
    settings, module = model.settings, Stas.from_settings(model.settings.flat())
    model.inputs.open()
    module.initialise(model.data)
    resolve_devices(settings).prepare_for(module.model)
    return module, model.data.module(module.task)


def train(settings: Settings, data: Data, folder: Path) -> None:
    model, devices = TrainedModel(settings, data), resolve_devices(settings)
    devices.precision(settings.rank.precision)  # refused now, not after the training
    module, datamodule = set_up(model)
    network = module.model
    card = _card(model, data, module, settings.trainer.max_steps)
    callbacks: list[Callback] = []
    if settings.validate.every:
        callbacks.append(KeepBest(model, data, card, folder / WEIGHTS))
    callbacks.append(ResumePoints(folder, settings.trainer.checkpoint_every))
    with fitted(
        Training.of_model(model, data, card),
        module,
        datamodule,
        settings.trainer.max_steps,
        callbacks,
        folder,
        title=model.name,
        section="trainer",
    ) as saves:
        if not saves:
            return
        if not settings.validate.every:
            save_checkpoint(folder / WEIGHTS, network, card)
        write_json(folder / HISTORY, {"format": 1, "steps": module.history})
        write_json(folder / CARD, read_card(folder / WEIGHTS).to_json())


def save_untrained(model: TrainedModel, data: Data, folder: Path) -> None:
    module, _ = set_up(model)
    card = _card(model, data, module, steps=0)
    save_checkpoint(folder / WEIGHTS, module.model, card)
    write_json(folder / CARD, card.to_json())


def _card(model: TrainedModel, data: Data, module: Stas, steps: int) -> Card:
    settings, network, devices = model.settings, module.model, resolve_devices(model.settings)
    facts = {
        "source": "stas-suite",
        "profile": settings.profile,
        "dataset": settings.dataset,
        "sample": data.corpus.is_sample,
        "articles": len(data.documents("train")),
        "steps": steps,
        "batch_size": settings.trainer.batch_size,
        "seed": settings.seed,
        "precision": devices.precision(settings.trainer.precision),
        "devices": f"{devices.count} × {devices.accelerator}",
    }
    probe = encoder_probe(model.reader, devices.accelerator)
    return Card(
        network.architecture, model.reader, _text(data), network.parameter_count, facts, probe
    )


def _text(data: Data) -> TrainingText:
    splitter = "builtin" if data.corpus.is_presplit else data.recipe.splitter
    return TrainingText(splitter, data.recipe.ptb, TextForm.of(data.documents("train")))
