"""The pointer-generator network with coverage (See et al. 2017), as its code has it."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.vocabularies import START, STOP, UNKNOWN
from lightning_modules.nn.layers import Linear
from lightning_modules.nn.recurrent import run_lstm

_FLOOR = 1e-12  # of a probability, before its log
_LSTM_RANGE = 0.02


class Source(NamedTuple):
    ids: Tensor  # [D, S]. An unknown word has an id of its document's, past the vocabulary
    real: Tensor  # [D, S]


class Terms(NamedTuple):
    """For each target token, [D, T]."""

    log_p: Tensor
    overlap: Tensor  # of its attention with the coverage so far, Eq. 12
    gate: Tensor  # p_gen, Eq. 8


class Network(nn.Module):
    def __init__(self, words: int, word_width: int, width: int, word_deviation: float) -> None:
        super().__init__()
        self.words = nn.Embedding(words, word_width)
        self.encoder = nn.LSTM(word_width, width, batch_first=True, bidirectional=True)
        self.first_hidden, self.first_cell = Linear(2 * width, width), Linear(2 * width, width)
        self.feed = Linear(word_width + 2 * width, word_width)
        self.decoder = nn.LSTMCell(word_width, width)
        self.key, self.query = Linear(2 * width, 2 * width, False), Linear(2 * width, 2 * width)
        self.v = Linear(2 * width, 1, False)
        self.w = nn.Parameter(torch.zeros(2 * width))  # so coverage has no say until it is trained
        self.mix, self.output = Linear(3 * width, width), Linear(width, words)
        self.gate = Linear(4 * width + word_width, 1)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)
        for table in (self.words.weight, self.output.weight):
            nn.init.normal_(table, std=word_deviation)
        for lstm in (self.encoder, self.decoder):
            for name, value in lstm.named_parameters():
                nn.init.uniform_(value, -_LSTM_RANGE, _LSTM_RANGE)
                if name.startswith("bias"):  # TensorFlow's: 0, and 1 for the forget gate
                    nn.init.zeros_(value)
                    value.detach()[width : 2 * width] = float("_ih" in name)

    def known(self, ids: Tensor) -> Tensor:
        return ids.where(ids < self.words.num_embeddings, UNKNOWN)

    def embed(self, ids: Tensor) -> Tensor:
        return self.words(self.known(ids))

    def reading(self, source: Source, *, covers: bool = True) -> "Writing":
        return Writing(self, source, covers)

    def forward(self, source: Source, targets: Tensor, *, covers: bool = True) -> Terms:
        """Teacher-forced. Without `covers`, attention leaves out the coverage so far."""
        writing, steps = self.reading(source, covers=covers), []
        for word in self.embed(F.pad(targets[:, :-1], (1, 0), value=START)).split(1, 1):
            steps.append(writing.advance(word))
        x, hidden, cell, context, attention = (torch.cat(s, 1) for s in zip(*steps, strict=True))
        logits, gate = self.heads(x, hidden, cell, context)
        is_known, known = targets < logits.shape[2], self.known(targets).flatten()
        written = -F.cross_entropy(logits.flatten(0, 1), known, reduction="none")
        copied = (attention * (source.ids[:, None] == targets[..., None])).sum(2)
        p = gate * is_known * written.view_as(gate).exp() + (1 - gate) * copied  # Eq. 9
        overlap = torch.minimum(attention, attention.cumsum(1) - attention).sum(2)
        return Terms(p.clamp_min(_FLOOR).log(), overlap, gate)

    def heads(
        self, x: Tensor, hidden: Tensor, cell: Tensor, context: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The vocabulary's logits, and the gate."""
        logits = self.output(self.mix(torch.cat([hidden, context], -1)))
        gate = self.gate(torch.cat([context, cell, hidden, x], -1))
        return logits.float(), gate[..., 0].float().sigmoid()


