"""STAS + PacSum, as the authors' code mixes them."""

import numpy as np


def combined(stas: np.ndarray, pacsum: np.ndarray, weight: float) -> np.ndarray:
    """Both are [documents, some width], padded with NaN. The candidates are STAS's."""
    cut = np.zeros_like(stas)  # a candidate that PacSum did not score gets nothing from it
    width = min(stas.shape[1], pacsum.shape[1])
    cut[:, :width] = np.nan_to_num(pacsum[:, :width])
    cut[np.isnan(stas)] = np.nan
    return weight * _shares(stas) + (1 - weight) * _shares(cut)


def _shares(scores: np.ndarray) -> np.ndarray:
    clipped = np.maximum(scores, 0)
    totals = np.nansum(clipped, axis=1, keepdims=True)
    return clipped / np.where(totals > 0, totals, 1)
