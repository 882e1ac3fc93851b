"""STAS's checkpoints: our safetensors files, Lightning's .ckpt files and the authors' .pt files.

Ours are safetensors files, so that loading one runs no code. The metadata's key `stas-suite` holds
JSON with the `format` and the fields of a `Card`. A frozen encoder is named there, and not stored.
In format 1 the architecture has no `content_scale` or `pointer_repeats`, which are then 1 and true.

A .ckpt file of any of our modules has the same key, with its `format` and the kind of `model`.
STAS adds its `card` there, and each of the six comparison systems its `inventory`.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from datamodules.subwords import Reader, load_tokenizer
from lightning_modules.card import Card
from lightning_modules.fairseq import is_torch_pickle, load_fairseq, unpickle
from lightning_modules.nn.pretrained import encoder_probe
from lightning_modules.nn.stas import REMEDY, StasNetwork, assemble
from lightning_modules.resume_files import is_intact
from stas_core import UserError
from stas_core.files import atomic_file

FORMAT = 2
KEY = "stas-suite"


def save_checkpoint(path: Path, model: StasNetwork, card: Card) -> None:
    tensors = {name: tensor.cpu() for name, tensor in model.state_dict().items()}
    metadata = {KEY: json.dumps({"format": FORMAT, **card.to_json()}, sort_keys=True)}
    with atomic_file(path) as file:
        file.write(safetensors.torch.save(tensors, metadata))


def load_checkpoint(path: Path, heads: int | None = None) -> tuple[StasNetwork, Card]:
    """The model, in fp32 and evaluation mode. Only the authors' files leave `heads` open."""
    if not is_torch_pickle(path):
        card = read_card(path)
        tensors = safetensors.torch.load_file(path)
    elif _is_lightnings(content := unpickle(path)):
        card, tensors = _read_lightnings(path, content)
    else:
        return load_fairseq(path, content, heads)
    own_heads = card.architecture.sentence_encoder.heads
    if heads not in (None, own_heads):
        raise UserError(
            f"{path} was trained with {own_heads} heads, and would give wrong scores with "
            f"model.heads={heads}. Leave that setting out."
        )
    return assemble(card.architecture, tensors, str, path), card


def read_card(path: Path) -> Card:
    if is_torch_pickle(path):
        return load_checkpoint(path)[1]
    try:
        with safe_open(path, "pt") as file:
            values = json.loads(file.metadata()[KEY])
        if values["format"] > FORMAT:
            raise _too_new(path, values["format"])
        return Card.from_json(values)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is cut short, or is not a STAS checkpoint ({error}). Give a whole file from "
            "`python -m experiments.train`, or one of the authors' .pt files."
        ) from None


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


def _is_lightnings(content: Any) -> bool:
    return isinstance(content, dict) and "pytorch-lightning_version" in content


def _read_lightnings(path: Path, content: dict[str, Any]) -> tuple[Card, dict[str, Tensor]]:
    """The STAS network in it, without any layers that a subclass of `Stas` added."""
    if not is_intact(path):  # torch.load does not look at the checksums
        raise UserError(f"{path} is damaged. {REMEDY}")
    stored = content.get(KEY)
    kind = stored.get("model") if isinstance(stored, dict) else None
    if not isinstance(stored, dict) or kind != "stas":
        what = kind if kind in ("pacsum", "skipthought") else "another model"
        raise UserError(
            f"{path} is a Lightning checkpoint of {what}. Give one of lightning_modules.Stas, or "
            "the file that `python -m experiments.train` prints."
        )
    try:
        if (version := stored["format"]) > FORMAT:
            raise _too_new(path, version)
        named = content["state_dict"].items()
        tensors = {k.removeprefix("model."): v.detach() for k, v in named if k.startswith("model.")}
        return Card.from_json(stored["card"]), tensors
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} does not describe its network ({error}). {REMEDY}") from None


def _too_new(path: Path, version: int) -> UserError:
    return UserError(
        f"{path} has checkpoint format {version}, and this release reads up to {FORMAT}. "
        "Upgrade stas-suite."
    )
