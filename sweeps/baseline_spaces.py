"""What is tuned for the systems beside STAS. Each is a grid that is searched whole."""

import itertools
from collections.abc import Sequence

from sweeps.space import Choices, Search

_TENTHS = tuple(i / 10 for i in range(11))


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
