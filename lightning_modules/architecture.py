"""Every size and switch of a STAS network. Loads without torch."""

from dataclasses import dataclass, replace
from typing import Any

HEAD_WIDTH = 64  # of RoBERTa, BERT and all four of the paper's stacks


@dataclass(frozen=True)
class Stack:
    layers: int
    width: int
    feed_forward: int
    heads: int
    norm_eps: float = 1e-5


@dataclass(frozen=True)
class Architecture:
    vocabulary_size: int
    token_encoder: Stack | None  # None: sentence vectors come from a frozen encoder
    sentence_encoder: Stack
    sentence_decoder: Stack
    pointer_decoder: Stack | None  # None: no sentence shuffling
    vector_size: int = 0  # of the frozen encoder
    token_positions: int = 514
    first_token_position: int = 2
    max_sentences: int = 30
    sentence_positions: bool = True  # off in Table 4 (a)
    restart_token_positions: bool = False  # on in Table 4 (b)
    softmax_bands: tuple[int, ...] = ()  # an adaptive softmax's cuts in the words' frequency rank
    vector_head: bool = False  # for the auxiliary loss
    dropout: float = 0.1

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Architecture":
        parsed: dict[str, Any] = {
            key: Stack(**value) if isinstance(value, dict) else value
            for key, value in values.items()
        }
        return replace(cls(**parsed), softmax_bands=tuple(values["softmax_bands"]))
