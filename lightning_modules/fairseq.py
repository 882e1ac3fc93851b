"""The authors' fairseq checkpoints, read without fairseq and without running any of the file."""

import argparse
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from datamodules.subwords import Limits, Reader, TextForm
from lightning_modules.card import HEAD_WIDTH, Architecture, Card, Stack, TrainingText
from lightning_modules.nn.decoders import SPECIAL_SLOTS
from lightning_modules.nn.pretrained import layer_name, token_encoder_name
from lightning_modules.nn.stas import REMEDY, StasNetwork, assemble
from stas_core import UserError

_TOKENIZER = "FacebookAI/roberta-base"
_MAGIC = (b"PK\x03\x04", b"\x80\x02\x8a\x0a")  # of today's torch.save, and of torch 1.2's
_STAND_INS = [
    (type(name, (), {}), f"fairseq.meters.{name}")
    for name in ("AverageMeter", "TimeMeter", "StopwatchMeter")
]
_UNUSED = re.compile(
    r"encoder\.roberta\.pooler\.dense\.(weight|bias)|decoder\.out_proj\.(weight|bias)"
    r"|decoder(_perm)?\.embed_positions\._float_tensor"
)
_OPTIMISERS_STATE = ("last_optimizer_state", "optimizer_states")  # fairseq's, and Lightning's
# Options of the authors' code that change the arithmetic and leave no trace in the tensors.
_ASSUMED = {
    "decoder_normalize_before": False,
    "ignore_sent_mask": False,
    "shorten_decoder_perm": False,
    "sentence_transformer_arch": "bert",
}
_SINGLES = {
    "encoder.sentences.positions.weight": "encoder.sent_position_embeddings.weight",
    "decoder.words.weight": "decoder.embed_tokens.weight",
    "decoder.softmax.projection.weight": "decoder.embed_out",
    "pointer.slots.weight": "decoder_perm.embed_tokens.weight",
    "pointer.u.weight": "decoder_perm.pointer_decoder_embed_weight",
    "pointer.w.weight": "decoder_perm.pointer_encoder_embed_weight",
    "pointer.v.weight": "decoder_perm.mapping_vector",
}
_DECODER_PARTS = {
    "pointer": "decoder_perm",
    "attention": "self_attn",
    "cross_attention": "encoder_attn",
    "query": "q_proj",
    "key": "k_proj",
    "value": "v_proj",
    "output": "out_proj",
    "expand": "fc1",
    "contract": "fc2",
    "norms": "layer_norms",
}


