"""One piece of cached work, as a plan lists it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from experiments._costs.stas_probe import Cost, Probe


@dataclass(frozen=True)
class Stage:
    key: object  # equal for work that several rows share
    label: str
    is_cached: bool
    cost: "Callable[[Probe], Cost]"
    is_long: bool = False  # whether it may take hours, and so needs an estimate first
