"""What a study may try: its dimensions, and the grid that it always includes."""

from dataclasses import dataclass
from typing import Any

Params = dict[str, Any]


@dataclass(frozen=True)
class FloatRange:
    low: float
    high: float
    is_log: bool = False

    def __contains__(self, value: Any) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class IntRange:
    low: int
    high: int
    is_log: bool = False

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, int) and self.low <= value <= self.high


@dataclass(frozen=True)
class Choices:
    values: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return value in self.values


Dimension = FloatRange | IntRange | Choices


@dataclass(frozen=True)
class Search:
    """A trial's params give a value to each dimension of `space`, and to nothing else."""

    fixed: Params
    space: dict[str, Dimension]
    grid: list[Params]

    def identity(self) -> dict[str, Any]:
        """All that defines the search, as JSON values."""
        space = {name: _as_json(dimension) for name, dimension in self.space.items()}
        return {"fixed": self.fixed, "space": space, "grid": self.grid}


def search_around(defaults: Params, space: dict[str, Dimension]) -> Search:
    """The defaults are tried first, so tuning cannot lose to them on validation."""
    fixed = {key: value for key, value in defaults.items() if key not in space}
    start = {key: defaults[key] for key in space}
    return Search(fixed, space, [start] if all(start[k] in space[k] for k in space) else [])


def _as_json(dimension: Dimension) -> dict[str, list[Any]]:
    if isinstance(dimension, Choices):
        return {"choices": list(dimension.values)}
    kind = "int" if isinstance(dimension, IntRange) else "float"
    return {f"log {kind}" if dimension.is_log else kind: [dimension.low, dimension.high]}
