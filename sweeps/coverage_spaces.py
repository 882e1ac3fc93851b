"""What is tuned for expected coverage."""

from sweeps.space import Dimension, FloatRange, Params, Search, search_around

# ROUGE would do away with the penalty, which is there for the reader.
_NEVER_TUNED = ("fault_cost",)


def coverage_search(start: Params, reach: float) -> Search:
    """Each constant within a factor of `reach` of where it starts."""
    space: dict[str, Dimension] = {
        name: FloatRange(value / reach, value * reach, is_log=True)
        for name, value in start.items()
        if name not in _NEVER_TUNED
    }
    return search_around(start, space)
