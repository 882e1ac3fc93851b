"""A sentence encoder that learns from neighbouring sentences, and ranks by their similarities."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from datamodules.inputs import TokenFile
from datamodules.neighbours import NeighbourBatch, NeighbourTask
from datamodules.sample import Sample
from lightning_modules.builtin import BuiltIn, padded_scores, without_dropout
from lightning_modules.nn.sentence_encoders import similarity_matrix
from stas_core import Document
from summarizers.baselines import random_scores, with_ties_drawn
from summarizers.graphs import Graphs
from summarizers.selection import Selection, Selector


class NeighbourModule(BuiltIn):
    """Adam at a constant rate, on the loss per anchor. The history has the mean of its terms."""

    encoder: nn.Module  # what is kept
    clip = math.inf
    _quotient: tuple[Tensor, int] | None = None  # the latest micro-batch's loss, in two parts

    @property
    def task(self) -> NeighbourTask:
        raise NotImplementedError

    def build(self, tokens: TokenFile | None, tensors: Mapping[str, Tensor]) -> None:
        """Make the networks, to suit the training sample or else a checkpoint's tensors."""
        raise NotImplementedError

    def loss_terms(self, batch: NeighbourBatch) -> Tensor:
        raise NotImplementedError

    def centrality(self, similarities: np.ndarray) -> np.ndarray:
        """[…, n, n] to […, n]."""
        raise NotImplementedError

    def initialise(self, sample: Sample) -> None:
        if not self.is_built:
            tokens = self.task.training_tokens(sample, self.device.type)
            torch.manual_seed(self.hparams["seed"])
            self.build(tokens, {})
            self.is_built = True

    def restore(self, stored: dict[str, Any], tensors: Mapping[str, Tensor]) -> None:
        if not self.is_built:
            self.build(None, tensors)
            self.is_built = True

    def training_step(self, batch: NeighbourBatch, batch_idx: int = 0) -> Tensor:
        terms = self.loss_terms(batch)
        total = terms.sum()
        self.add_sums(torch.stack([total, total.new_tensor(len(terms))]))
        if self._in_step == "train":
            self._quotient = total, batch.update_anchors
        return total / batch.update_anchors

    def _scaled_loss(self, loss: Tensor, factor: float) -> Tensor:
        """The order of these operations decides the weights' last bits, and so their cache keys."""
        (total, anchors), self._quotient = self._quotient or (loss, 1), None
        return factor * total / anchors if self._has_own_step else factor * loss

    @property
    def _has_own_step(self) -> bool:
        return type(self).training_step is NeighbourModule.training_step

    def validation_loss(self, batch: NeighbourBatch) -> Tensor | None:
        if not self._has_own_step:
            return super().validation_loss(batch)
        return self.loss_terms(batch).mean()

    def finish_update(self, optimizer: Optimizer | None, values: dict[str, float]) -> None:
        sums = self._open_update.sums(self.trainer.strategy)
        if sums is not None and self._has_own_step:
            values["train/loss"] = float(sums[0] / sums[1])
        norm = float(nn.utils.clip_grad_norm_(self.parameters(), self.clip))
        self.check_finite(values["train/loss"], norm)
        if math.isfinite(norm):
            values["train/gradient_norm"] = norm

    def configure_optimizers(self) -> Optimizer:
        return torch.optim.Adam(self.parameters(), self.hparams["lr"], fused=self.fuses)

    def forward(self, document: Document) -> np.ndarray:
        """One score for each sentence. One that is not a candidate has NaN."""
        limits = self.task.compared(whole=False).limits.for_ranking()
        [tokens] = self._windows(document, limits, whole=False)
        # PacSum thresholds small differences between large products, which half precision loses.
        with without_dropout(self.encoder), torch.autocast(self.device.type, enabled=False):
            matrix = similarity_matrix(self.encoder, tokens)
        at_most = None if self._reads_stories else self.hparams["candidates"]
        return padded_scores(Graphs([matrix], at_most).scores(self.centrality)[0], document)

    def select_sentences(self, document: Document, scores: np.ndarray) -> Selection:
        """The best three, with no blocking, and with ties drawn by lot."""
        selector = Selector([document], [len(scores)], blocking=False, decimals=None, by_score=True)
        lots = random_scores([document], [len(scores)], self.hparams["seed"])
        return selector.select(with_ties_drawn(scores[None], lots))
