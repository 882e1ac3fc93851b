"""What is tuned for each built-in method."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from stas_core import UserError
from stas_core.console import notice
from summarizers.fiction.constants import RANGES, USES, Constants
from summarizers.stas import PlusRanking, Ranking, check_parameter, ranking_of
from sweeps.space import (
    Choices,
    Dimension,
    FloatRange,
    IntRange,
    Params,
    Search,
    read_dimension,
    search_around,
)

_TUNABLE = ("gamma1", "gamma2", "iterations", "temperature")
_GAMMA1 = FloatRange(0.0, 0.99)  # short of 1, where attention would play no part
_GRID_GAMMA1 = (0.80, 0.84, 0.88, 0.92, 0.96, 0.0)  # the authors', then 0, which small models like
_ITERATIONS = Choices((1, 2, 3, "converged"))
_TENTHS = tuple(i / 10 for i in range(11))
# ROUGE would do away with expected coverage's penalty, which is there for the reader.
_NEVER_TUNED = ("fault_cost",)


class StasSearch(Search):
    def ranking(self, params: Mapping[str, Any]) -> Ranking:
        """The ranking of one trial. A gamma2 that is neither fixed nor tuned is 1 − gamma1."""
        values = {**self.fixed, **params}
        return ranking_of({"gamma2": _complement(values["gamma1"]), **values})


def parse_dimension(name: str, written: Any) -> Dimension:
    """As `read_dimension`, for a constant of STAS's ranking. One value as text is a list of one."""
    if name not in _TUNABLE:
        raise UserError(f"{name} cannot be searched. Choose among {', '.join(_TUNABLE)}.")
    if isinstance(written, str) and ".." not in written and "," not in written:
        written = [written.strip().removeprefix("[").removesuffix("]")]
    return read_dimension(name, written, lambda item: _parse_value(name, str(item)))


def stas_search(
    fixed: Mapping[str, Any], temperatures: Sequence[float] = (1.0,), custom: Mapping[str, Any] = {}
) -> StasSearch:
    """Tune those of gamma1, gamma2, iterations and temperature that are not `fixed`.

    The gammas sum to 1, unless both are named in `fixed` or `custom`, or `custom` names gamma2.
    The grid is the authors', with gamma1 = 0 added, over whatever is tuned. With a `custom` space,
    the grid keeps only its points that lie inside that space, which may be none.
    """
    space = {name: parse_dimension(name, written) for name, written in custom.items()}
    fixed = _checked(fixed, space)
    for temperature in temperatures:
        check_parameter("temperature", temperature)
    temperatures = tuple(dict.fromkeys(map(float, temperatures)))
    if not temperatures:
        raise UserError("There is no temperature to try. Give at least one, such as 1.")

    for name, other in itertools.permutations(("gamma1", "gamma2")):
        if name in fixed and other not in fixed | space:
            _check_has_complement(name, fixed[name], other)
            fixed[other] = _complement(fixed[name])
    if "gamma1" not in fixed:
        gamma1 = space.setdefault("gamma1", _GAMMA1)
        if "gamma2" not in fixed | space:
            largest = max(gamma1.values) if isinstance(gamma1, Choices) else gamma1.high
            _check_has_complement("gamma1", largest, "gamma2")

    if fixed.get("gamma2") == 0:  # the scores are r̃, whatever the rest may be
        if custom:
            notice(f"With gamma2 = 0, searching {' and '.join(custom)} would change no score.")
        space = {}
        fixed = {"gamma1": 1.0, "iterations": 1, "temperature": temperatures[0]} | fixed
    if "iterations" not in fixed:
        space.setdefault("iterations", _ITERATIONS)
    if "temperature" not in fixed | space:
        if len(temperatures) == 1:
            fixed["temperature"] = temperatures[0]
        else:
            space["temperature"] = Choices(temperatures)

    if all(_lists_zero(name, fixed, space) for name in ("gamma1", "gamma2")):
        raise UserError("gamma1 and gamma2 can both be 0, which ranks nothing. Raise one of them.")
    space = {name: space[name] for name in _TUNABLE if name in space}
    return StasSearch(fixed, space, _grid(space, temperatures))


def _checked(fixed: Mapping[str, Any], space: Mapping[str, Dimension]) -> Params:
    known = [field.name for field in fields(PlusRanking)]
    for name, value in fixed.items():
        if name not in known:
            raise UserError(f"{name} is not part of a ranking. Choose among {', '.join(known)}.")
        if name in space:
            raise UserError(f"{name} is both fixed and searched. Leave out one of the two.")
        check_parameter(name, value)
    real = ("gamma1", "gamma2", "temperature")  # so that 1 and 1.0 have one identity
    return {name: float(value) if name in real else value for name, value in fixed.items()}


def _grid(space: Mapping[str, Dimension], temperatures: Sequence[float]) -> list[Params]:
    grid = []
    for temperature, gamma1, iterations in itertools.product(
        temperatures, _GRID_GAMMA1, _ITERATIONS.values
    ):
        point = {
            "gamma1": gamma1,
            "gamma2": _complement(gamma1),
            "iterations": iterations,
            "temperature": temperature,
        }
        params = {name: point[name] for name in space}
        if params not in grid and all(params[name] in space[name] for name in space):
            grid.append(params)
    return grid


def _parse_value(name: str, word: str) -> Any:
    value: Any = word.strip()
    with contextlib.suppress(ValueError):
        value = int(value) if name == "iterations" else float(value)
    check_parameter(name, value)
    return value


def _complement(gamma: float) -> float:
    return round(1 - gamma, 12)  # 0.92 gives 0.08, as a user would type it


def _check_has_complement(name: str, value: float, other: str) -> None:
    if value > 1:
        raise UserError(
            f"{name} cannot be {value:g} when {other} is 1 − {name}. "
            f"Keep {name} at 1 or less, or give {other} too."
        )


def _lists_zero(name: str, fixed: Params, space: Mapping[str, Dimension]) -> bool:
    dimension = space.get(name)
    return 0 in dimension if isinstance(dimension, Choices) else fixed.get(name) == 0


def pacsum_search() -> Search:
    """The grid of PacSum's code."""
    return _whole_grid(beta=_TENTHS, lambda1=_TENTHS)


def textrank_search() -> Search:
    return _whole_grid(beta=_TENTHS[:-1], damping=(0.5, 0.85, 0.95))


def combination_search() -> Search:
    """The grid of the STAS authors' code. `weight` is STAS's."""
    return _whole_grid(weight=_TENTHS)


def _whole_grid(**values: Sequence[float]) -> Search:
    grid = [dict(zip(values, point, strict=True)) for point in itertools.product(*values.values())]
    return Search({}, {name: Choices(tuple(each)) for name, each in values.items()}, grid)


def coverage_search(start: Params, reach: float) -> Search:
    """Each constant within a factor of `reach` of where it starts."""
    space: dict[str, Dimension] = {
        name: FloatRange(value / reach, value * reach, is_log=True)
        for name, value in start.items()
        if name not in _NEVER_TUNED
    }
    return search_around(start, space)


def dimensions(name: str, constants: Constants) -> dict[str, Dimension]:
    """Of one of the fiction paper's scorers or selectors."""
    space = {key: _dimension(*RANGES[key]) for key in USES[name] if key in RANGES}
    if name == "ensemble" and constants.ensemble_clusters == "kmeans":
        del space["sgd_step"]  # which only the angular clusters read
    return space


def _dimension(low: float, high: float, is_log: bool) -> Dimension:
    if isinstance(low, int) and isinstance(high, int):
        return IntRange(low, high, is_log)
    return FloatRange(low, high, is_log)
