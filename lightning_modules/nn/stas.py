"""The whole STAS network: its training losses, and what it says of a document (§3.3)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from pytorch_lightning.utilities import move_data_to_device
from torch import Tensor, nn

from datamodules.batches import (
    Documents,
    Recovery,
    Sentences,
    Shuffled,
    pack_documents,
    pack_sentences,
)
from datamodules.inputs import TokenDocument
from datamodules.masking import masked_copies
from lightning_modules.card import Architecture
from lightning_modules.nn.decoders import PointerDecoder, SentenceDecoder
from lightning_modules.nn.encoder import FrozenTokenEncoder, HierarchicalEncoder
from lightning_modules.nn.layers import Linear, Packing, sent
from stas_core import Evidence, UserError

_CPU_TOKENS_AT_ONCE = 2048  # enough for full-speed products
REMEDY = "Give a whole, unedited STAS checkpoint."


class LossSums(NamedTuple):
    """Summed over a batch, so that they add up across batches and devices."""

    msp: Tensor  # nats, over target tokens
    pointer: Tensor  # nats, over slots
    vector: Tensor  # mean squared error, over masked sentences


class StasNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder = HierarchicalEncoder(architecture)
        width, dropout = architecture.sentence_encoder.width, architecture.dropout
        self.decoder = SentenceDecoder(
            architecture.vocabulary_size,
            width,
            dropout=dropout,
            softmax_bands=architecture.softmax_bands,
            **asdict(architecture.sentence_decoder),
        )
        self.vector_head = None
        if architecture.vector_head:
            self.vector_head = Linear(width, architecture.vector_size)
        # Built last, so that MSP and MSP+SS start from the same weights under one seed.
        self.pointer = None
        if stack := architecture.pointer_decoder:
            self.pointer = PointerDecoder(
                width,
                max_sentences=architecture.max_sentences,
                dropout=dropout,
                repeats=architecture.pointer_repeats,
                **asdict(stack),
            )

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def forward(self, recovery: Recovery, shuffled: Shuffled | None = None) -> LossSums:
        h = self.encoder(recovery.documents, rows=recovery.rows)
        msp = -self.decoder(h, recovery.targets)[0].sum()  # Eq. 5
        pointer = vector = torch.zeros_like(msp)
        if self.vector_head is not None and isinstance(self.encoder.tokens, FrozenTokenEncoder):
            target = self.encoder.tokens.standardise(recovery.targets.vectors)
            vector = (self.vector_head(h).float() - target).square().mean(1).sum()
        if self.pointer is not None and shuffled is not None:
            h = self.encoder(shuffled.documents)
            pointer = -self.pointer(h, shuffled.documents.counts, shuffled.slots).sum()  # Eq. 9
        return LossSums(msp, pointer, vector)

    def attention_logits(self, documents: Documents) -> Tensor:
        """[documents, layers, heads, N, N]. Cells past a document's own length mean nothing."""
        logits: list[Tensor] = []
        self.encoder(documents, logits)
        return torch.stack(logits, dim=1)

    def recover(
        self, x: Tensor, counts: np.ndarray, rows: np.ndarray, targets: Sentences
    ) -> tuple[Tensor, Tensor]:
        """For copies that each hide one sentence: its r̂, and where it looks while hidden.

        `x` is the token encoder's output. Returns [copies] and [copies, layers, heads, N].
        """
        logits: list[Tensor] = []
        sentences = Packing(counts, x.device)
        log_p, steps = self.decoder(self.encoder.sentences(x, sentences, logits, rows), targets)
        recovery = steps.pad(log_p.exp()).sum(1) / steps.lengths  # Eq. 11
        at = sent(rows, x.device)
        each, hidden = sentences.sequence[at], sentences.position[at]
        *inner, last = logits
        return recovery, torch.stack([*(z[each, :, hidden] for z in inner), last[:, :, 0]], dim=1)


@torch.no_grad()
def document_evidence(
    model: StasNetwork, document: TokenDocument, mask_id: int, masked: bool
) -> Evidence:
    """With `masked`, r̂ and row i of the attention come from a pass that hides sentence i.

    A document never shares a pass with another, so its result does not depend on its company.
    """
    device = next(model.parameters()).device
    if not masked:
        logits = model.attention_logits(move_data_to_device(pack_documents([document]), device))
        return Evidence(logits[0].cpu().numpy())
    parts = (model.recover(*each) for each in _masked_copies(model, document, mask_id, device))
    recovery, rows = map(torch.cat, zip(*parts, strict=True))
    return Evidence(rows.permute(1, 2, 0, 3).cpu().numpy(), recovery.cpu().numpy())


def joint_evidence(
    model: StasNetwork, document: TokenDocument, mask_id: int, passes: Sequence[bool]
) -> Evidence:
    """The attention of the first of these passes, masked or not, with the last one's r̂."""
    each = [document_evidence(model, document, mask_id, masked) for masked in passes]
    return Evidence(each[0].attention_logits, each[-1].recovery)


def _masked_copies(
    model: StasNetwork, document: TokenDocument, mask_id: int, device: torch.device
) -> Iterator[tuple[Tensor, np.ndarray, np.ndarray, Sentences]]:
    """The arguments of `recover`, for as many copies at a time as is fastest."""
    n, tokens = len(document.sentences), model.encoder.tokens
    if isinstance(tokens, FrozenTokenEncoder):
        # It reads each sentence alone, so every copy is made of these two.
        both = move_data_to_device(pack_documents([document] * 2, [(), range(n)]), device)
        (shown, masked), each = tokens(both).chunk(2), torch.arange(n, device=device)
        copies = torch.where((each[:, None] == each)[..., None], masked, shown)
        targets = move_data_to_device(pack_sentences([document]), device)
        yield copies.flatten(0, 1), np.full(n, n), np.arange(n) * (n + 1), targets
        return
    length = sum(map(len, document.sentences))
    at_once = max(1, _CPU_TOKENS_AT_ONCE // length) if device.type == "cpu" else n
    for first in range(0, n, at_once):
        group = range(first, min(first + at_once, n))
        batch = move_data_to_device(masked_copies(document, group, mask_id), device)
        yield tokens(batch.documents), batch.documents.counts, batch.rows, batch.targets


def assemble(
    architecture: Architecture,
    tensors: Mapping[str, Tensor],
    name_in_file: Callable[[str], str],
    path: Path,
) -> StasNetwork:
    """A tensor that is missing, unexpected, misshapen or not finite is an error."""
    with torch.device("meta"):
        model = StasNetwork(architecture)
    blanks = model.state_dict()
    names = {name_in_file(ours): ours for ours in blanks}
    for problem, found in (
        ("lacks the tensor", names.keys() - tensors.keys()),
        ("has the unexpected tensor", tensors.keys() - names.keys()),
    ):
        if found:
            more = f" and {len(found) - 1} more" if len(found) > 1 else ""
            raise UserError(f"{path} {problem} {min(found)}{more}. {REMEDY}")
    state = {}
    for name, ours in names.items():
        tensor, blank = tensors[name], blanks[ours]
        if tensor.shape != blank.shape:
            raise UserError(
                f"{path}: {name} has the shape {list(tensor.shape)}, where the other tensors "
                f"call for {list(blank.shape)}. {REMEDY}"
            )
        if not tensor.isfinite().all():
            raise UserError(f"{path}: {name} is not finite. Give an earlier checkpoint.")
        state[ours] = tensor.to(blank.dtype)
    model.load_state_dict(state, assign=True)
    return model.eval()
