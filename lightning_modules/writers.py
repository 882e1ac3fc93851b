"""Dividing a split's documents among devices, and storing what a network says of each."""

from collections.abc import Sequence
from pathlib import Path

from pytorch_lightning import LightningModule
from torch import nn
from torch.utils.data import DataLoader

from datamodules.inputs import TokenDocument, TokenFile
from lightning_modules.nn.sentence_encoders import similarity_matrix
from lightning_modules.nn.stas import StasNetwork, document_evidence
from stas_core import Evidence, RunError
from stas_core.console import progress
from stas_core.evidence import shard_rows, write_shard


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
        model: StasNetwork,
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


class SimilarityWriter(ShardWriter):
    """A matrix is stored as evidence with one layer and one head."""

    remedy = "Train the encoder anew, with another seed."

    def __init__(
        self,
        encoder: nn.Module,
        documents: TokenFile,
        folder: Path,
        shards: Sequence[int],
        description: str,
    ) -> None:
        super().__init__(documents, folder, shards, description)
        self.encoder = encoder

    def evidence(self, document: TokenDocument) -> Evidence:
        return Evidence(similarity_matrix(self.encoder, document)[None, None])
