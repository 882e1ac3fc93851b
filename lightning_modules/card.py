"""What a checkpoint says of itself: a network's sizes, and what it reads. Loads without torch."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from datamodules.subwords import Reader, TextForm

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
    content_scale: float = 1.0  # of the sentences' vectors, before their positions are added
    pointer_repeats: bool = True  # whether the pointer's softmax holds the slots already taken

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Architecture":
        parsed: dict[str, Any] = {
            key: Stack(**value) if isinstance(value, dict) else value
            for key, value in values.items()
        }
        return replace(cls(**parsed), softmax_bands=tuple(values["softmax_bands"]))


@dataclass(frozen=True)
class TrainingText:
    """The form of the text that a model learned from, and so expects."""

    splitter: Literal["builtin", "stanza"]
    ptb: bool  # it went through our PTB tokeniser
    form: TextForm


def continued(facts: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
    """A training's facts, where it starts from the weights of an earlier one.

    `sample` then holds for the whole chain, and `bundled` for its last link.
    """
    link = earlier if earlier["steps"] != 0 else earlier.get("continued_from")
    if link is None:
        return facts
    is_any = facts["sample"] or link.get("sample", False)
    return facts | {"continued_from": link, "bundled": facts["sample"], "sample": is_any}


@dataclass(frozen=True)
class Card:
    """Among the facts in a Lightning checkpoint's `training` are these, which tables print.

    `overrides` are the training hyperparameters that differ from the profile's recipe. `class`
    names the subclass that trained it, which is never imported. `continued_from` holds the facts of
    the training that it was fine-tuned from. `supervised` and `sample` say whether this training or
    an earlier one could read summaries, and was on the bundled texts.
    """

    architecture: Architecture
    reader: Reader
    text: TrainingText
    parameters: int
    training: dict[str, Any]  # who trained it, and how
    encoder_probe: list[float]  # what a frozen encoder, which is not stored, makes of fixed ids

    @property
    def switches(self) -> dict[str, bool]:
        """The settings that tell the paper's variants apart."""
        return {
            "model.shuffling": self.architecture.pointer_decoder is not None,
            "model.sentence_positions": self.architecture.sentence_positions,
            "model.restart_positions": self.architecture.restart_token_positions,
        }

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Card":
        return cls(
            Architecture.from_json(values["architecture"]),
            Reader.from_json(values["reader"]),
            TrainingText(**values["text"] | {"form": TextForm(**values["text"]["form"])}),
            values["parameters"],
            dict(values["training"]),
            list(values["encoder_probe"]),
        )
