"""What a report's figures need besides the scores: each study's trials, and each loss curve."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from experiments._measuring.column import Column
from experiments._networks.encoders import TITLES
from experiments._networks.models import HISTORY, WEIGHTS
from experiments._systems.base import Record, System
from experiments._systems.tuning import Tuning
from experiments._tables import Row
from stas_core.files import read_json
from stas_core.store import Entry

_MOST_POINTS = 100


def each_system(columns: Sequence[Column]) -> Iterator[tuple[Column, Row, int, System]]:
    """Once, though every split has a column. The number is its place among its row's seeds."""
    seen = set()
    for column in columns:
        for row in column.table.rows:
            if row.id in column.systems and (column.dataset, row.id) not in seen:
                seen.add((column.dataset, row.id))
                for place, system in enumerate(column.systems[row.id]):
                    yield column, row, place, system


def studies_of(results: Record, columns: Sequence[Column]) -> list[Record]:
    labels = {(row["dataset"], row["id"]): row["label"] for row in results["rows"]}
    records = []
    for column, row, _, system in each_system(columns):
        if isinstance(system, Tuning) and (study := system.study()):
            search, sweep = system.search, system.settings.sweep
            trials = [
                {"number": trial["number"], "value": trial["value"], "tied": trial["tied"]}
                | system.constants_of(search, trial["params"])
                for trial in study["trials"]
            ]
            fixed = {name: value for name, value in trials[0].items() if name in search.fixed}
            records.append(
                {"dataset": column.dataset, "row": row.id, "label": labels[column.dataset, row.id]}
                | {"seed": system.seed, "metric": sweep.metric, "max_tied": sweep.max_tied}
                | {"tuned": list(search.space), "fixed": fixed, "best": study["best"]["number"]}
                | {"trials": [{k: v for k, v in t.items() if k not in fixed} for t in trials]}
            )
    return records


def curves_of(columns: Sequence[Column]) -> list[Record]:
    """Of each network that was trained here. A checkpoint that was given has no history."""
    curves: dict[str, Record] = {}
    for column, row, _, system in each_system(columns):
        trained = {e.digest(WEIGHTS): e for e in system.data.store.finished("model", "encoder")}
        for weights, facts in system.trainings().items():
            if weights in trained and weights not in curves:
                name = facts["name"]
                if facts["kind"] == "similarity":  # two encoders may have one stand-in
                    name = f"{TITLES[row.options['similarity']]} [{name}]"
                curve = _curve(trained[weights], name)
                curves[weights] = {"weights": weights, "dataset": column.dataset, **curve}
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
