"""The hierarchical encoder of §3.1."""

from torch import Tensor, nn

from datamodules.batches import Documents
from lightning_modules.architecture import Architecture
from lightning_modules.layers import EncoderLayer, Packing
from lightning_modules.token_encoders import DocumentTokenEncoder, FrozenTokenEncoder

_POSITION_ROWS = 128
_FIRST_POSITION = 2


class SentenceEncoder(nn.Module):
    """Trans^S of Eq. 1."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        stack = architecture.sentence_encoder
        self.use_positions = architecture.sentence_positions
        # N(0, 1), as in the authors' model: position is a strong input, and stays one.
        rows = max(_POSITION_ROWS, _FIRST_POSITION + architecture.max_sentences)
        self.positions = nn.Embedding(rows, stack.width).requires_grad_(self.use_positions)
        self.layers = nn.ModuleList(
            EncoderLayer(stack, architecture.dropout) for _ in range(stack.layers)
        )

    def forward(self, x: Tensor, sentences: Packing, logits: list[Tensor] | None) -> Tensor:
        if self.use_positions:
            x = x + self.positions(sentences.position + _FIRST_POSITION)
        for layer in self.layers:
            x = layer(x, sentences, x, sentences, logits)
        return x


class HierarchicalEncoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        stack = architecture.token_encoder
        self.tokens = (
            DocumentTokenEncoder(architecture, stack) if stack else FrozenTokenEncoder(architecture)
        )
        self.sentences = SentenceEncoder(architecture)

    def forward(self, documents: Documents, logits: list[Tensor] | None = None) -> Tensor:
        """H, [sentences, d]. If `logits` is a list, each sentence layer's attention joins it."""
        return self.sentences(self.tokens(documents), Packing(documents.counts), logits)
