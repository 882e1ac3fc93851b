"""`checkpoint=FILE`: a STAS model that a user gives, and how it reads."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from datamodules.subwords import Reader, encoder_place
from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.training.costs import (
    Stage,
)
from experiments.training.launch import Size
from lightning_modules.card import HEAD_WIDTH, Card
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import file_digest, user_path
from stas_core.store import Store

FIXED_BY_CHECKPOINT = (
    *("model.", "optim.", "loss.", "validate."),
    *("trainer.max_steps", "data.train", "scale.share"),
)


class GivenModel:
    """Ours or the authors'."""

    name = "the checkpoint"

    def __init__(self, request: Request[Any], store: Store) -> None:
        settings = request.settings
        self.path, self.heads, self._store = checkpoint_path(settings), settings.model.heads, store
        self.identity = {"weights": file_digest(self.path), "heads": self.heads}
        self.reader = checkpoint_reader(request, self.card)

    @property
    def weights(self) -> str:
        return str(self.identity["weights"])

    @property
    def size(self) -> Size:
        return "small" if self.reader.frozen else "large"

    def is_ready(self) -> bool:
        return True

    def facts(self) -> dict[str, Any]:
        return {"kind": "stas", "name": self.name, **self.card.to_json()}

    def stages(self) -> list[Stage]:
        return []

    @cached_property
    def card(self) -> Card:
        def read() -> dict[str, Any]:
            from lightning_modules.checkpoint import load_checkpoint

            return load_checkpoint(self.path, self.heads)[1].to_json()

        return Card.from_json(self._store.entry("card", version=1, **self.identity).value(read))


def checkpoint_path(settings: Settings) -> Path:
    path = user_path(settings.checkpoint or "")
    if not path.is_file():
        raise UserError(
            f"checkpoint={settings.checkpoint} is {'a folder' if path.is_dir() else 'not there'}. "
            "Give the file that `python -m experiments.train` printed, or one of the authors'."
        )
    return path


def checkpoint_reader(request: Request[Any], card: Card) -> Reader:
    """A checkpoint decides how it reads. A user may only say where a copy of its encoder is."""
    stack = card.architecture.sentence_encoder
    is_theirs = card.training.get("source") == "fairseq"
    if is_theirs and stack.width % HEAD_WIDTH and request.typed.get("model.heads") is None:
        notice(
            "The checkpoint does not record how many attention heads its encoders have. Assuming "
            f"{stack.heads}, the same as its decoders. Set model.heads to override that."
        )
    fixed = [key for key in request.typed if key.startswith(FIXED_BY_CHECKPOINT)]
    if ignored := sorted(set(fixed) - {"model.heads", "model.encoder"}):
        notice(
            f"The checkpoint is used as it is, so these settings are ignored: {', '.join(ignored)}."
        )
    if request.typed.get("model.encoder", card.reader.encoder) == card.reader.encoder:
        return card.reader
    encoder = encoder_place(request.settings.model.encoder)
    if not Path(encoder).is_dir():
        raise UserError(
            f"the checkpoint's encoder is '{card.reader.encoder}', not '{encoder}'. "
            "Leave model.encoder out, or give a folder that holds a copy of that encoder."
        )
    return replace(card.reader, encoder=encoder)
