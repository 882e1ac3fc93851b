"""The `wandb.*` settings. docs/wandb.md explains them."""

from dataclasses import dataclass, field
from typing import Literal

from experiments._config.overrides import bounded
from stas_core import UserError

_ARTIFACTS = ("results", "checkpoints")


@dataclass
class WandbSettings:
    mode: Literal["offline", "online", "disabled"] = "offline"
    project: str = "stas-suite"
    entity: str | None = None
    artifacts: list[str] = field(default_factory=list)
    text: bool = False
    timeout: int = bounded(30, 1)

    def __post_init__(self) -> None:
        for name in self.artifacts:
            if name not in _ARTIFACTS:
                raise UserError(
                    f"wandb.artifacts cannot hold '{name}'. Give results, checkpoints or "
                    "results,checkpoints."
                )
