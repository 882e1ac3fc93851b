"""The authors' procedure in plain PyTorch, over our weights: padded, with eager attention.

It is the benchmarks' baseline, and shares no arithmetic with the networks but the pointer's.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from datamodules.batches import Documents, Recovery, Sentences, Shuffled, pack_documents
from datamodules.inputs import TokenDocument
from datamodules.masking import masked_copies
from lightning_modules.nn.layers import sinusoids
from lightning_modules.nn.stas import LossSums
from stas_core import Evidence

Net = Any  # a StasNetwork with a fine-tuned encoder, or one of its parts


def evidence(model: Net, document: TokenDocument, mask_id: int, at_once: int) -> Evidence:
    """One unmasked pass, and then one for each sentence, whose row of the attention it replaces."""
    n = len(document.sentences)
    _, logits = _encode(model, pack_documents([document]))
    matrix, states = logits[0], []  # [layers, heads, n, n]
    for first in range(0, n, at_once):
        hidden = range(first, min(first + at_once, n))
        copies = masked_copies(document, hidden, mask_id)
        h, logits = _encode(model, copies.documents)
        states.append(h[copies.rows])
        for copy, i in enumerate(hidden):
            matrix[:, :, i] = logits[copy, :, :, i]
    log_p, real = _decode(model, torch.cat(states), pack_documents([document]).sentences)
    recovery = (log_p.exp() * real).sum(1) / real.sum(1)
    return Evidence(matrix.cpu().numpy(), recovery.cpu().numpy())


def losses(model: Net, recovery: Recovery, shuffled: Shuffled | None) -> LossSums:
    h, _ = _encode(model, recovery.documents)
    log_p, real = _decode(model, h[recovery.rows], recovery.targets)
    msp = -(log_p * real).sum()
    pointer = torch.zeros_like(msp)
    if shuffled is not None:
        h, _ = _encode(model, shuffled.documents)
        counts, slots = (
            torch.as_tensor(shuffled.documents.counts, device=h.device),
            shuffled.slots.to(h.device),
        )
        pointer = -model.pointer(h, counts, slots).sum()
    return LossSums(msp, pointer, torch.zeros_like(msp))


def _encode(model: Net, documents: Documents) -> tuple[Tensor, Tensor]:
    """H as [sentences, d], and the logits as [documents, layers, heads, N, N]."""
    tokens, sentences = model.encoder.tokens, model.encoder.sentences
    lengths = torch.as_tensor(documents.sentences.lengths).split(documents.counts.tolist())
    ids, real = _padded(model, documents.sentences.tokens.split([int(n.sum()) for n in lengths]))
    positions = torch.arange(ids.shape[1], device=ids.device) + tokens.first_position
    x = tokens.drop(
        tokens.norm(tokens.words(ids) + tokens.positions(positions) + tokens.token_type.weight)
    )
    for layer in tokens.layers:
        x, _ = _encoder_layer(layer, x, real)
    starts, real = _padded(model, [n.cumsum(0) - n for n in lengths])
    x = x.gather(1, starts[..., None].expand(-1, -1, x.shape[-1]))
    x = x + sentences.positions.weight[2 : 2 + x.shape[1]]
    all_logits = []
    for layer in sentences.layers:
        x, logits = _encoder_layer(layer, x, real)
        all_logits.append(logits)
    return x[real], torch.stack(all_logits, dim=1)


def _decode(model: Net, h: Tensor, targets: Sentences) -> tuple[Tensor, Tensor]:
    decoder, width = model.decoder, h.shape[1]
    ids, real = _padded(model, targets.tokens.split(targets.lengths.tolist()))
    steps = torch.arange(ids.shape[1] - 1, device=ids.device)
    x = decoder.drop(math.sqrt(width) * decoder.words(ids[:, :-1]) + sinusoids(steps + 2, width))
    for layer in decoder.layers:
        x = layer.norms[0](x + layer.drop(_attend(layer.attention, x, steps <= steps[:, None])[0]))
        x = layer.norms[1](x + layer.drop(h[:, None].expand_as(x)))
        inner = layer.drop(F.relu(_linear(layer.expand, x)))
        x = layer.norms[2](x + layer.drop(_linear(layer.contract, inner)))
    log_p = _linear(decoder.softmax.projection, x).log_softmax(-1)
    return log_p.gather(2, ids[:, 1:, None])[..., 0], real[:, 1:]


def _encoder_layer(layer: Net, x: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    attended, logits = _attend(layer.attention, x, real[:, None, None])
    x = layer.attention_norm(x + layer.drop(attended))
    inner = F.gelu(_linear(layer.expand, x))
    return layer.output_norm(x + layer.drop(_linear(layer.contract, inner))), logits


def _attend(attention: Net, x: Tensor, visible: Tensor) -> tuple[Tensor, Tensor]:
    q, k, v = (
        _linear(part, x).unflatten(-1, (attention.heads, -1)).transpose(1, 2)
        for part in (attention.query, attention.key, attention.value)
    )
    logits = q @ k.mT / math.sqrt(q.shape[-1])
    weights = F.dropout(
        (logits - 10000.0 * ~visible).softmax(-1), attention.drop.p, attention.training
    )
    return _linear(attention.output, (weights @ v).transpose(1, 2).flatten(2)), logits


def _linear(layer: Net, x: Tensor) -> Tensor:
    return F.linear(x, layer.weight, layer.bias)


def _padded(model: Net, rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    padded = pad_sequence(list(rows), batch_first=True, padding_value=-1)
    padded = padded.to(next(model.parameters()).device)
    return padded.clamp_min(0), padded >= 0
