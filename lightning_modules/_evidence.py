"""Running a trained network over documents, to get what ranking needs (§3.3)."""

from collections.abc import Sequence
from pathlib import Path

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities import move_data_to_device
from torch.utils.data import DataLoader

from datamodules._batches import pack_documents
from datamodules._masking import masked_copies
from datamodules._token_file import TokenDocument, TokenFile
from lightning_modules._stas import Stas
from stas_core import Evidence, RunError
from stas_core._console import progress
from stas_core._evidence_file import shard_rows, write_shard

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


class ShardWriter(LightningModule):
    """Under `Trainer.predict`, writes these shards. Each goes to exactly one device."""

    remedy: str  # for an output that is not finite

    def __init__(
        self, documents: TokenFile, folder: Path, shards: Sequence[int], description: str
    ) -> None:
        super().__init__()
        self.allow_zero_length_dataloader_with_multiple_devices = True
        self.documents = documents
        self.folder, self.shards, self.description = folder, shards, description

    def evidence(self, document: TokenDocument) -> Evidence:
        raise NotImplementedError

    def predict_dataloader(self) -> DataLoader[int]:
        own = self.shards[self.global_rank :: self.trainer.world_size]
        total = sum(len(shard_rows(shard, len(self.documents))) for shard in own)
        self._bar = progress(
            None, self.description, total=total, unit="doc", disable=self.global_rank > 0
        )
        return DataLoader(own, batch_size=None)  # type: ignore[arg-type]

    def predict_step(self, shard: int) -> None:
        evidence = []
        for row in shard_rows(shard, len(self.documents)):
            each = self.evidence(self.documents[row])
            if not each.is_finite():
                raise RunError(
                    f"the model's output for document {row + 1} is not finite. {self.remedy}"
                )
            evidence.append(each)
            self._bar.update()
        write_shard(self.folder, shard, evidence)

    def on_predict_end(self) -> None:
        self._bar.close()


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
