"""The results.json files that earlier runs left in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from experiments._tables import table_names
from stas_core import UserError
from stas_core._files import read_json

FORMAT = 1
_REMEDY = "Run that experiment again, which reads the cache."


def read_results(folder: Path) -> dict[Path, dict[str, Any]]:
    """By each experiment's folder, in the papers' order."""
    paths = [*folder.glob("results.json"), *sorted(folder.glob("*/results.json"))]
    if not paths:
        raise UserError(f"{folder} holds no results.json. Give a run's output folder.")
    stored = {path.parent: _read(path) for path in paths}
    order = {name: place for place, name in enumerate(table_names())}
    return dict(
        sorted(stored.items(), key=lambda item: order.get(item[1]["experiment"], len(order)))
    )


@contextmanager
def readable(folder: Path) -> Iterator[None]:
    """Around the use of results that a user may have edited."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise UserError(f"a results.json in {folder} is damaged ({error!r}). {_REMEDY}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        results = read_json(path)
        version, _ = results["format"], results["experiment"].strip()
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is damaged, or is not from this suite. {_REMEDY}") from None
    if version != FORMAT:
        raise UserError(f"{path} has format {version}, and we read {FORMAT}. Upgrade stas-suite.")
    return results
