"""Finding what earlier runs left in the cache, without the corpora that they read."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from datamodules.corpora.corpus import SPLITS
from datamodules.corpora.layouts import bundled_sample
from datamodules.fiction.layouts import bundled_stories
from experiments.config.request import Request
from experiments.config.values import as_typed
from stas_core import UserError
from stas_core.files import read_json
from stas_core.store import Entry

Recipe = dict[str, Any]
_PLACES = ("profile", "output", "cache")


class Tuned(NamedTuple):
    constants: dict[str, Any]
    origin: str

    def __str__(self) -> str:
        values = (
            f"{k}={round(v, 4) if isinstance(v, float) else v}" for k, v in self.constants.items()
        )
        return f"{' '.join(values)} ({self.origin})"


class Cached:
    def __init__(self, request: Request[Any]) -> None:
        self._request, self.root = request, request.settings.cache_folder

    def newest_first(self, kind: str, is_wanted: Callable[[Recipe], bool]) -> Iterator[Entry]:
        """The finished entries whose files are intact."""
        return (entry for entry in self._entries(kind, is_wanted) if entry.is_ready())

    def recipes(self, kind: str, is_wanted: Callable[[Recipe], bool]) -> list[Recipe]:
        """Without checking the entries' files, which may be large."""
        return [entry.recipe for entry in self._entries(kind, is_wanted)]

    def _entries(self, kind: str, is_wanted: Callable[[Recipe], bool]) -> list[Entry]:
        dated = []
        for path in (self.root / kind).glob("*/manifest.json"):
            # Damaged, or the recipe of another sort of result.
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                entry = Entry(self.root, kind, read_json(path)["recipe"])
                if entry.path == path.parent and is_wanted(entry.recipe):
                    dated.append((path.stat().st_mtime_ns, entry))
        dated.sort(key=lambda pair: pair[0], reverse=True)
        return [entry for _, entry in dated]

    def recipe(self, kind: str, name: str) -> Recipe:
        """Of the entry with this fingerprint. Empty if it has left the cache."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            return read_json(self.root / kind / name / "manifest.json")["recipe"]
        return {}

    def studies(self, is_wanted: Callable[[Recipe], bool]) -> Iterator[Tuned]:
        """Each study's best constants, with those that it held fixed."""
        for entry in self.newest_first("study", is_wanted):
            best = read_json(entry.path / "study.json")["best"]
            objective = entry.recipe["objective"]
            split = objective.get("documents") or objective.get("stories") or ""
            origin = f"tuned{self.sample_mark(split)} in {entry.path}"
            yield Tuned(entry.recipe["search"]["fixed"] | best["params"], origin)

    def tuned(self, is_wanted: Callable[[Recipe], bool], defaults: Mapping[str, Any]) -> Tuned:
        untuned = Tuned(dict(defaults), "defaults, as no study has tuned them")
        return next(self.studies(is_wanted), untuned)

    def sample_mark(self, split: str) -> str:
        """Words for a notice, if the articles or stories with this fingerprint are bundled."""
        corpus = (self.recipe("documents", split) or self.recipe("stories", split)).get("corpus")
        samples = (bundled_sample(), bundled_stories())
        is_sample = any(corpus == each.fingerprint(name) for each in samples for name in SPLITS)
        return " on the bundled sample" if is_sample else ""

    def lack(self, method: str, what: str, command: list[str], more: str = "") -> UserError:
        """`command` is the one that trains it, less `python -m experiments.`."""
        typed = self._request.typed
        kept = [key for key in typed if key in _PLACES or key.startswith(("fiction.", "pacsum."))]
        words = [*command, *(f"{key}={as_typed(typed[key])}" for key in kept)]
        return UserError(
            f"method={method} needs {what}, and {self.root} holds none. Train one with "
            f"`python -m experiments.{shlex.join(words)}`, or give the output= of a run that "
            f"did{more}. method=coverage needs no model."
        )