class Writing:
    """The network part of the way through its texts. It is a `Decoding` for the beam search."""

    def __init__(self, network: Network, source: Source, covers: bool) -> None:
        self._network, self._ids, self._covers = network, source.ids, covers
        states, last = run_lstm(network.encoder, network.embed(source.ids), source.real.sum(1))
        self._states, self._keys = states, network.key(states)[:, None]  # [D, 1, S, 2·width]
        self._padding = torch.where(source.real, 0.0, -math.inf)[:, None]
        self._tokens = max(network.words.num_embeddings, int(source.ids.max()) + 1)
        hidden, cell = (each.transpose(0, 1).flatten(1)[:, None] for each in last)
        self._hidden = network.first_hidden(hidden).relu().float()  # [D, K, width]
        self._cell = network.first_cell(cell).relu().float()
        self._context = torch.zeros_like(states[:, :1])
        self._coverage = torch.zeros_like(self._padding)  # [D, K, S]

    def advance(self, words: Tensor) -> tuple[Tensor, ...]:
        """One step from the last words' vectors, [D, K, word width]."""
        network = self._network
        x = network.feed(torch.cat([words, self._context], -1))
        with torch.autocast(x.device.type, enabled=False):
            flat = (each.flatten(0, 1).float() for each in (x, self._hidden, self._cell))
            state = network.decoder(next(flat), tuple(flat))
        self._hidden, self._cell = (each.view_as(self._cell) for each in state)
        pairs = self._keys + network.query(torch.cat([self._cell, self._hidden], -1))[:, :, None]
        if self._covers:
            pairs = pairs.addcmul_(self._coverage[..., None].to(pairs), network.w.to(pairs))
        # Eq. 11. tanh z = 2σ(2z) − 1, whose −1 a softmax ignores, and σ is far faster on a CPU.
        by_sigmoid = x.is_cpu and x.dtype == torch.float32
        scores = 2 * network.v(pairs.mul_(2).sigmoid_()) if by_sigmoid else network.v(pairs.tanh_())
        attention = (scores[..., 0].float() + self._padding).softmax(-1)  # [D, K, S]
        self._context, self._coverage = attention @ self._states, self._coverage + attention
        return x, self._hidden, self._cell, self._context, attention

    def step(self, tokens: Tensor) -> Tensor:
        *features, attention = self.advance(self._network.embed(tokens))
        logits, gate = self._network.heads(*features)
        p = F.pad(gate[..., None] * logits.softmax(-1), (0, self._tokens - logits.shape[2]))
        ids = self._ids[:, None].expand_as(attention)
        return p.scatter_add_(2, ids, (1 - gate[..., None]) * attention).log_()

    def reorder(self, rows: Tensor, documents: Tensor | None) -> None:
        if documents is not None:
            self._ids, self._states, self._keys, self._padding = (
                each[documents] for each in (self._ids, self._states, self._keys, self._padding)
            )
        self._hidden, self._cell, self._context, self._coverage = (
            each.flatten(0, 1)[rows].unflatten(0, (len(self._ids), -1))
            for each in (self._hidden, self._cell, self._context, self._coverage)
        )

    @torch.no_grad()
    def sample(self, length: int, banned: list[int], is_greedy: Tensor) -> list[list[list[int]]]:
        """For each document, K texts that are each greedy or drawn. Each keeps any STOP."""
        documents, count = len(self._ids), len(is_greedy)
        self.reorder(torch.arange(documents).to(self._ids).repeat_interleave(count), None)
        steps = [self._ids.new_full((documents, count), START)]
        for place in range(length):
            log_p = self.step(steps[-1])
            log_p[..., banned + [STOP] * (place == 0)] = -math.inf
            # Inverting the cumulative sum takes one random number, and `multinomial` one a word.
            sums = (log_p - log_p.amax(2, keepdim=True)).exp_().cumsum_(2)
            lots = (1 - torch.rand_like(sums[..., :1])) * sums[..., -1:]
            drawn = torch.searchsorted(sums, lots)[..., 0].clamp_max(self._tokens - 1)
            steps.append(torch.where(is_greedy, log_p.argmax(2), drawn))
        return [
            [text[: text.index(STOP) + 1] if STOP in text else text for text in texts]
            for texts in torch.stack(steps[1:], 2).tolist()
        ]
