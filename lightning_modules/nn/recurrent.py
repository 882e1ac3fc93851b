"""Recurrent layers, in fp32. Under any autocast cuDNN would run them in fp16, unscaled."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

State = tuple[Tensor, Tensor]  # hidden and cell, each [directions, B, width]


def run_gru(gru: nn.Module, x: Tensor) -> tuple[Tensor, Tensor]:
    with torch.autocast(x.device.type, enabled=False):
        return gru(x.float())


def run_lstm(
    lstm: nn.LSTM, x: Tensor, lengths: Tensor, start: State | None = None
) -> tuple[Tensor, State]:
    """Outputs, which are 0 in the padding, and each sequence's own last state."""
    run = _by_length if x.is_cpu else _packed
    with torch.autocast(x.device.type, enabled=False):
        return run(lstm, x.float(), lengths, start)


def _packed(lstm: nn.LSTM, x: Tensor, lengths: Tensor, start: State | None) -> tuple[Tensor, State]:
    packed = pack_padded_sequence(x, lengths.cpu(), batch_first=True, enforce_sorted=False)
    outputs, state = lstm(packed, start)
    return pad_packed_sequence(outputs, batch_first=True, total_length=x.shape[1])[0], state


def _by_length(
    lstm: nn.LSTM, x: Tensor, lengths: Tensor, start: State | None
) -> tuple[Tensor, State]:
    """A CPU has a fused kernel only for sequences of one length, and most are cut to the same."""
    outputs, hidden, cell = [], [], []
    order = lengths.argsort(stable=True)
    distinct, counts = (each.tolist() for each in lengths.unique(return_counts=True))
    for length, rows in zip(distinct, order.split(counts), strict=True):
        y, (h, c) = lstm(x[rows, :length], start and (start[0][:, rows], start[1][:, rows]))
        outputs.append(F.pad(y, (0, 0, 0, x.shape[1] - length)))
        hidden.append(h)
        cell.append(c)
    back = order.argsort()
    return torch.cat(outputs)[back], (torch.cat(hidden, 1)[:, back], torch.cat(cell, 1)[:, back])
