"""One study's trials in a journal file or a database, made safe to share and to kill."""

import os
import random
import time
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.distributions import BaseDistribution
from optuna.exceptions import ExperimentalWarning, StorageInternalError, UpdateFinishedTrialError
from optuna.storages import BaseStorage, JournalStorage, RDBStorage, get_storage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState, create_trial

from stas_core import RunError, UserError
from stas_core.files import fingerprint, user_path
from sweeps.objective import Outcome
from sweeps.space import Params

FORMAT = 1
_JOURNAL_START = b'{"op_code"'
_ATTEMPTS_TO_CREATE_TABLES = 20
_EXAMPLES = "sqlite:///study.db or postgresql://user@host/database"


@dataclass(frozen=True)
class Claim:
    """A trial that some worker began. It is open until it has an outcome."""

    number: int
    trial_id: int
    params: Params
    outcome: Outcome | None  # if it was pruned, the last early one, or 0 if it failed
    early: tuple[Outcome, ...]  # one for each rung before the end
    pruned: bool


class Ledger:
    """The trials of one study, which several workers may read and write at once."""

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
        states = (TrialState.RUNNING, TrialState.COMPLETE, TrialState.PRUNED)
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

    def report(self, trial_id: int, rung: int, outcome: Outcome) -> bool:
        """Record an intermediate value. False if another worker has ended the trial already."""
        try:
            self._storage.set_trial_intermediate_value(trial_id, rung, outcome.value)
        except UpdateFinishedTrialError:
            return False
        return True

    def finish(self, trial_id: int, outcome: Outcome, early: Sequence[Outcome] = ()) -> None:
        with suppress(UpdateFinishedTrialError):  # another worker was quicker
            if early:
                self._store_early(trial_id, early)
            self._storage.set_trial_user_attr(trial_id, "tied", outcome.tied)
            self._storage.set_trial_state_values(trial_id, TrialState.COMPLETE, [outcome.value])

    def prune(self, trial_id: int, early: Sequence[Outcome]) -> None:
        """End a trial at the last of its `early` outcomes. A trial that failed has none."""
        with suppress(UpdateFinishedTrialError):
            self._store_early(trial_id, early)
            self._storage.set_trial_state_values(trial_id, TrialState.PRUNED, [_last(early).value])

    def _store_early(self, trial_id: int, early: Sequence[Outcome]) -> None:
        # The intermediate values lack the ties, and a killed worker may have left later ones.
        self._storage.set_trial_user_attr(trial_id, "early", [[o.value, o.tied] for o in early])

    def _as_claim(self, trial: FrozenTrial) -> Claim:
        # Two unlike workers that create the study at once both pass the check on the study.
        if trial.user_attrs.get("identity") != self._fingerprint:
            raise self._refusal("search space or objective")
        rungs = trial.user_attrs.get("early", [])
        early = tuple(Outcome(value, tied, is_final=False) for value, tied in rungs)
        pruned = trial.state == TrialState.PRUNED
        outcome = _last(early) if pruned else None
        if trial.state == TrialState.COMPLETE:
            outcome = Outcome(trial.values[0], trial.user_attrs["tied"])
        params = dict(sorted(trial.params.items()))
        return Claim(trial.number, trial._trial_id, params, outcome, early, pruned)

    def _refusal(self, difference: str) -> UserError:
        return UserError(
            f"The stored study '{self._name}' has another {difference}, so its trials cannot be "
            "compared with these. Give this study another name, or use the same settings."
        )


def _last(early: Sequence[Outcome]) -> Outcome:
    return early[-1] if early else Outcome(0.0, 0.0, is_final=False)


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


def open_storage(place: str | Path) -> AbstractContextManager[BaseStorage]:
    if isinstance(place, str) and "://" in place:
        return _database(place)
    return _journal(user_path(place))


class _Journal(JournalFileBackend):
    """Optuna's own lock file outlives a killed worker. The system releases this lock at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._guard = FileLock(f"{path.resolve()}.flock", poll_interval=0.002)
        super().__init__(str(path), self._guard)  # type: ignore[arg-type]

    def read_logs(self, log_number_from: int) -> Generator[dict[str, Any], None, None]:
        with self._guard:
            try:
                logs = list(super().read_logs(log_number_from))
            except ValueError:
                raise UserError(
                    f"The journal {self._path} is damaged. Delete it to start the study afresh."
                ) from None
        yield from logs

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        with self._guard:
            self._drop_torn_line()
            super().append_logs(logs)

    def _drop_torn_line(self) -> None:
        """A killed writer may leave half a line, which would spoil the next one."""
        with self._path.open("rb+") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            if file.read() not in (b"", b"\n"):
                file.seek(0)
                file.truncate(file.read().rfind(b"\n") + 1)


@contextmanager
def _journal(path: Path) -> Iterator[BaseStorage]:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not (path.is_file() and _is_journal(path)):
        raise UserError(
            f"{path} is not an Optuna journal. Name a new file, or a URL such as {_EXAMPLES}."
        )
    yield JournalStorage(_Journal(path))


def _is_journal(path: Path) -> bool:
    with path.open("rb") as file:
        return _JOURNAL_START.startswith(file.read(len(_JOURNAL_START)))


@contextmanager
def _database(url: str) -> Iterator[BaseStorage]:
    from sqlalchemy.exc import SQLAlchemyError

    shown = _check_connection(url)
    storage = _with_tables(url, shown)
    try:
        yield get_storage(storage)  # which caches finished trials
    except (StorageInternalError, SQLAlchemyError) as error:
        raise RunError(
            f"The database {shown} failed: {_cause(error)}. "
            "Its finished trials are kept: run the same command to go on."
        ) from None
    finally:
        storage.engine.dispose()


def _check_connection(text: str) -> str:
    """Return the URL without its password."""
    import sqlalchemy
    from sqlalchemy.exc import ArgumentError, SQLAlchemyError

    try:
        url = sqlalchemy.make_url(text)
        shown = url.set(query={}).render_as_string(hide_password=True)
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except (ArgumentError, ValueError):
        raise UserError(
            f"The study's storage is not a valid database URL. Give one such as {_EXAMPLES}, "
            "or the path of a journal file."
        ) from None
    except ImportError as error:
        driver = error.name or "a driver"
        raise UserError(
            f"{shown} needs {driver}, which is not installed. Install it, or use a journal file."
        ) from None
    try:
        sqlalchemy.inspect(engine).get_table_names()
    except SQLAlchemyError as error:
        raise UserError(f"cannot open {shown}: {_cause(error)}. Check the URL.") from None
    return shown


def _with_tables(url: str, shown: str) -> RDBStorage:
    """Workers that start together race to create Optuna's tables. The losers try again."""
    from alembic.util import CommandError
    from sqlalchemy.exc import SQLAlchemyError

    options = {"connect_args": {"timeout": 60}} if url.startswith("sqlite") else {}
    for _ in range(_ATTEMPTS_TO_CREATE_TABLES):
        try:
            return RDBStorage(url, engine_kwargs=options)
        except (SQLAlchemyError, StorageInternalError, CommandError, RuntimeError) as error:
            cause = _cause(error)
        time.sleep(random.SystemRandom().uniform(0.02, 0.2))
    raise UserError(
        f"cannot keep a study in {shown}: {cause}. Fix the database or give another URL."
    )


def _cause(error: BaseException) -> str:
    """The first line of what the driver said."""
    while error.__cause__:
        error = error.__cause__
    return str(error).strip().partition("\n")[0].rstrip(".")
