"""What is tuned for the fiction paper's scorers and selectors."""

from summarizers.fiction.constants import RANGES, USES, Constants
from sweeps.space import Dimension, FloatRange, IntRange


def dimensions(name: str, constants: Constants) -> dict[str, Dimension]:
    """Of a scorer or a selector."""
    space = {key: _dimension(*RANGES[key]) for key in USES[name] if key in RANGES}
    if name == "ensemble" and constants.ensemble_clusters == "kmeans":
        del space["sgd_step"]  # which only the angular clusters read
    return space


def _dimension(low: float, high: float, is_log: bool) -> Dimension:
    if isinstance(low, int) and isinstance(high, int):
        return IntRange(low, high, is_log)
    return FloatRange(low, high, is_log)
