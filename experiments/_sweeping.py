"""One study on its own, with a user's search space and storage."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from experiments._config.request import Request
from experiments._config.settings import Settings, SweepSettings
from experiments._costs.plan import Plan
from experiments._data import SAMPLE_WARNING
from experiments._networks.models import TrainedModel
from experiments._pipeline import Pipeline
from experiments._systems.stas import Stas, search_of
from experiments._tables import Row
from experiments._tracking.session import current_session
from experiments._tracking.studies import study_runs
from reports.page import Grid
from stas_core.files import fingerprint
from sweeps.study import run_study

_SHOWN = 10
_CONSTANTS = ("gamma1", "gamma2", "iterations", "temperature")


@dataclass
class SpaceSettings:
    gamma1: str | None = None
    gamma2: str | None = None
    iterations: str | None = None
    temperature: str | None = None


@dataclass
class StudySettings(SweepSettings):
    storage: str | None = None
    name: str | None = None


@dataclass
class SweepCommandSettings(Settings):
    space: SpaceSettings = field(default_factory=SpaceSettings)
    sweep: StudySettings = field(default_factory=StudySettings)
    format: Literal["text", "json"] = "text"


def sweep(pairs: Sequence[str]) -> None:
    """Prints the study, and then logs it."""
    request = Request.parse(SweepCommandSettings, pairs)
    request = Request(request.schema, request.typed | {"splits": ["validation"]})
    asked = request.settings()
    search = search_of(asked, {name: text for name, text in asdict(asked.space).items() if text})
    pipeline = Pipeline(request, [Row("stas", "STAS", "stas")])
    settings, data = pipeline.settings, pipeline.data
    system = Stas(settings, data, pipeline.given or TrainedModel(settings, data))
    Plan.of_system(pipeline, system).announce(dry_run=False)

    identity = system.objective_identity()
    name = asked.sweep.name or f"stas-{fingerprint([identity, search.identity(), settings.seed])}"
    result = run_study(
        system.objective(search),
        search,
        trials=settings.sweep.trials,
        seed=settings.seed,
        storage=asked.sweep.storage or settings.output_folder / "sweep" / "journal.log",
        name=name,
        max_tied=settings.sweep.max_tied,
        identity=identity,
    )
    best, *trials = (
        {"number": trial.number, "value": trial.value, "tied": trial.tied}
        | asdict(search.ranking(trial.params))
        for trial in [result.best, *result.trials]
    )
    record = {
        "format": 1,
        "study": name,
        "profile": settings.profile,
        "model": system.model.name,
        "metric": settings.sweep.metric,
        "signature": identity["rouge"],
        "documents": len(data.documents("validation")),
        "warning": SAMPLE_WARNING if data.corpus.is_sample else None,
        "best": best,
        "trials": trials,
    }
    print(json.dumps(record) if asked.format == "json" else _as_text(record), flush=True)
    current_session().record(settings, lambda: study_runs(system, search, record))


def _as_text(record: dict[str, Any]) -> str:
    best = record["best"]
    top = sorted(record["trials"], key=lambda trial: (trial != best, -trial["value"]))[:_SHOWN]
    rows = [
        [
            str(trial["number"]),
            *(f"{trial[name]:.3f}" for name in ("gamma1", "gamma2")),
            str(trial["iterations"]),
            f"{trial['temperature']:.3g}",
            f"{trial['value']:.2f}",
            f"{trial['tied']:.1%}",
        ]
        for trial in top
    ]
    title = (
        f"Study {record['study']}: {len(record['trials'])} trials on {record['documents']:,} "
        f"validation articles ({record['profile']} profile, {record['model']})"
    )
    header = ["Trial", "γ1", "γ2", "Iterations", "τ", record["metric"], "Ties"]
    lines = [
        Grid(title, header, rows).as_text(),
        f"ROUGE signature: {record['signature']}",
        "Best: " + " ".join(f"rank.{name}={best[name]}" for name in _CONSTANTS),
    ]
    if record["warning"]:
        lines.append(f"WARNING: {record['warning']}")
    return "\n".join(lines)
