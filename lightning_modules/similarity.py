"""Running a sentence encoder over documents, to get each one's matrix of dot products."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from datamodules.neighbours import encoder_input, padded
from datamodules.token_file import TokenDocument, TokenFile
from lightning_modules.shard_writer import ShardWriter
from stas_core import Evidence

_CPU_SENTENCES_AT_ONCE = 16  # small groups of like length waste little on padding
_GPU_SENTENCES_AT_ONCE = 128


@torch.no_grad()
def similarity_matrix(encoder: nn.Module, document: TokenDocument) -> np.ndarray:
    """A document never shares a pass with another, so its result does not depend on its company."""
    device = next(encoder.parameters()).device
    if document.vectors is not None:
        vectors = encoder(encoder_input(document).to(device))
    else:
        by_length = torch.tensor([len(ids) for ids in document.sentences]).argsort(stable=True)
        at_once = _CPU_SENTENCES_AT_ONCE if device.type == "cpu" else _GPU_SENTENCES_AT_ONCE
        groups = by_length.split(at_once)
        inputs = (padded([document.sentences[i] for i in group]).to(device) for group in groups)
        vectors = torch.cat(list(map(encoder, inputs)))[by_length.argsort()]
    return (vectors @ vectors.T).cpu().numpy()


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
