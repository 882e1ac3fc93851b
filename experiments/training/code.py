"""A method's code, by the name that a table gives it: FILE.py:NAME, or MODULE:NAME in the registry.

Only a table or a command names code. Results and checkpoints never do.
"""

import site
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments.config.values import remedy_among
from stas_core import RunError, UserError
from stas_core.files import file_digest, fingerprint, user_path

_OURS = (
    *("stas_core", "datamodules", "evaluation", "summarizers", "lightning_modules"),
    *("sweeps", "reports", "experiments"),
)


@dataclass(frozen=True)
class _File:
    module: ModuleType
    digests: dict[Path, str]  # its own, and those of the user's files that it imports

    def is_stale(self) -> bool:
        return any(not path.is_file() or file_digest(path) != d for path, d in self.digests.items())


_files: dict[Path, _File] = {}


class Code:
    """`value` is the function or class. `reference` finds it again from any folder."""

    def __init__(self, reference: str, folder: Path = Path()) -> None:
        source, _, self.name = reference.rpartition(":")
        self._file, self.path = None, None
        if source.endswith(".py"):
            self.path = (folder / user_path(source)).resolve()
            self._file = _loaded(self.path)
            module, source = self._file.module, str(self.path)
        else:
            module = import_module(source)
        self.reference = f"{source}:{self.name}"
        if not callable(getattr(module, self.name, None)):
            own = [
                k
                for k, v in vars(module).items()
                if getattr(v, "__module__", "") == module.__name__
            ]
            remedy = remedy_among(self.name, own) if own else " Define it there."
            raise UserError(f"{source} has no function or class '{self.name}'.{remedy}")
        self.value = getattr(module, self.name)

    def identity(self) -> dict[str, Any]:
        """Wherever the files lie. A built-in module raises its `version` instead."""
        if self._file is None:
            return {"code": self.name, "version": getattr(self.value, "version", 1)}
        return {"code": self.name, "files": fingerprint(list(self._file.digests.values()))}

    def is_stale(self) -> bool:
        return self._file is not None and self._file.is_stale()

    @contextmanager
    def blamed(self, doing: str = "") -> Iterator[None]:
        """An exception from the user's files becomes an error that names the line."""
        with _blamed(list(self._file.digests) if self._file else [], doing):
            yield


@contextmanager
def _blamed(paths: list[Path], doing: str) -> Iterator[None]:
    try:
        yield
    except (UserError, RunError, MemoryError):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [(each.filename, each.lineno) for each in frames if Path(each.filename) in paths]
        if isinstance(error, SyntaxError):
            places.append((str(error.filename), error.lineno))
        if not places:
            raise
        cause = error.msg if isinstance(error, SyntaxError) else " ".join(str(error).split())
        raise UserError(
            f"{places[-1][0]}, line {places[-1][1]}, raised {type(error).__name__}{doing}: "
            f"{cause.removesuffix('.')}. Fix that code."
        ) from error


def _loaded(path: Path) -> _File:
    if not path.is_file():
        raise UserError(f"{path} is not there. Give FILE.py:NAME, with the file beside the table.")
    if path not in _files or _files[path].is_stale():
        _files[path] = _run(path)
    return _files[path]


def _run(path: Path) -> _File:
    """From its source, as Python's own cache can miss an edit that is made within a second."""
    module = ModuleType(f"_own_{fingerprint(str(path))}")
    module.__file__, digest = str(path), file_digest(path)
    sys.modules[module.__name__] = module  # where dataclasses and pickle look for it
    folders, search, writes_bytecode = [path.parent], list(sys.path), sys.dont_write_bytecode
    hidden = _take_modules(folders)
    sys.path.insert(0, str(path.parent))
    sys.dont_write_bytecode = True
    invalidate_caches()
    try:
        with _blamed([path], " as it was loaded"):
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        folders += [Path(each) for each in sys.path if each not in search]  # which it may add
        sys.path[:], sys.dont_write_bytecode = search, writes_bytecode
        imported = _take_modules(folders)  # so that the next load reads them again
        sys.modules.update(hidden)
    files = sorted(Path(str(each.__file__)).resolve() for each in imported.values())
    others = {file: file_digest(file) for file in files}
    return _File(module, {path: digest} | others)


def _take_modules(folders: list[Path]) -> dict[str, ModuleType]:
    """Remove from Python's cache the user's modules whose names are found in these folders."""
    names = {each.name.removesuffix(".py") for folder in folders for each in folder.glob("*")}
    names -= {"__main__", *sys.stdlib_module_names, *_OURS}
    installed, taken = tuple(site.getsitepackages([sys.prefix, sys.base_prefix])), {}
    for name in [name for name in sys.modules if name.partition(".")[0] in names]:
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if isinstance(file, str) and not file.startswith(installed):
            taken[name] = sys.modules.pop(name)
    return taken
