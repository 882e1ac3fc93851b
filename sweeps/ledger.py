"""One study's trials, as Optuna stores them."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.exceptions import ExperimentalWarning, UpdateFinishedTrialError
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState, create_trial

from stas_core import UserError
from stas_core.files import fingerprint
from sweeps.objective import Outcome
from sweeps.space import Params
from sweeps.storage import open_storage

FORMAT = 1


@dataclass(frozen=True)
class Claim:
    """A trial that some worker began. It is open until it has an outcome."""

    number: int
    trial_id: int
    params: Params
    outcome: Outcome | None


class Ledger:
    def __init__(self, storage: BaseStorage, name: str, identity: Mapping[str, Any]) -> None:
        self._storage = storage
        self._name = name
        self._fingerprint = fingerprint(identity)
        study = optuna.create_study(
            storage=storage, study_name=name, direction="maximize", load_if_exists=True
        )
        self._study_id = storage.get_study_id_from_name(name)
        if (version := study.user_attrs.get("format", 1)) > FORMAT:  # the first studies have none
            raise UserError(
                f"The stored study '{name}' has format {version}, and this release reads up to "
                f"{FORMAT}. Upgrade stas-suite, or give this study another name."
            )
        stored = study.user_attrs.get("identity")
        if stored is None:
            self.claims()  # refuses a study that another program made
            study.set_user_attr("format", FORMAT)
            study.set_user_attr("identity", identity)
        elif fingerprint(stored) != self._fingerprint:
            is_same_search = fingerprint(stored.get("search")) == fingerprint(identity["search"])
            raise self._refusal("objective" if is_same_search else "search space")

    def claims(self) -> list[Claim]:
        """Every worker's trials, in order, except those withdrawn."""
        states = (TrialState.RUNNING, TrialState.COMPLETE)
        trials = self._storage.get_all_trials(self._study_id, deepcopy=False, states=states)
        return [self._as_claim(trial) for trial in trials]

    def claim(self, params: Params, distributions: dict[str, BaseDistribution]) -> int:
        """Open a trial. One write holds all its params, so a kill never leaves some of them."""
        trial = create_trial(
            state=TrialState.RUNNING,
            params=params,
            distributions=distributions,
            user_attrs={"identity": self._fingerprint},
        )
        return self._storage.create_new_trial(self._study_id, trial)

    def withdraw_if_repeated(self, trial_id: int, params: Params) -> bool:
        """Of workers that claimed the same params at once, all but the first give way."""
        if next(c.trial_id for c in self.claims() if c.params == params) == trial_id:
            return False
        with suppress(UpdateFinishedTrialError):
            self._storage.set_trial_state_values(trial_id, TrialState.FAIL)
        return True

    def finish(self, trial_id: int, outcome: Outcome) -> None:
        with suppress(UpdateFinishedTrialError):  # another worker was quicker
            self._storage.set_trial_user_attr(trial_id, "tied", outcome.tied)
            self._storage.set_trial_state_values(trial_id, TrialState.COMPLETE, [outcome.value])

    def _as_claim(self, trial: FrozenTrial) -> Claim:
        # Two unlike workers that create the study at once both pass the check on the study.
        if trial.user_attrs.get("identity") != self._fingerprint:
            raise self._refusal("search space or objective")
        outcome = None
        if trial.state == TrialState.COMPLETE:
            outcome = Outcome(trial.values[0], trial.user_attrs["tied"])
        return Claim(trial.number, trial._trial_id, dict(sorted(trial.params.items())), outcome)

    def _refusal(self, difference: str) -> UserError:
        return UserError(
            f"The stored study '{self._name}' has another {difference}, so its trials cannot be "
            "compared with these. Give this study another name, or use the same settings."
        )


@contextmanager
def open_ledger(storage: str | Path, name: str, identity: Mapping[str, Any]) -> Iterator[Ledger]:
    """The study `name`, created if need be. Optuna stays quiet inside the block."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(), open_storage(storage) as opened:
            warnings.simplefilter("ignore", ExperimentalWarning)
            yield Ledger(opened, name, identity)
    finally:
        optuna.logging.set_verbosity(verbosity)
