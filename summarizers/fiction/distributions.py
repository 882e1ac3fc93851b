"""The ensemble's distributions (§4.7.2): maximum-likelihood parameters and finite log densities."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from summarizers.fiction.constants import Constants


class Distribution(NamedTuple):
    fit: Callable[[np.ndarray, Constants], list[float]]
    log_density: Callable[[np.ndarray, list[float], Constants], np.ndarray]


def _fit_mean(x: np.ndarray, constants: Constants) -> list[float]:
    return [max(float(x.mean()), constants.spread_floor)]


def _exponential(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    (mean,) = parameters
    return -np.log(mean) - x / mean


def _poisson(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    (mean,) = parameters
    return x * np.log(mean) - mean - gammaln(x + 1)


def _fit_gaussian(x: np.ndarray, constants: Constants) -> list[float]:
    return [float(x.mean()), max(float(x.std()), constants.spread_floor)]


def _gaussian(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    mean, deviation = parameters
    return -(((x - mean) / deviation) ** 2) / 2 - np.log(deviation * np.sqrt(2 * np.pi))


def _fit_lognormal(x: np.ndarray, constants: Constants) -> list[float]:
    logs = np.log(np.maximum(x[x > 0], constants.lognormal_floor))
    return _fit_gaussian(logs, constants) if len(logs) else [0.0, 1.0]


def _lognormal(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    """0 has no density, so it is no evidence. The counts already say that there is no noun."""
    logs = np.log(np.maximum(x, constants.lognormal_floor))
    return np.where(x > 0, _gaussian(logs, parameters, constants) - logs, 0)


def _fit_uniform(x: np.ndarray, constants: Constants) -> list[float]:
    return [float(x.min()), max(float(x.max()), float(x.min()) + constants.spread_floor)]


def _uniform(x: np.ndarray, parameters: list[float], constants: Constants) -> np.ndarray:
    low, high = parameters
    return np.log(np.where((low <= x) & (x <= high), 1 / (high - low), constants.outside_density))


EXPONENTIAL = Distribution(_fit_mean, _exponential)
POISSON = Distribution(_fit_mean, _poisson)
GAUSSIAN = Distribution(_fit_gaussian, _gaussian)
LOGNORMAL = Distribution(_fit_lognormal, _lognormal)
UNIFORM = Distribution(_fit_uniform, _uniform)
