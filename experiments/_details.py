"""What a report's figures need besides the scores: each study's trials, and each loss curve."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from experiments._column import Column
from experiments._figures import Record
from experiments._models import HISTORY, WEIGHTS
from experiments._systems.base import System
from experiments._systems.tuning import Tuning
from stas_core._files import read_json
from stas_core._store import Entry

_MOST_POINTS = 100


def studies_of(results: Record, columns: Sequence[Column]) -> list[Record]:
    labels = {(row["dataset"], row["id"]): row["label"] for row in results["rows"]}
    records = []
    for dataset, row, system in _systems(columns):
        if isinstance(system, Tuning) and (study := system.study()):
            search, sweep = system.search, system.settings.sweep
            trials = [
                {"number": trial["number"], "value": trial["value"], "tied": trial["tied"]}
                | system.constants_of(search, trial["params"])
                for trial in study["trials"]
            ]
            fixed = {name: value for name, value in trials[0].items() if name in search.fixed}
            records.append(
                {"dataset": dataset, "row": row, "label": labels[dataset, row], "seed": system.seed}
                | {"metric": sweep.metric, "max_tied": sweep.max_tied}
                | {"tuned": list(search.space), "fixed": fixed, "best": study["best"]["number"]}
                | {"trials": [{k: v for k, v in t.items() if k not in fixed} for t in trials]}
            )
    return records


def curves_of(columns: Sequence[Column]) -> list[Record]:
    """Of each network that was trained here. A checkpoint that was given has no history."""
    curves: dict[str, Record] = {}
    for dataset, _, system in _systems(columns):
        trained = {e.digest(WEIGHTS): e for e in system.data.store.finished("model", "encoder")}
        for weights, facts in system.trainings().items():
            if weights in trained and weights not in curves:
                curves[weights] = {"weights": weights, "dataset": dataset} | _curve(
                    trained[weights], facts["name"]
                )
    return list(curves.values())


def _curve(training: Entry, name: str) -> Record:
    steps, seed = read_json(training.path / HISTORY)["steps"], training.recipe["seed"]
    series = dict.fromkeys(key for step in steps for key in step if _is_shown(key))
    return {
        "network": training.recipe.get("objective", "stas"),
        "variant": name.removesuffix(f", seed {seed}"),
        "seed": seed,
        "series": {key: _thinned(steps, key) for key in series},
    }


def _systems(columns: Sequence[Column]) -> Iterator[tuple[str, str, System]]:
    for column in {column.dataset: column for column in columns}.values():
        for row, systems in column.systems.items():
            yield from ((column.dataset, row, system) for system in systems)


def _is_shown(name: str) -> bool:
    return not name.endswith(("_lr", "gradient_norm"))


def _thinned(history: Sequence[Record], name: str) -> Record:
    """Means of `span` consecutive values, each at the middle of its steps."""
    points = [(number, step[name]) for number, step in enumerate(history, 1) if name in step]
    span = -(-len(points) // _MOST_POINTS)
    groups = [points[start : start + span] for start in range(0, len(points), span)]
    return {
        "span": span,
        "steps": [fmean(number for number, _ in group) for group in groups],
        "values": [float(f"{fmean(value for _, value in group):.5g}") for group in groups],
    }
