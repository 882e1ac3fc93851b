"""An experiment's folder: results.json, and the files of details that it vouches for."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from experiments._tables import table_names
from reports.experiment import Experiment
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import fingerprint, read_json, write_text

FORMAT = 1
RESULTS = "results.json"
REMEDY = "Run that experiment again, which reads the cache."
_DETAILS = {"studies": "trials.json", "curves": "curves.json", "examples": "examples.json"}
Record = dict[str, Any]


def write_details(folder: Path, details: dict[str, list[Record]]) -> dict[str, str]:
    """Returns their fingerprints, by which results.json tells them from another run's."""
    for key, records in details.items():
        if records:
            content = json.dumps({"format": FORMAT, key: records}, separators=(",", ":"))
            write_text(folder / _DETAILS[key], f"{content}\n")
        else:
            (folder / _DETAILS[key]).unlink(missing_ok=True)
    return {_DETAILS[key]: fingerprint(records) for key, records in details.items() if records}


def experiment_folders(folder: Path) -> list[Path]:
    """An output folder's, or the one that `folder` is."""
    paths = [*folder.glob(RESULTS), *sorted(folder.glob(f"*/{RESULTS}"))]
    return [path.parent for path in paths if not _is_another_programs(path)]


def read_experiments(folder: Path) -> list[Experiment]:
    folders = experiment_folders(folder)
    if not folders:
        raise UserError(f"{folder} holds no {RESULTS} of this suite. Give a run's output folder.")
    return in_papers_order(list(map(read_experiment, folders)))


def in_papers_order(experiments: Sequence[Experiment]) -> list[Experiment]:
    order = {name: place for place, name in enumerate(table_names())}
    return sorted(experiments, key=lambda each: order.get(each.results["experiment"], len(order)))


def read_experiment(folder: Path) -> Experiment:
    results = _read(folder / RESULTS)
    with readable(folder):
        if not isinstance(results["experiment"], str):
            raise TypeError("the experiment has no name")
        details = {key: _details(folder, results, key) for key in _DETAILS}
    return Experiment(folder, results, **details)


@contextmanager
def readable(*folders: Path) -> Iterator[None]:
    """Around the use of results that a user may have edited."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration) as error:
        places = " or ".join(map(str, folders))
        raise UserError(f"a {RESULTS} in {places} is damaged ({error!r}). {REMEDY}") from None


def _is_another_programs(path: Path) -> bool:
    try:
        content = read_json(path)
    except (OSError, ValueError):
        return False  # it may be ours, and damaged
    return not isinstance(content, dict) or not content.keys() & {"format", "experiment"}


def _details(folder: Path, results: Record, key: str) -> list[Record]:
    """Each file is optional, so that results can be handed on without the articles' text."""
    path = folder / _DETAILS[key]
    expected = results.get("details", {}).get(path.name)
    if expected is None or not path.exists():
        return []
    records = _read(path).get(key)
    if records is None or fingerprint(records) != expected:
        notice(f"warning: {path} is not of the run beside it, and is left out. {REMEDY}")
        return []
    return records


def _read(path: Path) -> Record:
    try:
        content = read_json(path)
        version = content["format"]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not from this suite. {REMEDY}") from None
    if version != FORMAT:
        raise UserError(f"{path} has format {version}, and we read {FORMAT}. Upgrade stas-suite.")
    return content
