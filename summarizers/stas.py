"""STAS's sentence ranking (Eq. 11–14), as the authors' code computes it, and STAS+'s changes."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from stas_core import Evidence, RunError, UserError
from stas_core.console import progress

_CHOICES = {"direction": ("ji", "ij"), "prior": ("recovery", "uniform"), "layers": ("all", "last")}
_PAPERS_ATTENTION = {"layers": "all", "copy": False}
_CONVERGED_BELOW = 1e-5  # L1 change in one step
_MOST_STEPS = 22
_VIEWS_KEPT = 16  # a sweep over a range of temperatures never repeats one
_REMEDY = "The model's weights or its precision are at fault: try another checkpoint, or fp32."

Sentences = Sequence[Sequence[int] | np.ndarray]  # subword ids, each with its two markers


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
        for field in fields(self):
            check_parameter(field.name, getattr(self, field.name))
        if self.gamma1 == self.gamma2 == 0:
            raise UserError("gamma1 and gamma2 are both 0, which ranks nothing. Raise one of them.")


@dataclass(frozen=True)
class PlusRanking(Ranking):
    """With STAS+'s changes to A, which are not in the paper."""

    layers: Literal["all", "last"] = "all"
    copy: bool = False


def ranking_of(constants: Mapping[str, Any]) -> Ranking:
    """The inverse of `asdict`, for either kind of ranking."""
    return (PlusRanking if constants.keys() & _PAPERS_ATTENTION else Ranking)(**constants)


def departures(constants: Mapping[str, Any]) -> dict[str, Any]:
    """Without those of STAS+'s constants that leave A as the paper has it."""
    return {k: v for k, v in constants.items() if (k, v) not in _PAPERS_ATTENTION.items()}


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
    elif name == "copy":
        valid, wanted = isinstance(value, bool), "true or false"
    else:
        valid, wanted = value in _CHOICES[name], " or ".join(map(repr, _CHOICES[name]))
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


def copy_posterior(attention: np.ndarray, sentences: Sentences) -> np.ndarray:
    """STAS+'s A, once the masked sentence's words are seen. Rows sum to 1, as `attention`'s do.

    Each subword of sentence i comes, at even odds, from anywhere in the document or from a
    sentence j drawn by A_ij. The result is each j's expected share of the subwords copied.
    """
    n = len(attention)
    if len(sentences) != n:
        raise ValueError(f"the attention is over {n} sentences, not {len(sentences)}")
    words = [np.asarray(sentence[1:-1], dtype=np.int64) for sentence in sentences]
    kinds, kind = np.unique(np.concatenate(words), return_inverse=True)
    counts = np.zeros((n, len(kinds)))
    np.add.at(counts, (np.repeat(np.arange(n), list(map(len, words))), kind), 1)
    in_sentence = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)  # p(w | j)
    in_document = counts.sum(axis=0) / max(counts.sum(), 1)  # p(w)
    copied = attention * ((counts / (attention @ in_sentence + in_document)) @ in_sentence.T)
    total = copied.sum(axis=1, keepdims=True)
    # A sentence that shares no subword with the others tells nothing, so its row stays.
    return np.divide(copied, total, out=attention.copy(), where=total > 0)


def ranked_attention(
    evidence: Evidence, ranking: Ranking, sentences: Sentences | None = None
) -> np.ndarray:
    """The A that this ranking propagates over. Only `copy` reads the `sentences`."""
    temperature, layers, copy = _view(ranking)
    logits = np.asarray(evidence.attention_logits)
    attention = attention_matrix(logits[-1:] if layers == "last" else logits, temperature)
    if not copy:
        return attention
    if sentences is None:
        raise ValueError("a ranking with `copy` needs the subwords of the evidence's sentences")
    return copy_posterior(attention, sentences)


def _view(ranking: Ranking) -> tuple[float, str, bool]:
    """All of a ranking that decides A."""
    if isinstance(ranking, PlusRanking):
        return ranking.temperature, ranking.layers, ranking.copy
    return ranking.temperature, "all", False


@dataclass(frozen=True)
class _Group:
    """The documents with n candidates. They need no padding, so none affects another's sums."""

    rows: np.ndarray  # [documents]
    attention: np.ndarray  # [documents, n, n]
    recovery: np.ndarray | None  # r̃, [documents, n]


class StasScorer:
    """Scores many documents under many rankings, reading the evidence once for each A.

    STAS+ also needs `sentences`, which gives the subwords behind the evidence at an index.
    """

    def __init__(
        self, evidence: Sequence[Evidence], sentences: Callable[[int], Sentences] | None = None
    ) -> None:
        self._evidence, self._sentences = evidence, sentences
        self._groups: dict[tuple[float, str, bool], dict[int, _Group]] = {}

    def scores(self, ranking: Ranking) -> np.ndarray:
        """[documents, max n]. A row sums to 1, with NaN where a sentence is not a candidate."""
        groups = self._groups.pop(_view(ranking), None) or self._read(ranking)
        self._groups[_view(ranking)] = groups  # the most recently used comes last
        if len(self._groups) > _VIEWS_KEPT:
            del self._groups[next(iter(self._groups))]
        scores = np.full((len(self._evidence), max(groups, default=0)), np.nan)
        for n, group in groups.items():
            scores[group.rows, :n] = _propagate(group, ranking)
        return scores

    def _read(self, ranking: Ranking) -> dict[int, _Group]:
        by_size = defaultdict(list)
        with progress(range(len(self._evidence)), "Reading attention", leave=False) as rows:
            for row in rows:
                evidence = self._evidence[row]
                if evidence.candidates == 0:
                    continue
                sentences = self._sentences(row) if self._sentences else None
                try:
                    attention = ranked_attention(evidence, ranking, sentences)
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
        raise UserError(
            "The model's outputs include no recovery probabilities for masked sentences. Use the "
            "uniform prior."
        )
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


def passes(attention: str, prior: str) -> list[bool]:
    """Whether each pass needed is masked. The first gives the attention, and the last r̂."""
    masked = attention == "masked"
    return [masked] if masked or prior == "uniform" else [False, True]
