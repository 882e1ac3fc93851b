"""Optuna's storages, made safe to share and to kill: a journal file, or a database."""

import os
import random
import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from optuna.exceptions import StorageInternalError
from optuna.storages import BaseStorage, JournalStorage, RDBStorage, get_storage
from optuna.storages.journal import JournalFileBackend

from stas_core import RunError, UserError
from stas_core.files import user_path

_JOURNAL_START = b'{"op_code"'
_ATTEMPTS_TO_CREATE_TABLES = 20
_EXAMPLES = "sqlite:///study.db or postgresql://user@host/database"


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
    raise UserError(f"cannot keep a study in {shown}: {cause}. Mend it or give another URL.")


def _cause(error: BaseException) -> str:
    """The first line of what the driver said."""
    while error.__cause__:
        error = error.__cause__
    return str(error).strip().partition("\n")[0].rstrip(".")
