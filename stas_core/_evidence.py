"""What a model says of a document before any tunable constant."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class Evidence:
    """STAS's view of the first n sentences of one document, which are its candidates.

    `attention_logits[layer, head, i, j]` is how much sentence i looks at j, before the softmax.
    `recovery` is r̂ of Eq. 11. It is None where no sentence was masked.
    """

    attention_logits: np.ndarray  # [layers, heads, n, n]
    recovery: np.ndarray | None = None  # [n]

    @property
    def candidates(self) -> int:
        return self.attention_logits.shape[-1]

    def is_finite(self) -> bool:
        arrays = (self.attention_logits, self.recovery)
        return all(np.isfinite(array).all() for array in arrays if array is not None)
