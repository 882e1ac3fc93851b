"""Skip-thought vectors (Kiros et al. 2015): a sentence's vector must generate its neighbours."""

import torch
from torch import Tensor, nn

from datamodules.neighbours import PADDING, NeighbourBatch
from lightning_modules.neighbour_training import NeighbourTraining
from lightning_modules.nn.decoders import AdaptiveSoftmax
from lightning_modules.nn.sentence_encoders import SkipThoughtEncoder


class SkipThoughtTraining(NeighbourTraining):
    """The decoders share the encoder's word vectors and one softmax, and nothing else."""

    lower_rates = "a lower skipthought.lr"
    clip = 10.0

    def __init__(self, encoder: SkipThoughtEncoder, softmax: AdaptiveSoftmax, lr: float) -> None:
        super().__init__(lr)
        self.encoder: SkipThoughtEncoder = encoder
        self.softmax, gru = softmax, encoder.gru
        self.decoders = nn.ModuleList(  # of the previous sentence, and of the next
            nn.GRU(gru.input_size + gru.hidden_size, gru.hidden_size, batch_first=True)
            for _ in range(2)
        )

    def loss_terms(self, batch: NeighbourBatch) -> Tensor:
        """−log p of each token of the previous sentences, then of the next ones."""
        thoughts, states, targets = self.encoder.thoughts(batch.anchors), [], []
        for decoder, ids in zip(self.decoders, batch.companions.unbind(1), strict=True):
            words = self.encoder.words(ids[:, :-1].clamp_min(0))  # [B, T − 1, word width]
            # As an input at every step, the thought biases each gate.
            x = torch.cat([words, thoughts[:, None].expand(-1, words.shape[1], -1)], -1)
            is_real = ids[:, 1:] != PADDING
            states.append(decoder(x)[0][is_real])
            targets.append(ids[:, 1:][is_real])
        return -self.softmax(torch.cat(states), torch.cat(targets))
