"""Skip-thought vectors (Kiros et al. 2015), in which a sentence must generate its neighbours."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import torch
from torch import Tensor, nn

from datamodules.inputs import TokenFile
from datamodules.neighbours import PADDING, NeighbourBatch, NeighbourTask, both_neighbours
from datamodules.subwords import NO_LIMIT, PIECES, Limits, Reader, encoder_place, load_tokenizer
from lightning_modules.builtin import SHARED_SETTINGS, renamed
from lightning_modules.neighbours import NeighbourModule
from lightning_modules.nn.decoders import AdaptiveSoftmax
from lightning_modules.nn.initial import softmax_bands, token_counts
from lightning_modules.nn.pretrained import write_vectors
from lightning_modules.nn.recurrent import run_gru
from lightning_modules.nn.sentence_encoders import SkipThoughtEncoder
from lightning_modules.recipes import (
    Count,
    Fraction,
    Precision,
    Rate,
    Seed,
    Splitter,
    Width,
    check_own_hyperparameters,
)
from summarizers.graphs import textrank

_OWN = ("width", "word_width", "batch_size", "micro_batch_size", "lr")
_SETTINGS = {
    **SHARED_SETTINGS,
    **{name: f"skipthought.{name}" for name in _OWN},
    "max_steps": "skipthought.steps",
    "tokenizer": "pacsum.bert",
}


class SkipThought(NeighbourModule):
    """Skip-thought (Kiros et al. 2015), which ranks by TextRank over its vectors' cosines.

    The two decoders share the encoder's word vectors and one softmax. The defaults are the `quick`
    recipe.
    """

    kind, structure = "skipthought", ("tokenizer", "width", "word_width")
    prediction_only = ("beta", "damping", "candidates")
    lower_rates = "a lower skipthought.lr"
    clip = 10.0
    encoder: SkipThoughtEncoder

    def __init__(
        self,
        *,
        tokenizer: str = "sentence-transformers/all-MiniLM-L6-v2",
        width: Width = 128,
        word_width: Count = 64,
        text: Splitter = "builtin",
        ptb: bool = False,
        skip_bylines: bool = True,
        # Training
        lr: Rate = 3e-3,
        max_steps: Count = 300,
        batch_size: Count = 64,
        micro_batch_size: Count = 64,
        precision: Precision = "auto",
        seed: Seed = 1,
        # Ranking
        beta: Fraction = 0.0,
        damping: Annotated[float, (0, 0.99)] = 0.85,
        candidates: Count | None = None,  # an article's first sentences. None is all
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        check_own_hyperparameters(SkipThought, self.hparams)

    @classmethod
    def hyperparameters_of(cls, settings: Mapping[str, Any], **more: Any) -> dict[str, Any]:
        return renamed(settings, _SETTINGS) | more

    @property
    def reader(self) -> Reader:
        limits = Limits(PIECES, NO_LIMIT, NO_LIMIT)
        return Reader(encoder_place(self.hparams["tokenizer"]), None, False, limits)

    @property
    def task(self) -> NeighbourTask:
        options = self._task_options()
        return NeighbourTask(self.reader, write_vectors, companions=both_neighbours, **options)

    def build(self, tokens: TokenFile | None, tensors: Mapping[str, Tensor]) -> None:
        width, word_width = self.hparams["width"], self.hparams["word_width"]
        words = load_tokenizer(self.reader.encoder).vocabulary.size
        self.encoder = SkipThoughtEncoder(words, word_width, width)
        self.softmax = AdaptiveSoftmax(width, words, softmax_bands(words, width) or [words // 2])
        self.decoders = nn.ModuleList(  # of the previous sentence, and of the next
            nn.GRU(word_width + width, width, batch_first=True) for _ in range(2)
        )
        if tokens is not None:
            self.softmax.fit(token_counts(tokens, words))

    def loss_terms(self, batch: NeighbourBatch) -> Tensor:
        """−log p of each token of the previous sentences, then of the next ones."""
        thoughts, states, targets = self.encoder.thoughts(batch.anchors), [], []
        for decoder, ids in zip(self.decoders, batch.companions.unbind(1), strict=True):
            words = self.encoder.words(ids[:, :-1].clamp_min(0))  # [B, T − 1, word width]
            # As an input at every step, the thought biases each gate.
            x = torch.cat([words, thoughts[:, None].expand(-1, words.shape[1], -1)], -1)
            is_real = ids[:, 1:] != PADDING
            states.append(run_gru(decoder, x)[0][is_real])
            targets.append(ids[:, 1:][is_real])
        return -self.softmax(torch.cat(states), torch.cat(targets))

    def centrality(self, similarities: np.ndarray) -> np.ndarray:
        return textrank(similarities, self.hparams["beta"], self.hparams["damping"])
