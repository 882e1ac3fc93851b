"""Running a checkpoint over one split, to write its evidence. Every device's process runs this."""

from pathlib import Path
from typing import Any

from datamodules._corpora import Split
from datamodules._subwords import Reader, load_tokenizer
from experiments._data import Data
from experiments._launch import resolve_devices
from experiments._settings import Settings
from lightning_modules._checkpoint import load_checkpoint
from lightning_modules._devices import compile_layers, running_trainer
from lightning_modules._evidence import EvidenceWriter
from lightning_modules._stas import Stas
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
) -> None:
    network, _ = load_checkpoint(Path(checkpoint), heads)
    if settings.trainer.compile:
        compile_layers(network)
    own_reader = Reader.from_json(reader)
    mask_id = checked_mask_id(network, own_reader)
    tokens = data.inputs(split, own_reader, whole=settings.long == "windows").open()
    writer = EvidenceWriter(network, tokens, mask_id, masked, folder, shards, f"Reading {split}")
    with running_trainer(resolve_devices(settings), settings.rank.precision) as trainer:
        trainer.predict(writer, return_predictions=False)


def checked_mask_id(network: Stas, reader: Reader) -> int:
    vocabulary, own_size = (
        load_tokenizer(reader.encoder).vocabulary,
        network.architecture.vocabulary_size,
    )
    if not own_size * 0.99 <= vocabulary.size <= own_size:  # some models pad their table a little
        raise UserError(
            f"the checkpoint knows {own_size:,} tokens, but '{reader.encoder}' has "
            f"{vocabulary.size:,}. Give as model.encoder a folder with its own tokenizer."
        )
    return vocabulary.mask
