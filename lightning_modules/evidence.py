"""Running a trained network over documents, to get what ranking needs (§3.3)."""

from collections.abc import Sequence
from pathlib import Path

import torch
from pytorch_lightning.utilities import move_data_to_device

from datamodules.batches import pack_documents
from datamodules.masking import masked_copies
from datamodules.token_file import TokenDocument, TokenFile
from lightning_modules.shard_writer import ShardWriter
from lightning_modules.stas import Stas
from stas_core import Evidence

_CPU_TOKENS_AT_ONCE = 2048  # enough for full-speed products


@torch.no_grad()
def document_evidence(model: Stas, document: TokenDocument, mask_id: int, masked: bool) -> Evidence:
    """With `masked`, r̂ and row i of the attention come from a pass that hides sentence i.

    A document never shares a pass with another, so its result does not depend on its company.
    """
    device = next(model.parameters()).device
    if not masked:
        logits = model.attention_logits(move_data_to_device(pack_documents([document]), device))
        return Evidence(logits[0].cpu().numpy())
    n, at_once = len(document.sentences), _copies_at_once(document, device.type)
    groups = (range(first, min(first + at_once, n)) for first in range(0, n, at_once))
    copies = (move_data_to_device(masked_copies(document, g, mask_id), device) for g in groups)
    recovery, rows = map(torch.cat, zip(*map(model.recover, copies), strict=True))
    return Evidence(rows.permute(1, 2, 0, 3).cpu().numpy(), recovery.cpu().numpy())


def joint_evidence(
    model: Stas, document: TokenDocument, mask_id: int, passes: Sequence[bool]
) -> Evidence:
    """The attention of the first of these passes, masked or not, with the last one's r̂."""
    each = [document_evidence(model, document, mask_id, masked) for masked in passes]
    return Evidence(each[0].attention_logits, each[-1].recovery)


def _copies_at_once(document: TokenDocument, device_type: str) -> int:
    if device_type == "cpu" and document.vectors is None:
        return max(1, _CPU_TOKENS_AT_ONCE // sum(map(len, document.sentences)))
    return len(document.sentences)


class EvidenceWriter(ShardWriter):
    remedy = "Set rank.precision=32-true, or give another checkpoint."

    def __init__(
        self,
        model: Stas,
        documents: TokenFile,
        mask_id: int,
        masked: bool,
        folder: Path,
        shards: Sequence[int],
        description: str,
    ) -> None:
        super().__init__(documents, folder, shards, description)
        self.model, self.mask_id, self.masked = model, mask_id, masked

    def evidence(self, document: TokenDocument) -> Evidence:
        return document_evidence(self.model, document, self.mask_id, self.masked)
