"""Choosing the devices and the precision, and making each run at its best."""

import ctypes
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import torch

from lightning_modules.nn.layers import DecoderLayer, EncoderLayer
from stas_core import UserError
from stas_core.console import notice_once

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h
_TINY_KERNEL = """
import torch
try:
    torch.ones(2, device="cuda").add_(1).cpu()
except Exception as error:
    print(error)
    raise
"""
_IN_USE = re.compile("out of memory|busy or unavailable")  # so it does work
_GPU_REMEDY = "Update its driver, or install a build of PyTorch that supports it"


def reuse_freed_memory() -> None:
    """Make glibc keep freed tensors' pages for the next ones, from now on, in this process.

    A network on a CPU can spend a fifth of its time asking the system for fresh pages.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def avoid_cudnn_attention() -> Callable[[], None]:
    """It makes a new plan for every new shape, and our batches all differ. Returns the undoing."""
    before = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    return partial(torch.backends.cuda.enable_cudnn_sdp, before)


@cache
def gpu_fault() -> str | None:
    """Why a tiny kernel does not run. PyTorch counts a GPU whose driver or card is too old.

    Another process tries it, so that this one takes no room on a GPU that it may only hand on.
    """
    if torch.cuda.is_initialized() or "LOCAL_RANK" in os.environ:
        return None
    command = [sys.executable, "-P", "-W", "ignore", "-c", _TINY_KERNEL]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0 or _IN_USE.search(done.stdout):
        return None
    return re.split(r"\.\s|\n", done.stdout.strip())[0].rstrip(".") or "trying it crashed"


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
            if present["cuda"] and (fault := gpu_fault()):
                notice_once(
                    f"Using the CPU, because the GPU cannot be used ({fault}). {_GPU_REMEDY}."
                )
                accelerator = "cpu"
        elif accelerator == "cuda" and present["cuda"] and (fault := gpu_fault()):
            raise UserError(
                f"the GPU cannot be used ({fault}). {_GPU_REMEDY}, or set trainer.accelerator=cpu."
            )
        per_node = present.get(accelerator, 1) if count == "auto" else int(count)
        if accelerator in present and not 0 < per_node <= present[accelerator]:
            raise UserError(
                f"this machine has {present[accelerator]} {accelerator} devices. "
                "Lower trainer.devices, or set trainer.accelerator=cpu."
            )
        return cls(accelerator, per_node, nodes, launched)

    def prepare(self) -> None:
        if self.accelerator == "cpu":
            reuse_freed_memory()
        avoid_cudnn_attention()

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
