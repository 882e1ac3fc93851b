"""Running a checkpoint over one split, to write its evidence. Every device's process runs this."""

from pathlib import Path
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from datamodules.inputs import ShuffledTokens
from datamodules.subwords import Reader, load_tokenizer
from experiments._config.settings import Settings
from experiments._data import Data
from experiments._networks.launch import resolve_devices
from lightning_modules.card import Card
from lightning_modules.checkpoint import load_checkpoint
from lightning_modules.nn.pretrained import encoder_probe
from lightning_modules.trainer import compile_layers, running_trainer
from lightning_modules.writers import EvidenceWriter
from stas_core import UserError


def write_evidence(
    settings: Settings,
    data: Data,
    folder: Path,
    *,
    checkpoint: str,
    heads: int | None,
    reader: dict[str, Any],
    split: Split,
    masked: bool,
    shards: list[int],
    shuffled: bool,
) -> None:
    network, card = load_checkpoint(Path(checkpoint), heads)
    if settings.trainer.compile:
        compile_layers(network)
    own_reader, devices = Reader.from_json(reader), resolve_devices(settings)
    devices.prepare_for(network)
    check_reader(card, own_reader, devices.accelerator)
    mask_id = load_tokenizer(own_reader.encoder).vocabulary.mask
    tokens = data.inputs(split, own_reader, whole=settings.long == "windows").open()
    if shuffled:
        tokens = ShuffledTokens(tokens, settings.data.seed)
    writer = EvidenceWriter(network, tokens, mask_id, masked, folder, shards, f"Reading {split}")
    with running_trainer(devices, settings.rank.precision) as trainer:
        trainer.predict(writer, return_predictions=False)
        trainer.strategy.barrier()  # the first process's end is taken for the end of all


def check_reader(card: Card, reader: Reader, device: str) -> None:
    """Refuse an encoder that is not the one the checkpoint was trained with."""
    words = load_tokenizer(reader.encoder).vocabulary.size
    own_words = card.architecture.vocabulary_size
    probe = encoder_probe(reader, device)
    is_same = (
        0.99 * own_words <= words <= own_words  # some models pad their table a little
        and len(probe) == len(card.encoder_probe)
        and np.allclose(probe, card.encoder_probe, rtol=0.01, atol=0.003)
    )
    if not is_same:
        raise UserError(
            f"'{reader.encoder}' is not the encoder that the checkpoint was trained with. Give as "
            f"model.encoder a folder that holds '{card.reader.encoder}' as it was then."
        )
