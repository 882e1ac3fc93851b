"""Putting a file's tensors into a network, strictly."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor

from lightning_modules.architecture import Architecture
from lightning_modules.stas import Stas
from stas_core import UserError

REMEDY = "Give a whole, unedited STAS checkpoint."


def assemble(
    architecture: Architecture,
    tensors: Mapping[str, Tensor],
    name_in_file: Callable[[str], str],
    path: Path,
) -> Stas:
    """A tensor that is missing, unexpected, misshapen or not finite is an error."""
    with torch.device("meta"):
        model = Stas(architecture)
    blanks = model.state_dict()
    names = {name_in_file(ours): ours for ours in blanks}
    for problem, found in (
        ("lacks the tensor", names.keys() - tensors.keys()),
        ("has the unexpected tensor", tensors.keys() - names.keys()),
    ):
        if found:
            more = f" and {len(found) - 1} more" if len(found) > 1 else ""
            raise UserError(f"{path} {problem} {min(found)}{more}. {REMEDY}")
    state = {}
    for name, ours in names.items():
        tensor, blank = tensors[name], blanks[ours]
        if tensor.shape != blank.shape:
            raise UserError(
                f"{path}: {name} has the shape {list(tensor.shape)}, where the other tensors "
                f"call for {list(blank.shape)}. {REMEDY}"
            )
        if not tensor.isfinite().all():
            raise UserError(f"{path}: {name} is not finite. Give an earlier checkpoint.")
        state[ours] = tensor.to(blank.dtype)
    model.load_state_dict(state, assign=True)
    return model.eval()
