"""The devices at hand, and the precision that they work in."""

from dataclasses import dataclass

import torch

from lightning_modules.layers import DecoderLayer, EncoderLayer
from lightning_modules.memory import reuse_freed_memory
from lightning_modules.stas import Stas
from stas_core import UserError


@dataclass(frozen=True)
class Devices:
    accelerator: str
    per_node: int
    nodes: int = 1
    launched: bool = False  # a launcher such as srun starts the processes

    @classmethod
    def resolve(cls, accelerator: str, count: int | str, nodes: int, launched: bool) -> "Devices":
        present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
        if accelerator == "auto":
            accelerator = "cuda" if present["cuda"] else "cpu"
        per_node = present.get(accelerator, 1) if count == "auto" else int(count)
        if accelerator in present and not 0 < per_node <= present[accelerator]:
            raise UserError(
                f"this machine has {present[accelerator]} {accelerator} devices. "
                "Lower trainer.devices, or set trainer.accelerator=cpu."
            )
        return cls(accelerator, per_node, nodes, launched)

    def prepare_for(self, network: Stas) -> None:
        if self.accelerator == "cpu" and network.architecture.token_encoder is not None:
            reuse_freed_memory()

    @property
    def count(self) -> int:
        return self.per_node * self.nodes

    def precision(self, asked: str) -> str:
        """`auto` is bf16 on a GPU that has it, fp16 on an older one, and fp32 elsewhere."""
        if asked == "16-mixed" and self.accelerator == "cpu":
            raise UserError("a CPU cannot use 16-mixed precision. Give bf16-mixed or 32-true.")
        if asked != "auto":
            return asked
        if self.accelerator != "cuda":
            return "32-true"
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16-mixed" if has_bf16 else "16-mixed"


def autocast(devices: Devices, precision: str) -> torch.autocast:
    """What the Trainer does for a precision, for work outside one."""
    kind = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}.get(
        devices.precision(precision)
    )
    return torch.autocast(devices.accelerator, kind, enabled=kind is not None)


def wait_for_device() -> None:
    """Before reading a clock: a GPU's work is only queued."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def compile_layers(model: torch.nn.Module) -> None:
    """Layer by layer, so that one graph serves them all and packing stays outside it."""
    for module in model.modules():
        if isinstance(module, EncoderLayer | DecoderLayer):
            module.compile(dynamic=True)
