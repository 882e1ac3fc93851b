"""The error rate and power of the verdicts' procedure, beside those of its alternatives.

`python -m tests.evaluation.simulation` prints their error rates, power and widths. It draws each
seed's mean and each claim's document error from their distributions, so it needs no single
documents.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import stdtr, stdtrit

ERROR_RATE, DOCUMENTS = 0.05, 11_490
TABLES = (3, 3, 1, 2, 2, 2, 2)  # the paper's claims on CNN/DailyMail, in each table
CLAIMS = sum(TABLES)
DOCUMENT_SD = NOISE_SD = 5.0  # of a document's difference: what all seeds share, and each one's own
EFFECT = 0.3
_FIRSTS = np.isin(np.arange(CLAIMS), np.cumsum([0, *TABLES[:-1]]))  # one claim in each table


@dataclass(frozen=True)
class Case:
    """How the means of a claim's two rows vary from seed to seed."""

    sd: float
    correlation: float = 0.0
    unsteady_sd: float | None = None  # of one row in every third claim
    failure: float = 0.0  # what that row loses in one training out of ten


CASES = {
    "SD 0.1": Case(0.1),
    "SD 0.3": Case(0.3),
    "SD 0.3, correlation 0.8": Case(0.3, correlation=0.8),
    "SD 0.1, some rows 0.6": Case(0.1, unsteady_sd=0.6),
    "SD 0.1, some rows fail": Case(0.1, failure=1.0),
}


class Draws:
    """Families of claims whose true differences are 0. Each array is [families, claims]."""

    def __init__(self, case: Case, seeds: int, families: int) -> None:
        generator, shape = np.random.default_rng(seeds), (families, CLAIMS, seeds)
        shared, own = generator.normal(size=shape), generator.normal(size=(2, *shape))
        rows = np.sqrt(case.correlation) * shared + np.sqrt(1 - case.correlation) * own
        rows *= case.sd
        rows[0, :, ::3] *= (case.unsteady_sd or case.sd) / case.sd
        rows[0, :, ::3] -= case.failure * ((generator.random(shape)[:, ::3] < 0.1) - 0.1)
        rows += generator.normal(0, NOISE_SD / np.sqrt(2 * DOCUMENTS), rows.shape)
        gaps = rows[0] - rows[1]
        self.seeds = seeds
        self.value = gaps.mean(-1) + generator.normal(0, DOCUMENT_SD / DOCUMENTS**0.5, shape[:2])
        spread = generator.chisquare(DOCUMENTS - 1, shape[:2]) / (DOCUMENTS - 1)
        self.document_error = np.sqrt(spread * (DOCUMENT_SD**2 + NOISE_SD**2 / seeds) / DOCUMENTS)
        self.seed_error = gaps.std(-1, ddof=1) / np.sqrt(seeds)
        self.row_errors = rows.std(-1, ddof=1) / np.sqrt(seeds)

    def reach(self, level: float, *seed_errors: tuple[np.ndarray, int]) -> np.ndarray:
        """Banerjee's. Each error comes with its degrees of freedom."""
        errors = seed_errors or [(self.seed_error, self.seeds - 1)]
        sources = [(self.document_error, DOCUMENTS - 1), *errors]
        return np.sqrt(sum((stdtrit(df, level / 2) * error) ** 2 for error, df in sources))


# For each claim: whether it is significant at its family's level, which is [families, 1].
Test = Callable[[np.ndarray], np.ndarray]


def _banerjee(draws: Draws, value: np.ndarray, *seed_errors: tuple[np.ndarray, int]) -> Test:
    at = cache(lambda level: abs(value) > draws.reach(level, *seed_errors))
    return lambda levels: np.any([at(each) & (levels == each) for each in np.unique(levels)], 0)


def _welch(draws: Draws, value: np.ndarray) -> Test:
    documents, seeds = draws.document_error**2, draws.seed_error**2
    df = (documents + seeds) ** 2 / (documents**2 / (DOCUMENTS - 1) + seeds**2 / (draws.seeds - 1))
    p = 2 * stdtr(df, -abs(value) / np.sqrt(documents + seeds))
    return lambda levels: p < levels


