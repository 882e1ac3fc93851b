"""One study on its own, of any row, with a user's search space and storage."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from evaluation.scoring import signature
from experiments.config.request import Request
from experiments.config.settings import Settings, SweepSettings
from experiments.config.table import Row, Table
from experiments.config.tables import load_tables
from experiments.config.values import Written, as_typed, remedy_among
from experiments.methods.base import Record
from experiments.methods.registry import named_row
from experiments.methods.stas import StasRanker
from experiments.methods.tuning import Swept, Tuning
from experiments.runner.pipeline import Pipeline, Unavailable, datasets_of, request_for
from experiments.runner.plan import Plan
from experiments.training.data import SAMPLE_WARNING
from reports.page import Grid
from stas_core import UserError
from stas_core.files import fingerprint
from sweeps.study import run_study

_SHOWN = 10
_RANKING = {"gamma1": "γ1", "gamma2": "γ2", "iterations": "Iterations", "temperature": "τ"}
_FORMATS = {"gamma1": ".3f", "gamma2": ".3f", "temperature": ".3g"}


@dataclass
class StudySettings(SweepSettings):
    storage: str | None = None
    name: str | None = None


@dataclass
class SweepCommandSettings(Settings):
    method: str = "stas"
    space: dict[str, Written] = field(default_factory=dict)
    sweep: StudySettings = field(default_factory=StudySettings)
    format: Literal["text", "json"] = "text"


def sweep(request: Request[SweepCommandSettings], table: str | None) -> tuple[Tuning, Record]:
    """The system that was tuned, and the study as `format=json` prints it."""
    asked = request.settings
    request = replace(request, typed=request.typed | {"splits": ["validation"]})
    own = load_tables([table], request.typed.get("dataset"))[0] if table else None
    row, dataset = _row(asked, own), datasets_of(own, request)[0] if own else asked.dataset
    if own and row.genre == "fiction":
        dataset = "fiction"
    pipeline = Pipeline(request_for(dataset, request, own), [])
    pipeline.rows = [row]  # which no setting turns off here
    pipeline.open()
    systems = pipeline.systems(row)
    if isinstance(systems, Unavailable):
        raise UserError(f"{row.id} cannot be swept here. {systems.reason}")
    system, settings = systems[0], pipeline.settings
    is_stas = isinstance(system, StasRanker)
    if not isinstance(system, Tuning) or not (system.search.space or is_stas):
        raise UserError(
            f"{row.id} tunes nothing by itself. Say what to search, as space.NAME=LOW..HIGH."
        )
    Plan(pipeline.data, pipeline.splits, system.stages(["validation"])).announce(dry_run=False)

    identity, search = system.objective_identity(), system.search
    name = (
        asked.sweep.name or f"{row.id}-{fingerprint([identity, search.identity(), settings.seed])}"
    )
    result = run_study(
        system.objective(search),
        search,
        trials=system.settings.sweep.trials,
        seed=settings.seed,
        storage=asked.sweep.storage or settings.output_folder / "sweep" / "journal.log",
        name=name,
        max_tied=system.settings.sweep.max_tied,
        identity=identity,
    )
    best, *trials = (
        {"number": trial.number, "value": trial.value, "tied": trial.tied}
        | ({"pruned": True} if trial.pruned else {})
        | system.constants_of(search, trial.params)
        for trial in [result.best, *result.trials]
    )
    if isinstance(system, Swept):
        system.settle(result.best.params)
    networks = [system.model] if isinstance(system, StasRanker) else system.networks()
    return system, {
        "format": 1,
        "study": name,
        "profile": settings.profile,
        "model": " and ".join(each.name for each in networks) or row.label,
        "supervised": pipeline.method(row).supervised,
        "metric": system.settings.sweep.metric,
        "signature": signature("exact"),
        "documents": len(pipeline.data.documents("validation")),
        "warning": SAMPLE_WARNING if pipeline.data.corpus.is_sample else None,
        "best": best,
        "trials": trials,
        "settings": _as_settings(system, pipeline, row, best),
    }


def as_text(system: Tuning, record: Record) -> str:
    best = record["best"]
    names = (
        _RANKING if isinstance(system, StasRanker) else {key: key for key in system.search.space}
    )
    top = sorted(record["trials"], key=lambda t: (t != best, "pruned" in t, -t["value"]))[:_SHOWN]
    rows = [
        [
            str(trial["number"]),
            *(_cell(name, trial[name]) for name in names),
            "pruned" if "pruned" in trial else f"{trial['value']:.2f}",
            f"{trial['tied']:.1%}",
        ]
        for trial in top
    ]
    model = record["model"] + (", supervised" if record["supervised"] else "")
    title = (
        f"Study {record['study']}: {len(record['trials'])} trials on {record['documents']:,} "
        f"validation {'stories' if system.settings.corpus_genre == 'fiction' else 'articles'} "
        f"({record['profile']} profile, {model})"
    )
    lines = [
        Grid(title, ["Trial", *names.values(), record["metric"], "Ties"], rows).as_text(),
        f"ROUGE signature: {record['signature']}",
        "Best: "
        + " ".join(f"{key}={as_typed(value)}" for key, value in record["settings"].items()),
    ]
    if record["warning"]:
        lines.append(f"WARNING: {record['warning']}")
    return "\n".join(lines)


def _row(asked: SweepCommandSettings, table: Table | None) -> Row:
    if table is None:
        is_stas = asked.method == "stas"  # with the typed settings, and none of a row's own
        row = (
            Row("stas", "STAS", "stas")
            if is_stas
            else named_row(asked.method, asked.corpus_genre, "method")
        )
    else:
        rows = {row.id: row for row in table.rows}
        if asked.method not in rows:
            remedy = remedy_among(asked.method, rows)
            raise UserError(
                f"{table.name} has no row '{asked.method}'. Name one as method=.{remedy}"
            )
        row = rows[asked.method]
    if row.method == "quoted":
        raise UserError(f"{row.id} is only quoted from a paper. Choose another method.")
    options = {key.removeprefix(f"{row.id}."): value for key, value in asked.options.items()}
    tune = {key: each for key, each in row.tune.items() if key not in options}
    tune |= {key: as_typed(each) for key, each in asked.space.items() if each is not None}
    return replace(row, options=row.options | options, tune=tune)


def _as_settings(system: Tuning, pipeline: Pipeline, row: Row, best: Record) -> dict[str, Any]:
    """What to type, to run with the best trial's values."""
    if isinstance(system, StasRanker):
        return {f"rank.{name}": best[name] for name in _RANKING}
    method, settings = pipeline.method(row), pipeline.settings.flat()

    def key_of(name: str) -> str:
        if name in method.declared():
            return f"options.{row.id}.{name}"
        return next((k for k in (name, f"fiction.{name}", f"rank.{name}") if k in settings), name)

    # A trial of a sweep over settings has tuned its own constants too.
    inner = system.best if isinstance(system, Swept) else None
    more = (
        _as_settings(inner, pipeline, row, inner.constants()) if isinstance(inner, Tuning) else {}
    )
    return {key_of(name): best[name] for name in system.search.space} | more


def _cell(name: str, value: Any) -> str:
    return format(value, _FORMATS.get(name, ".4g")) if isinstance(value, float) else as_typed(value)
