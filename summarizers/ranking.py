"""The constants of STAS's ranking, and the values that each may take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from stas_core import UserError

_CHOICES = {"direction": ("ji", "ij"), "prior": ("recovery", "uniform"), "layers": ("all", "last")}
_PAPERS_ATTENTION = {"layers": "all", "copy": False}


@dataclass(frozen=True)
class Ranking:
    """The constants that turn evidence into scores. The authors' λ is γ1, with γ2 = 1 − λ."""

    gamma1: float
    gamma2: float
    iterations: int | Literal["converged"]
    temperature: float = 1.0
    direction: Literal["ji", "ij"] = "ji"
    prior: Literal["recovery", "uniform"] = "recovery"

    def __post_init__(self) -> None:
        for field in fields(self):
            check_parameter(field.name, getattr(self, field.name))
        if self.gamma1 == self.gamma2 == 0:
            raise UserError("gamma1 and gamma2 are both 0, which ranks nothing. Raise one of them.")


@dataclass(frozen=True)
class PlusRanking(Ranking):
    """With STAS+'s changes to A, which are not in the paper."""

    layers: Literal["all", "last"] = "all"
    copy: bool = False


def ranking_of(constants: Mapping[str, Any]) -> Ranking:
    """The inverse of `asdict`, for either kind of ranking."""
    return (PlusRanking if constants.keys() & _PAPERS_ATTENTION else Ranking)(**constants)


def departures(constants: Mapping[str, Any]) -> dict[str, Any]:
    """Without those of STAS+'s constants that leave A as the paper has it."""
    return {k: v for k, v in constants.items() if (k, v) not in _PAPERS_ATTENTION.items()}


def check_parameter(name: str, value: Any) -> None:
    """Refuse a value that the field `name` of a Ranking cannot take."""
    number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
    if name in ("gamma1", "gamma2"):
        valid, wanted = number and value >= 0, "a number, 0 or more"
    elif name == "temperature":
        valid, wanted = number and value > 0, "a number above 0"
    elif name == "iterations":
        valid = value == "converged" or (number and isinstance(value, int) and value >= 1)
        wanted = "a whole number, 1 or more, or 'converged'"
    elif name == "copy":
        valid, wanted = isinstance(value, bool), "true or false"
    else:
        valid, wanted = value in _CHOICES[name], " or ".join(map(repr, _CHOICES[name]))
    if not valid:
        raise UserError(f"{name} cannot be {value!r}. Give {wanted}.")
