"""Post-norm Transformer layers over packed rows: only attention ever sees padding."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evaluation import ragged
from lightning_modules.card import Stack

BERT_STD = 0.02  # of its initial weights
_CPU_INFO = Path("/proc/cpuinfo")
PREFERS_ONEDNN = (
    torch.backends.cpu.get_cpu_capability() == "AVX512"
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    and _CPU_INFO.exists()
    and "AuthenticAMD" in _CPU_INFO.read_text()
)
_SMALLEST_PRODUCT = 2**24  # multiply-adds; below this, preparing the kernel costs more


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        rows, inputs = grad.reshape(-1, grad.shape[-1]), x.reshape(-1, x.shape[-1])
        wants_x, wants_weight, wants_bias = ctx.needs_input_grad
        return (
            _product(grad, weight.T) if wants_x else None,
            _product(rows.T, inputs.T) if wants_weight else None,
            rows.sum(0) if wants_bias else None,
        )


class Linear(nn.Linear):
    """Multiplied by oneDNN where that is faster.

    PyTorch sends fp32 products to MKL, which leaves AVX-512 unused on AMD's cores and there runs at
    half oneDNN's speed. Elsewhere MKL is as fast or faster. The arithmetic is fp32 either way.
    `torch.backends.mkldnn.enabled = False` turns this off.
    """

    def forward(self, x: Tensor) -> Tensor:
        if (
            PREFERS_ONEDNN
            and x.is_cpu
            and not torch.compiler.is_compiling()
            and torch.backends.mkldnn.enabled
            and x.dtype == self.weight.dtype == torch.float32
            and not torch.is_autocast_enabled("cpu")
            and x.numel() * self.out_features >= _SMALLEST_PRODUCT
        ):
            return _OneDnnLinear.apply(x, self.weight, self.bias)
        return super().forward(x)


def use_in(model: nn.Module) -> None:
    """Give a library's model the same products."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear


