"""BERT over whole articles, as both BertSums read them (Liu and Lapata 2019, §3.1)."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from lightning_modules.card import Stack
from lightning_modules.nn.layers import BERT_STD, Dropout, EncoderLayer, Packing, sent
from lightning_modules.nn.pretrained import token_encoder_name

Article = Sequence[Sequence[int]]  # each sentence's ids, from [CLS] to [SEP]
Pooling = Literal["cls", "mean"]  # how a sentence's vector comes from its tokens' states


class Bert(nn.Module):
    def __init__(self, stack: Stack, tokens: int, positions: int, dropout: float) -> None:
        super().__init__()
        self.words, self.positions, self.token_type = (
            nn.Embedding(rows, stack.width) for rows in (tokens, positions, 2)
        )
        for table in (self.words, self.positions, self.token_type):
            nn.init.normal_(table.weight, std=BERT_STD)
        self.norm = nn.LayerNorm(stack.width, stack.norm_eps)
        self.drop = Dropout(dropout)
        self.layers = nn.ModuleList(EncoderLayer(stack, dropout) for _ in range(stack.layers))

    def copy(self, pretrained: Any) -> None:
        theirs = pretrained.state_dict()
        self.load_state_dict({name: theirs[token_encoder_name(name)] for name in self.state_dict()})

    def forward(
        self, articles: Sequence[Article], pooling: Pooling | None
    ) -> tuple[Tensor, Tensor]:
        """Padded states of each sentence, or with no pooling of each token, and which are real."""
        device, sentences = self.words.weight.device, list(chain(*articles))
        tokens = sent(np.fromiter(chain(*sentences), np.int64), device)
        of_sentence, of_article, sentences_of = (
            Packing(lengths, device)
            for lengths in (
                [len(each) for each in sentences],
                [sum(map(len, each)) for each in articles],
                [len(each) for each in articles],
            )
        )
        segments = of_sentence.spread(sentences_of.position % 2)
        x = self.words(tokens) + self.token_type(segments) + self.positions(of_article.position)
        x = self.drop(self.norm(x))  # [tokens, d]
        *inner, last = self.layers
        for layer in inner:
            x = layer(x, of_article, x, of_article)
        if pooling == "cls":  # the last layer need not compute the other tokens
            x = last(x[of_sentence.starts], sentences_of, x, of_article)
        else:
            x = last(x, of_article, x, of_article)
        if pooling == "mean":
            x = of_sentence.pad(x).sum(1) / of_sentence.lengths[:, None]
        wanted = sentences_of if pooling else of_article
        return wanted.pad(x), torch.arange(wanted.shape[1], device=device) < wanted.lengths[:, None]
