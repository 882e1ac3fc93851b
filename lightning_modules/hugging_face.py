"""Pre-trained BERT and RoBERTa encoders, and their tensors under our names."""

from typing import Any

import torch
from torch import Tensor

from datamodules.pretrained import load_pretrained
from datamodules.subwords import Reader
from lightning_modules.architecture import Stack
from stas_core import UserError

_EMBEDDINGS = {
    "words.weight": "word_embeddings.weight",
    "positions.weight": "position_embeddings.weight",
    "token_type.weight": "token_type_embeddings.weight",
    "norm.weight": "LayerNorm.weight",
    "norm.bias": "LayerNorm.bias",
}
_LAYER = {
    "attention.query": "attention.self.query",
    "attention.key": "attention.self.key",
    "attention.value": "attention.self.value",
    "attention.output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}
_FIRST_POSITION = {"bert": 0, "roberta": 2, "xlm-roberta": 2}


def load_encoder(reader: Reader) -> Any:
    config = load_pretrained("AutoConfig", reader.encoder)
    if reader.encoder_layers is not None:
        if reader.encoder_layers > config.num_hidden_layers:
            raise UserError(
                f"'{reader.encoder}' has only {config.num_hidden_layers} layers. "
                "Lower model.encoder_layers, or set it to null."
            )
        config.num_hidden_layers = reader.encoder_layers
    return load_pretrained("AutoModel", reader.encoder, config=config, dtype=torch.float32)


def describe(config: Any, name: str) -> tuple[Stack, int]:
    """The sizes of an encoder that is to be fine-tuned, and its first token position."""
    if config.model_type not in _FIRST_POSITION or config.hidden_act != "gelu":
        raise UserError(
            f"'{name}' is neither a BERT nor a RoBERTa, so it cannot be fine-tuned. "
            "Give another model.encoder, or set model.frozen=true."
        )
    stack = Stack(
        config.num_hidden_layers,
        config.hidden_size,
        config.intermediate_size,
        config.num_attention_heads,
        config.layer_norm_eps,
    )
    return stack, _FIRST_POSITION[config.model_type]


def token_encoder_name(ours: str) -> str:
    """Hugging Face's name for a tensor of DocumentTokenEncoder."""
    if ours in _EMBEDDINGS:
        return f"embeddings.{_EMBEDDINGS[ours]}"
    return f"encoder.{layer_name(ours)}"


def layer_name(ours: str) -> str:
    """`layers.0.expand.bias` is their `layer.0.intermediate.dense.bias`."""
    _, index, *part, kind = ours.split(".")
    return f"layer.{index}.{_LAYER['.'.join(part)]}.{kind}"


def copy_weights(pretrained: Any, token_encoder: torch.nn.Module) -> None:
    theirs: dict[str, Tensor] = pretrained.state_dict()
    ours = {name: theirs[token_encoder_name(name)] for name in token_encoder.state_dict()}
    ours["token_type.weight"] = ours["token_type.weight"][:1]
    token_encoder.load_state_dict(ours)
