"""What is tuned for expected coverage."""

from sweeps._fiction_spaces import search_around
from sweeps._space import Dimension, FloatRange, Params, Search

_REACH = 1.6  # each constant is searched within this factor of where it starts
# ROUGE would do away with the penalty, which is there for the reader.
_NEVER_TUNED = ("fault_cost",)


def coverage_search(start: Params) -> Search:
    space: dict[str, Dimension] = {
        name: FloatRange(value / _REACH, value * _REACH, is_log=True)
        for name, value in start.items()
        if name not in _NEVER_TUNED
    }
    return search_around(start, space)