class Dropout(nn.Dropout):
    """On a CPU, PyTorch takes as long to draw a mask as to multiply by a layer's weights.

    This draws 16 bits for each value from a faster generator, which PyTorch's own one seeds.
    """

    def forward(self, x: Tensor) -> Tensor:
        if not self.is_drawn_here(x):
            return super().forward(x)
        generator = np.random.SFC64(int(torch.randint(2**62, ())))
        bits = generator.random_raw(-(-x.numel() // 4)).view(np.uint16)[: x.numel()]
        dropped = round(self.p * 2**16)
        mask = (bits >= dropped) * np.float32(2**16 / (2**16 - dropped))
        return x * torch.from_numpy(mask).view(x.shape)

    def is_drawn_here(self, x: Tensor) -> bool:
        is_plain = x.is_cpu and x.dtype == torch.float32 and not torch.compiler.is_compiling()
        return self.training and 0 < self.p < 0.99 and is_plain


def sent(values: np.ndarray, device: torch.device) -> Tensor:
    """On a device, without the host waiting for the work that is queued there."""
    tensor = torch.from_numpy(values)
    is_gpu = device.type == "cuda"
    return (tensor.pin_memory() if is_gpu else tensor).to(device, non_blocking=is_gpu)


class Packing:
    """How [rows, …] on a device divides into sequences of these lengths."""

    def __init__(self, lengths: np.ndarray | Sequence[int], device: torch.device) -> None:
        self.sizes = sizes = np.asarray(lengths, np.int64)  # these two are on the host
        self.owners = owners = ragged.owners(sizes)
        self.shape = (len(sizes), int(sizes.max()))
        starts, position = ragged.starts_of(sizes), ragged.places_within(sizes)
        self.lengths, self.starts = sent(sizes, device), sent(starts, device)
        self.sequence = sent(owners, device)  # [rows] whose each row is
        self.position = sent(position, device)  # [rows]
        self.real: Tensor | None = None  # [sequences, longest]; None where lengths are equal
        if len(owners) < math.prod(self.shape):
            self._cells = sent(owners * self.shape[1] + position, device)
            self.real = sent(np.arange(self.shape[1]) < sizes[:, None], device)

    def pad(self, rows: Tensor) -> Tensor:
        if self.real is not None:
            blank = rows.new_zeros(self.shape[0] * self.shape[1], *rows.shape[1:])
            rows = blank.index_copy_(0, self._cells, rows)
        return rows.unflatten(0, self.shape)

    def pack(self, padded: Tensor) -> Tensor:
        rows = padded.flatten(0, 1)
        return rows if self.real is None else rows.index_select(0, self._cells)

    def spread(self, values: Tensor) -> Tensor:
        """Repeat each sequence's value for all its rows."""
        return values.index_select(0, self.sequence)


class Attention(nn.Module):
    def __init__(self, stack: Stack, dropout: float) -> None:
        super().__init__()
        self.heads, self.drop = stack.heads, Dropout(dropout)
        self.query, self.key, self.value, self.output = (
            Linear(stack.width, stack.width) for _ in range(4)
        )

    def forward(
        self,
        x: Tensor,
        queries: Packing,
        memory: Tensor,
        keys: Packing,
        causal: bool = False,
        logits: list[Tensor] | None = None,
    ) -> Tensor:
        """If `logits` is a list, the pre-softmax scores [B, heads, queries, keys] join it."""
        q = self._by_head(self.query(x), queries)
        k, v = self._by_head(self.key(memory), keys), self._by_head(self.value(memory), keys)
        if logits is not None:
            with torch.autocast(q.device.type, enabled=False):
                logits.append(q.float() @ k.float().mT / math.sqrt(q.shape[-1]))
        # Padding comes last, so a causal mask already hides it.
        mask = None if causal or keys.real is None else keys.real[:, None, None]
        if self.drop.is_drawn_here(q):  # a CPU has no fused attention with dropout
            scores = (q / math.sqrt(q.shape[-1])) @ k.mT
            mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril() if causal else mask
            if mask is not None:
                scores += torch.where(mask, 0.0, -math.inf)
            mixed = self.drop(scores.softmax(-1)) @ v
        else:
            dropout = self.drop.p if self.training else 0.0
            mixed = F.scaled_dot_product_attention(q, k, v, mask, dropout, is_causal=causal)
        return self.output(queries.pack(mixed.transpose(1, 2).flatten(2)))

    def _by_head(self, rows: Tensor, packing: Packing) -> Tensor:
        return packing.pad(rows).unflatten(-1, (self.heads, -1)).transpose(1, 2)  # [B, H, T, d/H]


class EncoderLayer(nn.Module):
    """BERT's layer."""

    def __init__(self, stack: Stack, dropout: float) -> None:
        super().__init__()
        self.attention = Attention(stack, dropout)
        self.attention_norm = nn.LayerNorm(stack.width, stack.norm_eps)
        self.expand = Linear(stack.width, stack.feed_forward)
        self.contract = Linear(stack.feed_forward, stack.width)
        self.output_norm = nn.LayerNorm(stack.width, stack.norm_eps)
        self.drop = Dropout(dropout)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=BERT_STD)
                nn.init.zeros_(module.bias)

    def forward(
        self,
        x: Tensor,
        queries: Packing,
        memory: Tensor,
        keys: Packing,
        logits: list[Tensor] | None = None,
    ) -> Tensor:
        """`x` is the rows wanted: all of `memory`, or some."""
        attended = self.attention(x, queries, memory, keys, logits=logits)
        x = self.attention_norm(x + self.drop(attended))
        return self.output_norm(x + self.drop(self.contract(F.gelu(self.expand(x)))))


class DecoderLayer(nn.Module):
    """Causal attention, then a context that is attended to or simply added, then a ReLU net."""

    def __init__(self, stack: Stack, dropout: float, cross_attention: bool) -> None:
        super().__init__()
        self.attention = Attention(stack, dropout)
        self.cross_attention = Attention(stack, dropout) if cross_attention else None
        self.expand = Linear(stack.width, stack.feed_forward)
        self.contract = Linear(stack.feed_forward, stack.width)
        self.norms = nn.ModuleList(nn.LayerNorm(stack.width, stack.norm_eps) for _ in range(3))
        self.drop = Dropout(dropout)
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear):
                gain = 2**-0.5 if name.endswith(("query", "key", "value")) else 1.0
                nn.init.xavier_uniform_(module.weight, gain)
                nn.init.zeros_(module.bias)

    def forward(
        self, x: Tensor, steps: Packing, context: Tensor, keys: Packing | None = None
    ) -> Tensor:
        x = self.norms[0](x + self.drop(self.attention(x, steps, x, steps, causal=True)))
        if self.cross_attention is not None:
            context = self.cross_attention(x, steps, context, keys)
        x = self.norms[1](x + self.drop(context))
        return self.norms[2](x + self.drop(self.contract(self.drop(F.relu(self.expand(x))))))


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """All the sines, then all the cosines."""
    half = width // 2
    steps = torch.arange(half, device=positions.device)
    angles = positions[:, None] * torch.exp(steps * (-math.log(10000) / (half - 1)))
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def scaled_embedding(rows: int, width: int) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=width**-0.5)
    return table


def scaled_linear(inputs: int, outputs: int) -> Linear:
    layer = Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=inputs**-0.5)
    return layer


def bridge(inputs: int, outputs: int) -> nn.Module:
    """Nothing in the paper's model, whose stacks are all one width."""
    return nn.Identity() if inputs == outputs else scaled_linear(inputs, outputs)
