"""`nn.Linear`, multiplied by oneDNN where that is faster.

PyTorch sends fp32 products to MKL, which leaves AVX-512 unused on AMD's cores and there runs at
half oneDNN's speed. Elsewhere MKL is as fast or faster. The arithmetic is fp32 either way.
`torch.backends.mkldnn.enabled = False` turns this off.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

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
