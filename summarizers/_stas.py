"""STAS's sentence ranking (Eq. 11–14), as the authors' code computes it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from stas_core import Evidence, RunError, UserError
from stas_core._console import progress

_CONVERGED_BELOW = 1e-5  # L1 change in one step
_MOST_STEPS = 22
_TEMPERATURES_KEPT = 16  # a sweep over a range of temperatures never repeats one
_REMEDY = "The model's weights or its precision are at fault: try another checkpoint, or fp32."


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
        for name in ("gamma1", "gamma2", "iterations", "temperature", "direction", "prior"):
            check_parameter(name, getattr(self, name))
        if self.gamma1 == self.gamma2 == 0:
            raise UserError("gamma1 and gamma2 are both 0, which ranks nothing. Raise one of them.")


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
    else:
        choices = {"direction": ("ji", "ij"), "prior": ("recovery", "uniform")}[name]
        valid, wanted = value in choices, " or ".join(map(repr, choices))
    if not valid:
        raise UserError(f"{name} cannot be {value!r}. Give {wanted}.")


def attention_matrix(logits: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """A: each head's softmax, averaged, with the diagonal zeroed and each row renormalised."""
    n = logits.shape[-1]
    if not np.isfinite(logits).all():
        raise RunError(f"The attention logits are not all finite. {_REMEDY}")
    if n < 2:
        return np.zeros((n, n))
    z = np.divide(logits.reshape(-1, n, n), temperature, dtype=np.float64)  # [heads, n, n]
    diagonal = np.arange(n)
    own = z[:, diagonal, diagonal]  # [heads, n]
    z[:, diagonal, diagonal] = -np.inf
    peak = z.max(axis=-1)
    z -= peak[..., None]
    others = np.exp(z, out=z)
    # Each softmax's denominator stays in logs: the diagonal may leave the rest less than 1e-308.
    log_total = np.logaddexp(np.log(others.sum(axis=-1)), own - peak)  # [heads, n]
    matrix = np.einsum("hi,hij->ij", np.exp(log_total.min(axis=0) - log_total), others)
    return matrix / matrix.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class _Group:
    """The documents with n candidates. They need no padding, so none affects another's sums."""

    rows: np.ndarray  # [documents]
    attention: np.ndarray  # [documents, n, n]
    recovery: np.ndarray | None  # r̃, [documents, n]


class StasScorer:
    """Scores many documents under many rankings, reading the evidence once a temperature."""

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self._evidence = evidence
        self._groups: dict[float, dict[int, _Group]] = {}

    def scores(self, ranking: Ranking) -> np.ndarray:
        """[documents, max n]. A row sums to 1, with NaN where a sentence is not a candidate."""
        groups = self._groups.pop(ranking.temperature, None) or self._read(ranking.temperature)
        self._groups[ranking.temperature] = groups  # the most recently used comes last
        if len(self._groups) > _TEMPERATURES_KEPT:
            del self._groups[next(iter(self._groups))]
        scores = np.full((len(self._evidence), max(groups, default=0)), np.nan)
        for n, group in groups.items():
            scores[group.rows, :n] = _propagate(group, ranking)
        return scores

    def _read(self, temperature: float) -> dict[int, _Group]:
        by_size = defaultdict(list)
        with progress(range(len(self._evidence)), "Reading attention", leave=False) as rows:
            for row in rows:
                evidence = self._evidence[row]
                if evidence.candidates == 0:
                    continue
                try:
                    attention = attention_matrix(np.asarray(evidence.attention_logits), temperature)
                    by_size[evidence.candidates].append((row, attention, _r_tilde(evidence)))
                except RunError as error:
                    raise RunError(f"Cannot rank document {row + 1}. {error}") from None
        groups = {}
        for n in sorted(by_size):
            members, matrices, priors = zip(*by_size.pop(n), strict=True)
            recovery = None if any(prior is None for prior in priors) else np.stack(priors)
            groups[n] = _Group(np.array(members), np.stack(matrices), recovery)
        return groups


def _r_tilde(evidence: Evidence) -> np.ndarray | None:
    if evidence.recovery is None:
        return None
    r_hat = np.asarray(evidence.recovery, dtype=np.float64)
    total = r_hat.sum()
    if not (0 < total < np.inf and r_hat.min() >= 0):
        raise RunError(f"The recovery probabilities are not finite, or are all 0. {_REMEDY}")
    return r_hat / total  # Eq. 12


def _propagate(group: _Group, ranking: Ranking) -> np.ndarray:
    documents, n, _ = group.attention.shape
    if ranking.prior == "uniform":
        r = np.full((documents, n), 1 / n)
    elif group.recovery is None:
        raise UserError("This evidence has no recovery probabilities. Use the uniform prior.")
    else:
        r = group.recovery
    if n == 1 or ranking.gamma2 == 0:
        return r
    attention = group.attention if ranking.direction == "ji" else group.attention.swapaxes(1, 2)
    largest = max(ranking.gamma1, ranking.gamma2)  # only the ratio matters
    kept, passed = ranking.gamma1 / largest / n, ranking.gamma2 / largest

    def step(r: np.ndarray) -> np.ndarray:
        # Eq. 13–14. Unlike the paper, the authors' code divides γ1 by n and normalises.
        u = kept * r + passed * (r[:, None, :] @ attention)[:, 0]
        total = u.sum(axis=1, keepdims=True)
        if not total.all():
            raise RunError("No sentence attends to one with a score above 0. Raise gamma1 above 0.")
        return u / total

    if ranking.iterations != "converged":
        for _ in range(ranking.iterations):
            r = step(r)
        return r
    moving = np.ones((documents, 1), dtype=bool)
    for _ in range(_MOST_STEPS):
        previous, r = r, np.where(moving, step(r), r)
        moving = np.abs(r - previous).sum(axis=1, keepdims=True) >= _CONVERGED_BELOW
        if not moving.any():
            break
    return r
