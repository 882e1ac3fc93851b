"""Training a sentence encoder, and running it over a split. Every device's process runs these."""

import statistics
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from datamodules.corpora.corpus import Split
from datamodules.inputs import TokenFile
from datamodules.modules import SummarizationDataModule
from datamodules.subwords import load_tokenizer
from experiments._config.settings import Settings
from experiments._data import Data
from experiments._networks.encoders import ComparedSentences, EncoderName, TrainedEncoder
from experiments._networks.fitting import fitted
from experiments._networks.launch import resolve_devices
from experiments._networks.models import CARD, HISTORY, WEIGHTS
from experiments._tracking.trainings import Training
from lightning_modules.neighbours import NeighbourModule
from lightning_modules.nn.sentence_encoders import Head, PooledEncoder, SkipThoughtEncoder
from lightning_modules.pacsum import PacSum
from lightning_modules.skipthought import SkipThought
from lightning_modules.trainer import ResumePoints, running_trainer
from lightning_modules.writers import SimilarityWriter
from stas_core.files import atomic_file, write_json

_MOST_RESUME_POINTS = 200  # in one training: these steps are far shorter than STAS's


def initial_encoder(encoder: TrainedEncoder, documents: TokenFile) -> nn.Module:
    torch.manual_seed(encoder.settings.seed)
    if documents.vectors is not None:
        return Head(documents.vectors.shape[1])
    with encoder.naming_its_settings():
        if encoder.name != "skipthought":
            return PooledEncoder(encoder.reader)
        words = load_tokenizer(encoder.reader.encoder).vocabulary.size
    sizes = encoder.settings.skipthought
    return SkipThoughtEncoder(words, sizes.word_width, sizes.width)


def set_up(encoder: TrainedEncoder) -> tuple[NeighbourModule, SummarizationDataModule]:
    flat = encoder.settings.flat()
    module: NeighbourModule
    if encoder.name == "skipthought":
        module = SkipThought.from_settings(flat)
    else:
        module = PacSum.from_settings(flat, base=encoder.name)
    with encoder.naming_its_settings():
        encoder.inputs.open()
        module.initialise(encoder.data)
    return module, encoder.data.module(module.task)


def train_encoder(settings: Settings, data: Data, folder: Path, *, name: EncoderName) -> None:
    encoder = TrainedEncoder(name, settings, data)
    module, datamodule = set_up(encoder)
    every = max(settings.trainer.checkpoint_every, encoder.recipe.steps // _MOST_RESUME_POINTS)
    with fitted(
        Training.of_encoder(encoder),
        module,
        datamodule,
        encoder.recipe.steps,
        [ResumePoints(folder, every)],
        folder,
        title=f"{encoder.title}, seed {settings.seed}",
        section="skipthought" if name == "skipthought" else "pacsum",
    ) as saves:
        if saves:
            _save(encoder, module, folder)


def write_similarities(
    settings: Settings,
    data: Data,
    folder: Path,
    *,
    name: EncoderName,
    weights: str,
    split: Split,
    shards: list[int],
) -> None:
    encoder = TrainedEncoder(name, settings, data)
    documents = ComparedSentences(encoder, split).open()
    network = initial_encoder(encoder, documents)
    network.load_state_dict(safetensors.torch.load_file(weights))
    description = f"Comparing {split} sentences: {encoder.title}"
    writer = SimilarityWriter(network.eval(), documents, folder, shards, description)
    # PacSum thresholds small differences between large products, which half precision would lose.
    with running_trainer(resolve_devices(settings), "32-true") as trainer:
        trainer.predict(writer, return_predictions=False)
        trainer.strategy.barrier()  # the first process's end is taken for the end of all


def _save(encoder: TrainedEncoder, module: NeighbourModule, folder: Path) -> None:
    settings, recipe, devices = encoder.settings, encoder.recipe, resolve_devices(encoder.settings)
    tensors = {key: value.cpu().clone() for key, value in module.encoder.state_dict().items()}
    with atomic_file(folder / WEIGHTS) as file:
        file.write(safetensors.torch.save(tensors))
    write_json(folder / HISTORY, {"format": 1, "steps": module.history})
    losses = [step["train/loss"] for step in module.history]
    card = {
        "format": 1,
        "frozen": encoder.reader.frozen,
        "parameters": sum(parameter.numel() for parameter in module.encoder.parameters()),
        "steps": recipe.steps,
        "batch_size": recipe.batch_size,
        "lr": recipe.lr,
        "articles": len(encoder.inputs.open_tokens()),
        "seed": settings.seed,
        "precision": devices.precision(settings.trainer.precision),
        "devices": f"{devices.count} × {devices.accelerator}",
        "first_loss": losses[0],
        "last_loss": statistics.fmean(losses[-1 - len(losses) // 20 :]),  # over the last twentieth
    }
    write_json(folder / CARD, card)
