"""A stored, seeded and resumable study, which several workers may share.

A worker records a trial's params before it scores them. Optuna cannot tell a killed worker's trial
from a live one's, so a worker scores every open trial when it joins and before it leaves. That
repeats a little work, but nobody waits, and no trial is lost or changed.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stas_core import RunError, UserError
from stas_core.console import notice, progress
from sweeps.objective import Objective, Outcome
from sweeps.space import Params, Search

if TYPE_CHECKING:
    from sweeps.storage import Claim, Ledger


@dataclass(frozen=True)
class Trial:
    number: int
    params: Params
    value: float
    tied: float


@dataclass(frozen=True)
class StudyResult:
    best: Trial
    trials: list[Trial]


def run_study(
    objective: Objective,
    search: Search,
    *,
    trials: int,
    seed: int,
    storage: str | Path,
    name: str,
    max_tied: float = 0.01,
    identity: Mapping[str, Any] = {},
) -> StudyResult:
    """Score the grid, then TPE's proposals, until the study holds `trials` trials.

    It holds more if the grid is larger, and fewer if the space is smaller. `storage` is a journal
    file or a database URL. `identity` says in JSON values what `objective` measures: a stored study
    of this name with another identity or search is refused.
    """
    if trials < 0:
        raise UserError(
            f"A sweep cannot have {trials} trials. Give 0, for the grid alone, or more."
        )
    if not 0 <= max_tied <= 1:
        raise UserError(f"The share of ties allowed cannot be {max_tied}. Give 0 to 1.")
    from sweeps.proposer import Proposer
    from sweeps.storage import open_ledger  # these two load Optuna, which a cached run does without

    whole_identity = {"search": search.identity(), "objective": dict(identity)}
    with open_ledger(storage, name, whole_identity) as ledger:
        proposer = Proposer(search, trials, seed, max_tied)
        claims = _finish_open_trials(objective, ledger)
        total = max(proposer.total, len(claims))
        with progress(None, "Sweep", initial=len(claims), total=total, leave=False) as bar:
            while (params := proposer.propose(claims)) is not None:
                trial_id = ledger.claim(params, proposer.distributions)
                if ledger.withdraw_if_repeated(trial_id, params):
                    proposer.diverge(trial_id)
                else:
                    ledger.finish(trial_id, _outcome(objective, params))
                claims = ledger.claims()
                bar.update(min(len(claims), total) - bar.n)
        finished = [
            Trial(claim.number, claim.params, claim.outcome.value, claim.outcome.tied)
            for claim in _finish_open_trials(objective, ledger)
            if claim.outcome
        ]
    return StudyResult(_best(finished, max_tied), finished)


def _finish_open_trials(objective: Objective, ledger: "Ledger") -> list["Claim"]:
    for claim in ledger.claims():
        if claim.outcome is None:
            ledger.finish(claim.trial_id, _outcome(objective, claim.params))
    return ledger.claims()


def _outcome(objective: Objective, params: Params) -> Outcome:
    outcome = objective(params)
    if not (math.isfinite(outcome.value) and math.isfinite(outcome.tied)):
        raise RunError(f"The trial {params} scored {outcome.value}, so the sweep cannot go on.")
    return Outcome(float(outcome.value), float(outcome.tied))


def _best(trials: Sequence[Trial], max_tied: float) -> Trial:
    """Ties fall to the earliest sentence, so a flat scorer looks like LEAD-3 and must not win."""
    allowed = max(max_tied, min(trial.tied for trial in trials))
    if allowed > max_tied:
        notice(
            f"Ties decided over {max_tied:.1%} of the selections in every trial. Taking the least "
            f"tied ({allowed:.1%}): part of its score comes from position, not from the method."
        )
    return max((trial for trial in trials if trial.tied <= allowed), key=lambda trial: trial.value)
