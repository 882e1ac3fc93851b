"""The `wandb.*` settings. docs/wandb.md explains them."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class WandbSettings:
    mode: Literal["offline", "online", "disabled"] = "offline"
    project: str = "stas-suite"
    entity: str | None = None
