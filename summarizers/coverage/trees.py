"""Poisson gradient boosting: fitted by scikit-learn, then kept and run as plain arrays.

A saved model so needs no pickle, and no particular version of scikit-learn.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stas_core.cores import granted_cores

_LEAVES = 32  # one bit each
_ALL = 2**_LEAVES - 1
_LEVELS, _SAMPLED = 128, 100_000  # of a feature, and the rows that they are taken from
_ROWS_AT_ONCE = 256  # so that their leaves stay in the processor's cache


@dataclass(frozen=True)
class Trees:
    """Each split rules out the leaves on its left for a row that is above its threshold.

    The row's leaf is then the first that is left, as in Lucchese et al.'s QuickScorer.
    """

    tree: np.ndarray  # [splits]
    feature: np.ndarray  # [splits]
    threshold: np.ndarray  # [splits]
    kept: np.ndarray  # [splits], a bit for each leaf that it does not rule out
    leaves: np.ndarray  # [trees, 32], whose sum over the trees is the log rate

    @classmethod
    def fit(
        cls, x: np.ndarray, y: np.ndarray, weights: np.ndarray, *, trees: int, rate: float
    ) -> "Trees":
        from sklearn.ensemble import HistGradientBoostingRegressor
        from threadpoolctl import threadpool_limits

        model = HistGradientBoostingRegressor(
            loss="poisson",
            learning_rate=rate,
            max_iter=trees,
            max_leaf_nodes=_LEAVES,
            min_samples_leaf=min(200, 5 + len(y) // 500),
            l2_regularization=10.0,
            max_features=0.5,
            early_stopping=True,
            validation_fraction=max(0.03, min(0.2, 20_000 / len(y))),
            n_iter_no_change=30,
            random_state=0,
        )
        with threadpool_limits(granted_cores(), "openmp"):
            return cls.of(model.fit(_rounded(x), y, weights), x[:1])

    @classmethod
    def of(cls, model: object, row: np.ndarray) -> "Trees":
        """From scikit-learn's model, and any one row of features."""
        fitted = [each.nodes for [each] in model._predictors]  # type: ignore[attr-defined]
        splits, leaves = [], np.zeros((len(fitted), _LEAVES))

        def walk(tree: int, index: int, first: int) -> int:
            """Numbers a node's leaves from `first`, and returns the next number."""
            node = fitted[tree][index]
            if node["is_leaf"]:
                leaves[tree, first] = node["value"]
                return first + 1
            middle = walk(tree, node["left"], first)
            kept = _ALL ^ (2**middle - 2**first)
            splits.append((tree, node["feature_idx"], node["num_threshold"], kept))
            return walk(tree, node["right"], middle)

        for tree in range(len(fitted)):
            walk(tree, 0, 0)
        tree_of, feature, threshold, kept = np.array(splits, float).reshape(-1, 4).T
        columns = tree_of.astype(int), feature.astype(int), threshold.copy(), kept.astype(np.uint32)
        leaves[0] += np.log(model.predict(row) / cls(*columns, leaves).predict(row))  # type: ignore[attr-defined]
        return cls(*columns, leaves)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """[rows, features] to [rows]"""
        steps = [(np.searchsorted(edges, x[:, i]), kept) for i, edges, kept in self._tables]
        offsets, sums = _LEAVES * np.arange(len(self.leaves), dtype=np.int32), np.empty(len(x))
        for first in range(0, len(x), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            left = np.full((len(sums[rows]), len(offsets)), _ALL, np.uint32)
            for passed, kept in steps:
                left &= kept[passed[rows]]
            leaf = np.bitwise_count(~left & (left - 1))  # the lowest bit that is set
            sums[rows] = self.leaves.take(offsets + leaf, mode="clip").sum(1)
        return np.exp(sums)

    @cached_property
    def _tables(self) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """For each feature, its thresholds, and each tree's leaves after passing k of them."""
        tables = []
        for feature in np.unique(self.feature).tolist():
            own = self.feature == feature
            edges, place = np.unique(self.threshold[own], return_inverse=True)
            kept = np.full((len(edges) + 1, len(self.leaves)), _ALL, np.uint32)
            np.bitwise_and.at(kept, (place + 1, self.tree[own]), self.kept[own])
            tables.append((feature, edges, np.bitwise_and.accumulate(kept)))
        return tables


def _rounded(x: np.ndarray) -> np.ndarray:
    """Each value to its feature's nearest quantile, as scikit-learn bins weighted rows slowly."""
    rounded = np.empty(x.shape, order="F")
    for i, values in enumerate(x.T):
        sample = values[:: 1 + len(values) // _SAMPLED].astype(float)
        levels = np.unique(np.quantile(sample, np.linspace(0, 1, _LEVELS), method="nearest"))
        rounded[:, i] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, values)]
    return rounded
