"""Running a checkpoint over one split, to write its evidence. Every device's process runs this."""

from pathlib import Path
from typing import Any

from datamodules.corpora.corpus import Split
from datamodules.inputs import ShuffledTokens
from datamodules.subwords import Reader, load_tokenizer
from experiments._config.settings import Settings
from experiments._data import Data
from experiments._networks.launch import resolve_devices
from lightning_modules.checkpoint import check_reader, load_checkpoint
from lightning_modules.trainer import compile_layers, running_trainer
from lightning_modules.writers import EvidenceWriter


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
