"""What is tuned for the fiction paper's scorers and selectors."""

from summarizers._fiction.constants import RANGES, USES, Constants
from sweeps._space import Dimension, FloatRange, IntRange, Params, Search


def dimensions(name: str, constants: Constants) -> dict[str, Dimension]:
    """Of a scorer or a selector."""
    space = {key: _dimension(*RANGES[key]) for key in USES[name] if key in RANGES}
    if name == "ensemble" and constants.ensemble_clusters == "kmeans":
        del space["sgd_step"]  # which only the angular clusters read
    return space


def search_around(defaults: Params, space: dict[str, Dimension]) -> Search:
    """The defaults are tried first, so tuning cannot lose to them on validation."""
    fixed = {key: value for key, value in defaults.items() if key not in space}
    start = {key: defaults[key] for key in space}
    return Search(fixed, space, [start] if all(start[k] in space[k] for k in space) else [])


def _dimension(low: float, high: float, is_log: bool) -> Dimension:
    if isinstance(low, int) and isinstance(high, int):
        return IntRange(low, high, is_log)
    return FloatRange(low, high, is_log)
