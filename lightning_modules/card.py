"""What a checkpoint says of itself. Loads without torch."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from datamodules.subwords import Reader
from datamodules.text_form import TextForm
from lightning_modules.architecture import Architecture


@dataclass(frozen=True)
class TrainingText:
    """The form of the text that a model learned from, and so expects."""

    splitter: Literal["builtin", "stanza"]
    ptb: bool  # it went through our PTB tokeniser
    form: TextForm


@dataclass(frozen=True)
class Card:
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