def _pooled(draws: Draws, value: np.ndarray) -> Test:
    """Over the claims of each table."""
    parts = np.split(draws.seed_error**2, np.cumsum(TABLES)[:-1], axis=1)
    error = np.repeat(np.sqrt([part.mean(1) for part in parts]).T, TABLES, axis=1)
    return _banerjee(draws, value, (error, np.repeat(TABLES, TABLES) * (draws.seeds - 1)))


def _unpaired(draws: Draws, value: np.ndarray) -> Test:
    return _banerjee(draws, value, *((error, draws.seeds - 1) for error in draws.row_errors))


def _holm(test: Test, tables: tuple[int, ...] = TABLES) -> np.ndarray:
    decided = []
    for end, claims in zip(np.cumsum(tables), tables, strict=True):
        left = np.full((1, 1), claims)
        for _ in range(claims):
            own = test(ERROR_RATE * claims / CLAIMS / left)[:, end - claims : end]
            left = np.maximum(claims - own.sum(1, keepdims=True), 1)
        decided.append(own)
    return np.concatenate(decided, axis=1)


PROCEDURES: dict[str, Callable[[Draws, np.ndarray], np.ndarray]] = {
    "Ours": lambda *given: _holm(_banerjee(*given)),
    "Bonferroni": lambda *given: _holm(_banerjee(*given), (1,) * CLAIMS),
    "One Holm": lambda *given: _holm(_banerjee(*given), (CLAIMS,)),
    "Welch": lambda *given: _holm(_welch(*given)),
    "Pooled": lambda *given: _holm(_pooled(*given)),
    "Unpaired": lambda *given: _holm(_unpaired(*given)),
    "No seeds": lambda draws, value: _holm(_banerjee(draws, value, (0 * value, 1))),
}


def error_rate(procedure: str, draws: Draws) -> float:
    """The share of families with a verdict on a difference that is truly 0, in the worse case.

    Either all are 0, or all but one in each table are so large that Holm's step-down is at its end.
    """
    rates = []
    for is_zero in (np.ones(CLAIMS, bool), _FIRSTS):
        decided = PROCEDURES[procedure](draws, draws.value + 100 * ~is_zero)
        rates.append(decided[:, is_zero].any(1).mean())
    return max(rates)


def power(procedure: str, draws: Draws) -> float:
    """The share of claims that are supported, if each true difference is `EFFECT`."""
    value = draws.value + EFFECT
    return (PROCEDURES[procedure](draws, value) & (value > 0)).mean()


def half_widths(draws: Draws, level: float = ERROR_RATE) -> tuple[float, float]:
    """A typical family's median and widest."""
    reach = draws.reach(level)
    return np.median(np.median(reach, axis=1)), np.median(reach.max(1))


def _main(families: int = 20_000) -> None:
    runs = {(n, name): Draws(case, n, families) for n in (3, 8) for name, case in CASES.items()}

    def table(header: list[str], cells: Callable[[Draws], list[str]]) -> None:
        print(f"| Seeds | Case | {' | '.join(header)} |\n{'|---' * (len(header) + 2)}|")
        for (seeds, name), draws in runs.items():
            print(f"| {seeds} | {name} | {' | '.join(cells(draws))} |")
        print()

    table([*PROCEDURES], lambda draws: [f"{error_rate(p, draws):.1%}" for p in PROCEDURES])
    table([*PROCEDURES], lambda draws: [f"{power(p, draws):.0%}" for p in PROCEDURES])
    levels = ERROR_RATE, ERROR_RATE / CLAIMS
    table(
        ["Median", "Widest", "Median, Bonferroni", "Widest, Bonferroni"],
        lambda draws: [f"±{each:.2f}" for level in levels for each in half_widths(draws, level)],
    )


if __name__ == "__main__":
    _main()
