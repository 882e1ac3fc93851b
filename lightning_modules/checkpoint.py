"""Our checkpoints, which are safetensors files with a card, and the way in for the authors'."""

import json
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from lightning_modules.card import Card
from lightning_modules.fairseq import is_torch_pickle, load_fairseq
from lightning_modules.nn.stas import StasNetwork, assemble
from stas_core import UserError
from stas_core.files import atomic_file

FORMAT = 1
_KEY = "stas-suite"


def save_checkpoint(path: Path, model: StasNetwork, card: Card) -> None:
    tensors = {name: tensor.cpu() for name, tensor in model.state_dict().items()}
    metadata = {_KEY: json.dumps({"format": FORMAT, **card.to_json()}, sort_keys=True)}
    with atomic_file(path) as file:
        file.write(safetensors.torch.save(tensors, metadata))


def load_checkpoint(path: Path, heads: int | None = None) -> tuple[StasNetwork, Card]:
    """The model, in fp32 and evaluation mode. Only the authors' files leave `heads` open."""
    if is_torch_pickle(path):
        return load_fairseq(path, heads)
    card = read_card(path)
    own_heads = card.architecture.sentence_encoder.heads
    if heads not in (None, own_heads):
        raise UserError(
            f"{path} was trained with {own_heads} heads, and would give wrong scores with "
            f"model.heads={heads}. Leave that setting out."
        )
    return assemble(card.architecture, safetensors.torch.load_file(path), str, path), card


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, "pt") as file:
            values = json.loads(file.metadata()[_KEY])
        if values["format"] > FORMAT:
            raise UserError(
                f"{path} has checkpoint format {values['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade stas-suite."
            )
        return Card.from_json(values)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is cut short, or is not a STAS checkpoint ({error}). Give a whole file from "
            "`python -m experiments.train`, or one of the authors' .pt files."
        ) from None
