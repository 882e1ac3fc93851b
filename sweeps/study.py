"""A stored, seeded and resumable study, which several workers may share.

A worker records a trial's params before it scores them. Optuna cannot tell a killed worker's trial
from a live one's, so a worker scores every open trial when it joins and before it leaves. That
repeats some work, but nobody waits, and no trial is lost or changed.
"""

import math
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stas_core import RunError, UserError
from stas_core.console import notice, progress
from sweeps.objective import Objective, Outcome, TrialFailed
from sweeps.space import Params, Search

if TYPE_CHECKING:
    from sweeps.proposer import Proposer
    from sweeps.storage import Claim, Ledger


@dataclass(frozen=True)
class Trial:
    number: int
    params: Params
    value: float
    tied: float
    pruned: bool = False  # stopped early, with its last early value, or with 0 if it failed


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
    prune: bool = True,
) -> StudyResult:
    """Score the grid, then TPE's proposals, until the study holds `trials` trials.

    It holds more if the grid is larger, and fewer if the space is smaller. `storage` is a journal
    file or a database URL. `identity` says in JSON values what `objective` measures: a stored study
    of this name with another identity or search is refused.

    With `prune`, a trial whose early outcomes fall behind is stopped. Such a trial, like one that
    raises `TrialFailed`, counts towards `trials`, is not tried again, and is never the best.
    """
    if trials < 0:
        raise UserError(
            f"A sweep cannot have {trials} trials. Give 0, for the grid alone, or more."
        )
    if not 0 <= max_tied <= 1:
        raise UserError(f"The share of ties allowed cannot be {max_tied}. Give 0 to 1.")
    from sweeps.proposer import Proposer  # these load Optuna, which a cached run does without
    from sweeps.storage import open_ledger

    whole_identity = {"search": search.identity(), "objective": dict(identity)}
    with open_ledger(storage, name, whole_identity) as ledger:
        if not prune and any(claim.pruned and claim.early for claim in ledger.claims()):
            raise UserError(
                f"The stored study '{name}' has pruned trials, so it cannot go on without "
                "pruning. Give this study another name, or turn pruning on."
            )
        proposer = Proposer(search, trials, seed, max_tied)
        worker = _Worker(objective, search, ledger, proposer if prune else None)
        claims = worker.finish_open_trials()
        total = max(proposer.total, len(claims))
        with progress(None, "Sweep", initial=len(claims), total=total, leave=False) as bar:
            while (params := proposer.propose(claims)) is not None:
                trial_id = ledger.claim(params, proposer.distributions)
                if ledger.withdraw_if_repeated(trial_id, params):
                    proposer.diverge(trial_id)
                else:
                    worker.run(trial_id, params)
                claims = ledger.claims()
                bar.update(min(len(claims), total) - bar.n)
        ended = [
            Trial(c.number, search.decode(c.params), c.outcome.value, c.outcome.tied, c.pruned)
            for c in worker.finish_open_trials()
            if c.outcome
        ]
    finished = [trial for trial in ended if not trial.pruned]
    if not finished:
        raise RunError(
            f"Every trial of the study '{name}' failed, so none is best. Search other values, "
            "or allow more trials."
        )
    return StudyResult(_best(finished, max_tied), ended)


@dataclass(frozen=True)
class _Worker:
    objective: Objective
    search: Search
    ledger: "Ledger"
    pruner: "Proposer | None"

    def finish_open_trials(self) -> list["Claim"]:
        for claim in self.ledger.claims():
            if claim.outcome is None:
                self.run(claim.trial_id, claim.params)
        return self.ledger.claims()

    def run(self, trial_id: int, stored: Params) -> None:
        """Score a trial from its first rung, and store how it ended."""
        params = self.search.decode(stored)
        early: list[Outcome] = []
        try:
            with closing(_outcomes(self.objective, params)) as outcomes:
                while not (outcome := next(outcomes)).is_final:
                    if not self.ledger.report(trial_id, len(early), outcome):
                        return
                    early.append(outcome)
                    if self.pruner and self.pruner.should_prune(self.ledger.claims(), early):
                        break
        except TrialFailed as error:
            notice(f"The trial {params} failed, and the sweep goes on without it. {error}")
            self.ledger.prune(trial_id, [])
            return
        if outcome.is_final:
            self.ledger.finish(trial_id, outcome, early)
        else:
            self.ledger.prune(trial_id, early)


def _outcomes(objective: Objective, params: Params) -> Generator[Outcome, None, None]:
    """Those of either kind of objective, checked. Closing this closes the objective's generator."""
    returned = objective(params)
    outcomes = (each for each in [returned]) if isinstance(returned, Outcome) else returned
    with closing(outcomes):
        for each in outcomes:
            if not (math.isfinite(each.value) and math.isfinite(each.tied)):
                raise RunError(
                    f"The trial {params} scored {each.value}, so the sweep cannot go on."
                )
            yield Outcome(float(each.value), float(each.tied), each.is_final)
    raise RunError(f"The trial {params} ended with no final score, so the sweep cannot go on.")


def _best(trials: Sequence[Trial], max_tied: float) -> Trial:
    """Ties fall to the earliest sentence, so a flat scorer looks like LEAD-3 and must not win."""
    allowed = max(max_tied, min(trial.tied for trial in trials))
    if allowed > max_tied:
        notice(
            f"Ties decided over {max_tied:.1%} of the selections in every trial. Using the trial "
            f"with the fewest ties ({allowed:.1%}). Ties go to the earliest sentence, so part of "
            "its score comes from position, not from the method."
        )
    return max((trial for trial in trials if trial.tied <= allowed), key=lambda trial: trial.value)
