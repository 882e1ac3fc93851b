"""PacSum (Zheng and Lapata 2019): a fine-tuned sentence encoder, and position-aware centrality."""

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import Annotated, Any

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from datamodules.inputs import TokenFile
from datamodules.neighbours import NeighbourBatch, NeighbourTask, neighbour_then_negatives
from datamodules.subwords import HASHING, NO_LIMIT, PIECES, Limits, Reader, encoder_place
from lightning_modules.builtin import SHARED_SETTINGS, renamed
from lightning_modules.neighbours import NeighbourModule
from lightning_modules.nn.initial import vector_sample
from lightning_modules.nn.pretrained import write_vectors
from lightning_modules.nn.sentence_encoders import Head, PooledEncoder
from lightning_modules.recipes import (
    Count,
    Fraction,
    Precision,
    Rate,
    Seed,
    Splitter,
    Width,
    check_name,
    check_own_hyperparameters,
)
from stas_core import UserError
from summarizers.graphs import pacsum

_CANDIDATES = 30
_SETTINGS = {
    **SHARED_SETTINGS,
    **{name: f"pacsum.{name}" for name in ("frozen", "batch_size", "micro_batch_size", "lr")},
    **{name: f"model.{name}" for name in ("sentence_tokens", "sentences", "document_tokens")},
    "max_steps": "pacsum.steps",
}


def neighbour_loss(anchors: Tensor, companions: Tensor) -> Tensor:
    """For v [B, d] and v′ [B, 1 + negatives, d]: −log σ(v′₊·v) − the mean of log σ(−v′₋·v)."""
    products = (anchors.float()[:, None] * companions.float()).sum(-1)
    return -F.logsigmoid(products[:, 0]) - F.logsigmoid(-products[:, 1:]).mean(1)


class PacSum(NeighbourModule):
    """PacSum (Zheng and Lapata 2019), which ranks by directed centrality in a sentence graph.

    It trains two encoders that start alike and share nothing, and ranks with the first, `encoder`.
    The defaults are the `quick` recipe, with the ranking constants of PacSum's paper.
    """

    kind, structure = "pacsum", ("encoder", "encoder_layers", "frozen")
    prediction_only = ("beta", "lambda1", "candidates", "encode_all")
    lower_rates = "a lower pacsum.lr"

    def __init__(
        self,
        *,
        encoder: str = "sentence-transformers/all-MiniLM-L6-v2",
        encoder_layers: Count | None = None,
        frozen: bool = True,
        # A frozen encoder learns from what STAS reads, and so shares its cached vectors.
        sentence_tokens: Annotated[int, (2, math.inf)] = 55,
        sentences: Count = 30,
        document_tokens: Width = 512,
        text: Splitter = "builtin",
        ptb: bool = False,
        skip_bylines: bool = True,
        # Training
        articles: Count | None = None,  # the most that it learns from
        lr: Rate = 1e-3,
        max_steps: Count = 300,
        batch_size: Count = 128,
        micro_batch_size: Count = 128,
        precision: Precision = "auto",
        seed: Seed = 1,
        # Ranking
        beta: Fraction = 0.6,
        lambda1: Fraction = 2 / 3,
        candidates: Count | None = _CANDIDATES,  # an article's first sentences
        encode_all: bool = True,  # False encodes only the candidates
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        check_own_hyperparameters(PacSum, self.hparams)
        if encoder == HASHING and not frozen:
            raise UserError("the hashing encoder has no weights to fine-tune. Give frozen=True.")

    @classmethod
    def hyperparameters_of(
        cls, settings: Mapping[str, Any], base: str = "bert", **more: Any
    ) -> dict[str, Any]:
        """`base` is "bert" or "roberta", as in Table 1's two rows."""
        check_name("base", base, ("bert", "roberta"))
        values = renamed(settings, _SETTINGS | {"encoder": f"pacsum.{base}"})
        if base == "roberta":
            is_hashed = (values | more).get("encoder") == HASHING
            articles = settings.get("pacsum.roberta_articles", "all")
            values["encoder_layers"] = None if is_hashed else settings.get("pacsum.roberta_layers")
            values |= {"articles": None if articles == "all" else articles, "encode_all": False}
        return values | more

    @property
    def reader(self) -> Reader:
        h, limits = self.hparams, Limits(PIECES, NO_LIMIT, NO_LIMIT)
        if h["frozen"]:
            limits = Limits(h["sentence_tokens"], h["sentences"], h["document_tokens"])
        return Reader(encoder_place(h["encoder"]), h["encoder_layers"], h["frozen"], limits)

    @property
    def task(self) -> NeighbourTask:
        h = self.hparams
        return NeighbourTask(
            self.reader,
            write_vectors,
            companions=neighbour_then_negatives,
            articles=h["articles"],
            sentences=None if h["encode_all"] else h["candidates"],
            **self._task_options(),
        )

    def build(self, tokens: TokenFile | None, tensors: Mapping[str, Tensor]) -> None:
        if not self.hparams["frozen"]:
            self.encoder = PooledEncoder(self.reader)
        elif tokens is None:
            self.encoder = Head(len(tensors["encoder.mean"]))
        else:
            vectors = vector_sample(tokens)
            self.encoder = head = Head(vectors.shape[1])
            head.fit(vectors)
        self.context_encoder = deepcopy(self.encoder)
        self.train(self.training)  # Hugging Face loads with no dropout

    def loss_terms(self, batch: NeighbourBatch) -> Tensor:
        companions = self.context_encoder(batch.companions.flatten(0, 1))
        companions = companions.unflatten(0, batch.companions.shape[:2])
        return neighbour_loss(self.encoder(batch.anchors), companions)

    def centrality(self, similarities: np.ndarray) -> np.ndarray:
        return pacsum(similarities, self.hparams["beta"], self.hparams["lambda1"])