def is_torch_pickle(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _MAGIC


def load_fairseq(path: Path, content: Any, heads: int | None) -> tuple[StasNetwork, Card]:
    """`content` is what `unpickle` found at `path`."""
    args, stored, updates = _parts(path, content)
    for option, value in _ASSUMED.items():
        if args.get(option, value) != value:
            raise UserError(
                f"{path} was trained with {option}={args[option]}, which is not the paper's model "
                f"and is not supported. Give a checkpoint with {option}={value}."
            )
    tensors = {name: t for name, t in _unfused(stored).items() if not _UNUSED.fullmatch(name)}
    shuffling = args.get("sent_perm_weight", 0.5) != 0
    if not shuffling:
        tensors = {name: t for name, t in tensors.items() if not name.startswith("decoder_perm.")}
    architecture = _Shapes(path, tensors).architecture(args, heads, shuffling)
    model = assemble(architecture, tensors, _their_name, path)
    limits = Limits(
        args.get("max_sent_length", Limits.sentence_tokens),
        architecture.max_sentences,
        min(args.get("max_roberta_position", 512), architecture.token_positions - 2),
    )
    return model, Card(
        architecture,
        Reader(_TOKENIZER, encoder_layers=None, frozen=False, limits=limits),
        TrainingText("builtin", ptb=True, form=TextForm(tokenised=True, lower_cased=False)),
        model.parameter_count,
        {"source": "fairseq", "profile": "paper", "steps": updates},
        encoder_probe=[],
    )


def unpickle(path: Path) -> Any:
    """Only tensors and plain values are let through, and no optimiser's state is kept.

    A file in PyTorch's zip format is mapped, so what is never used is never read.
    """
    try:
        with (
            torch.serialization.safe_globals([argparse.Namespace, *_STAND_INS]),
            warnings.catch_warnings(action="ignore"),
        ):
            content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except MemoryError:
        raise
    except Exception as error:  # a damaged pickle can fail in any way
        if refused := re.search(r"GLOBAL (\S+)", str(error)):
            raise UserError(
                f"{path} holds a Python object, {refused[1]}, that could run code, so it was not "
                f"opened. {REMEDY}"
            ) from None
        raise UserError(
            f"{path} is cut short, or is not a checkpoint. Download it again; if it is the "
            "authors' model.zip, unpack it and give the .pt file."
        ) from None
    for key in _OPTIMISERS_STATE if isinstance(content, dict) else ():
        content.pop(key, None)
    return content


def _parts(path: Path, content: Any) -> tuple[dict[str, Any], dict[str, Tensor], int | None]:
    tensors = content.get("model") if isinstance(content, dict) else None
    if not isinstance(tensors, dict) or not all(map(torch.is_tensor, tensors.values())):
        raise UserError(f"{path} has no 'model' entry of tensors, as the authors' do. {REMEDY}")
    history = content.get("optimizer_history") or [{}]
    return getattr(content.get("args"), "__dict__", {}), tensors, history[-1].get("num_updates")


def _unfused(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """Older fairseq keeps q, k and v in one tensor."""
    tensors: dict[str, Tensor] = {}
    for name, tensor in stored.items():
        stem, fused, kind = name.partition("in_proj_")
        parts = [f"{stem}{letter}_proj.{kind}" for letter in "qkv"]
        if fused and not stored.keys() & parts:
            tensors |= dict(zip(parts, tensor.tensor_split(3), strict=True))
        else:
            tensors[name] = tensor
    return tensors


def _their_name(ours: str) -> str:
    if ours in _SINGLES:
        return _SINGLES[ours]
    if ours.startswith("encoder.tokens."):
        return "encoder.roberta." + token_encoder_name(ours.removeprefix("encoder.tokens."))
    if ours.startswith("encoder.sentences."):
        return "encoder.sent_encoder." + layer_name(ours.removeprefix("encoder.sentences."))
    return ".".join(_DECODER_PARTS.get(part, part) for part in ours.split("."))


class _Shapes:
    """Reads a network's sizes from its tensors."""

    def __init__(self, path: Path, tensors: dict[str, Tensor]) -> None:
        self._path, self._tensors = path, tensors

    def architecture(
        self, args: dict[str, Any], heads: int | None, shuffling: bool
    ) -> Architecture:
        vocabulary_size, width = self._shape("encoder.tokens.words.weight")
        decoder_heads = heads or args.get("decoder_attention_heads") or max(1, width // HEAD_WIDTH)
        # The file does not record its encoders' heads.
        heads = heads or (decoder_heads if width % HEAD_WIDTH else width // HEAD_WIDTH)
        pointer, max_sentences = None, args.get("max_doc_length", Limits.sentences)
        if shuffling:
            pointer = self._stack("pointer", decoder_heads, args.get("decoder_perm_layers"))
            max_sentences = self._shape("pointer.slots.weight")[0] - SPECIAL_SLOTS
        is_roberta_base = width == 768
        return Architecture(
            vocabulary_size,
            self._stack("encoder.tokens", heads, 12 if is_roberta_base else None),
            self._stack("encoder.sentences", heads, args.get("encoder_layers")),
            self._stack("decoder", decoder_heads, args.get("decoder_layers")),
            pointer,
            token_positions=self._shape("encoder.tokens.positions.weight")[0],
            max_sentences=max_sentences,
        )

    def _stack(self, ours: str, heads: int, declared_layers: int | None) -> Stack:
        first = f"{ours}.layers.0.expand.weight"
        feed_forward, width = self._shape(first)
        if width % heads:
            raise UserError(
                f"{self._path} is {width} wide, which {heads} heads do not divide. "
                "Give its true head count as model.heads."
            )
        layer = re.compile(re.escape(_their_name(first).partition(".0.")[0]) + r"\.(\d{1,3})\.")
        found = 1 + max(int(match[1]) for name in self._tensors if (match := layer.match(name)))
        # A last layer that is missing whole must not pass for a shallower model.
        return Stack(max(found, declared_layers or 0), width, feed_forward, heads)

    def _shape(self, ours: str) -> tuple[int, ...]:
        name = _their_name(ours)
        if name not in self._tensors or self._tensors[name].ndim != 2:
            raise UserError(f"{self._path} lacks the tensor {name}. {REMEDY}")
        return tuple(self._tensors[name].shape)
