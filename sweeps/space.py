"""What a study may try: its dimensions, and the grid that it always includes."""

import json
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from stas_core import UserError

Params = dict[str, Any]
_FORMS = "Give a range as LOW..HIGH or log:LOW..HIGH, or a list with commas."


@dataclass(frozen=True)
class FloatRange:
    low: float
    high: float
    is_log: bool = False

    def __contains__(self, value: Any) -> bool:
        return _is_number(value) and self.low <= value <= self.high


@dataclass(frozen=True)
class IntRange:
    low: int
    high: int
    is_log: bool = False

    def __contains__(self, value: Any) -> bool:
        return _is_number(value) and isinstance(value, int) and self.low <= value <= self.high


@dataclass(frozen=True)
class Choices:
    values: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return _key(value) in map(_key, self.values)

    def labels(self) -> tuple[Any, ...]:
        """What Optuna stores. It takes True for 1, so a list that has both is stored as text."""
        is_ambiguous = len(set(self.values)) < len(set(map(_key, self.values)))
        return tuple(map(json.dumps, self.values)) if is_ambiguous else self.values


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

    def encode(self, params: Params) -> Params:
        """As Optuna gives them back, so that a resumed trial gets the very values it began with."""
        stored = dict(params)
        for name, dimension in self.space.items():
            if isinstance(dimension, Choices):
                labels = dict(zip(map(_key, dimension.values), dimension.labels(), strict=True))
                stored[name] = labels[_key(params[name])]
            elif isinstance(dimension, FloatRange):
                stored[name] = float(params[name])
        return stored

    def decode(self, stored: Params) -> Params:
        params = dict(stored)
        for name, dimension in self.space.items():
            if isinstance(dimension, Choices):
                params[name] = dimension.values[dimension.labels().index(stored[name])]
        return params


def search_around(defaults: Params, space: dict[str, Dimension]) -> Search:
    """The defaults are tried first, so tuning cannot lose to them on validation."""
    fixed = {key: value for key, value in defaults.items() if key not in space}
    start = {key: defaults[key] for key in space}
    return Search(fixed, space, [start] if all(start[k] in space[k] for k in space) else [])


def read_dimension(name: str, written: Any, convert: Callable[[Any], Any]) -> Dimension:
    """The values that a user asks to search for the setting `name`. A range includes its ends.

    `written` is text (`LOW..HIGH`, `log:LOW..HIGH`, or choices with commas) or a YAML list, where
    exactly two numbers are a range. `convert` turns one item, which may be text, into a value of
    the setting's type, or raises UserError. A range is of whole numbers if both its ends then are.
    """
    if isinstance(written, str):
        return _read_text(name, written.strip(), convert)
    if not isinstance(written, Sequence):
        raise UserError(f"{name} cannot be searched over {written!r} alone. {_FORMS}")
    values = [convert(item) for item in written]
    has_bool = any(isinstance(item, bool) for item in written)  # which `convert` may have hidden
    if len(values) == 2 and all(map(_is_number, values)) and not has_bool:
        return _range(name, str(list(written)), values[0], values[1], is_log=False)
    return _choices(name, values)


def _read_text(name: str, text: str, convert: Callable[[Any], Any]) -> Dimension:
    if "," in text or text.startswith("[") or not text:
        inner = text.removeprefix("[").removesuffix("]").strip()
        words = [word.strip() for word in inner.split(",")] if inner else []
        if "" in words:
            raise UserError(f"The list {text} for {name} has an empty item. Remove its comma.")
        return _choices(name, [convert(word) for word in words])
    if ".." not in text:
        raise UserError(f"{name} cannot be searched over {text!r} alone. {_FORMS}")
    words = [word.strip() for word in text.removeprefix("log:").split("..")]
    is_pair = len(words) == 2 and all(words) and "..." not in text
    ends = [convert(word) for word in words] if is_pair else []
    if not (ends and all(map(_is_number, ends))):
        raise UserError(
            f"{name} cannot range over {text}. Give two numbers as LOW..HIGH, the lower first, "
            "or a list with commas."
        )
    return _range(name, text, ends[0], ends[1], is_log=text.startswith("log:"))


def _range(name: str, shown: str, low: float, high: float, *, is_log: bool) -> Dimension:
    if not all(abs(end) <= sys.float_info.max / 2 for end in (low, high)):  # or the width overflows
        remedy = "Give two finite numbers."
    elif low >= high:
        remedy = "Give two different numbers, the lower first, or choices as text with commas."
    elif is_log and low <= 0:
        remedy = "Start a log range above 0, or leave out log:."
    elif isinstance(low, int) and isinstance(high, int):
        return IntRange(low, high, is_log)
    else:
        return FloatRange(float(low), float(high), is_log)
    raise UserError(f"{name} cannot range over {shown}. {remedy}")


def _choices(name: str, values: Sequence[Any]) -> Choices:
    if not values:
        raise UserError(f"{name} cannot be searched over an empty list. {_FORMS}")
    distinct: dict[tuple[bool, Any], Any] = {}
    for value in values:
        is_finite = isinstance(value, float) and math.isfinite(value)
        if not (is_finite or isinstance(value, int | str | None)):
            raise UserError(
                f"{name} cannot have {value!r} as a choice. Give finite numbers, text, true, "
                "false or null."
            )
        distinct.setdefault(_key(value), value)
    return Choices(tuple(distinct.values()))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _key(value: Any) -> tuple[bool, Any]:
    """Equal for 1 and 1.0, but not for 1 and True."""
    return isinstance(value, bool), value


def _as_json(dimension: Dimension) -> dict[str, list[Any]]:
    if isinstance(dimension, Choices):
        return {"choices": list(dimension.values)}
    kind = "int" if isinstance(dimension, IntRange) else "float"
    return {f"log {kind}" if dimension.is_log else kind: [dimension.low, dimension.high]}
