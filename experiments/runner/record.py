"""What is stored of a measured table: results.json, and the details that its figures need."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from statistics import fmean

from datamodules.corpora.corpus import Split
from datamodules.own.corpus import OwnSplits
from datamodules.subwords import TextForm
from evaluation.measured import interval_method
from evaluation.scoring import signature
from evaluation.verdicts import PROCEDURE
from experiments.config.table import MARGIN, Row, Table
from experiments.config.values import as_typed, without_passwords
from experiments.methods.base import Record, System, is_among
from experiments.methods.tuning import Tuning
from experiments.runner.column import Column, FictionColumn
from experiments.runner.grading import TOLERANCE, why_ungraded
from experiments.runner.pipeline import Pipeline
from experiments.runner.provenance import environment
from experiments.training.base import HISTORY, Training
from experiments.training.checkpoint import FIXED_BY_CHECKPOINT
from experiments.training.data import SAMPLE_WARNING, STORIES_WARNING, Stories
from reports.stored import FORMAT
from stas_core.files import read_json
from stas_core.settings import LOCATIONS

_NO_SAY = (*LOCATIONS, "profile", "dataset")
_MOST_POINTS = 100  # of a curve


def results_of(table: Table, columns: Sequence[Column]) -> Record:
    pipelines = {c.dataset: c.pipeline for c in columns if not c.pipeline.absence}
    first, last = columns[0].pipeline, {c.dataset: c for c in columns}  # test, unless left out
    systems = [system for column in columns for each in column.systems.values() for system in each]
    warnings = [
        STORIES_WARNING if name == "fiction" else SAMPLE_WARNING
        for name, pipeline in pipelines.items()
        if pipeline.data.corpus.is_sample
    ]
    doubts = dict.fromkeys(note for system in systems for note in system.notes)
    seconds = sum(
        (Counter(each.store.seconds_by_kind()) for each in pipelines.values()), Counter[str]()
    )
    config = {key: value for key, value in asdict(first.settings).items() if value != {}}
    results = {
        "format": FORMAT,
        "experiment": table.name,
        "kind": table.kind,
        "profile": first.settings.profile,
        "title": table.title,
        "source": table.source,
        "notes": table.notes + _departures(table) + list(doubts),
        "sample": bool(warnings),
        "warning": " ".join(warnings) or None,
        "cautions": _text_cautions(first),
        "changed": _changed_settings(first, columns[0].table),
        "signature": signature(first.settings.rouge),
        "interval": interval_method(first.settings.data.seed),
        "verdicts": PROCEDURE | {"margin": MARGIN},
        "tolerance": TOLERANCE,
        "rows": [row for column in columns for row in column.rows()],
        "claims": [claim for column in last.values() for claim in column.claims()],
        "data": {name: _data_record(each, first) for name, each in pipelines.items()},
        "models": {key: facts for each in systems for key, facts in each.trainings().items()},
        "seeds": sorted({system.settings.seed for system in systems}),
        "typed": {k: as_typed(v) for k, v in without_passwords(first.request.typed).items()},
        "config": without_passwords(config),
        **environment(),
        "timings": dict(seconds),
    }
    if isinstance(columns[-1], FictionColumn):
        results["exhibits"] = columns[-1].exhibits()
    return results


def details_of(results: Record, columns: Sequence[Column]) -> dict[str, list[Record]]:
    """The examples hold text, so results.json gets only their ids."""
    details = {"studies": _studies(results, columns), "curves": _curves(columns)}
    if results["kind"] == "examples" or columns[0].table.examples:
        last = [each for each in columns if each.dataset == columns[0].dataset][-1]
        details["examples"] = last.examples()
        results["examples"] = [example["id"] for example in details["examples"]]
    return details


def each_system(columns: Sequence[Column]) -> Iterator[tuple[Column, Row, int, System]]:
    """Once, though every split has a column. The number is its place among its row's seeds."""
    seen = set()
    for column in columns:
        for row in column.table.rows:
            if row.id in column.systems and (column.dataset, row.id) not in seen:
                seen.add((column.dataset, row.id))
                for place, system in enumerate(column.systems[row.id]):
                    yield column, row, place, system


def _departures(table: Table) -> list[str]:
    """What a user's rows change, which no label need say."""
    notes = []
    for row in (row for row in table.rows if row.place):
        if changes := [f"{k}={as_typed(v)}" for k, v in (row.settings | row.options).items()]:
            notes.append(f"The row {row.id} has {' '.join(changes)}.")
    return notes


def _changed_settings(pipeline: Pipeline, table: Table) -> list[str]:
    """The typed settings that had a say in this table's figures."""
    methods = [pipeline.method(row) for row in table.rows if row.method != "quoted"]
    fixed = FIXED_BY_CHECKPOINT if pipeline.checkpoint else ()

    def had_a_say(key: str) -> bool:
        readers = [each for each in methods if each.is_read(key)]
        if key.startswith(_NO_SAY) or (readers and all(key in m.row.settings for m in readers)):
            return False
        is_trained_by = any(is_among(key, each.trained_by()) for each in methods)
        return key == "model.heads" or is_trained_by or not key.startswith(fixed)

    typed = without_passwords(pipeline.request.typed)
    return [f"{key}={as_typed(value)}" for key, value in typed.items() if had_a_say(key)]


def _data_record(pipeline: Pipeline, first: Pipeline) -> Record:
    data, settings = pipeline.data, pipeline.settings
    record = {
        "layout": data.corpus.layout,
        "sample": data.corpus.is_sample,
        "splits": {split: _split_record(pipeline, split) for split in pipeline.splits},
        "ungraded": why_ungraded(pipeline),
    }
    if isinstance(data, Stories):
        return {"name": data.corpus.name, **data.origin, **record} | {
            "word_limit": settings.fiction.word_limit,
            "english": data.english_entry.recipe["source"],
            "tagger": "stanza" if settings.text == "stanza" else "HanTa",
        }
    common = first.settings.flat()
    differing = {key: value for key, value in settings.flat().items() if value != common[key]}
    corpus = data.corpus
    origin = {"name": corpus.name, **corpus.record()} if isinstance(corpus, OwnSplits) else {}
    return origin | record | {"config": without_passwords(differing)}


def _split_record(pipeline: Pipeline, split: Split) -> Record:
    data = pipeline.data
    documents = data.file(split) if isinstance(data, Stories) else data.documents(split)
    return {
        "documents": len(documents),
        "available": documents.available,
        "skipped": documents.skipped,
        "fingerprint": pipeline.data.entry(split).fingerprint,
    }


def _text_cautions(pipeline: Pipeline) -> list[str]:
    if pipeline.checkpoint is None:
        return []
    learned = pipeline.checkpoint.card.text.form
    given = TextForm.of(pipeline.data.documents(pipeline.reported[0]))
    if given == learned:
        return []
    needs_ptb = learned.tokenised and not given.tokenised
    remedy = " For news, data.ptb=true tokenises them." if needs_ptb else ""
    return [
        f"The checkpoint learned from {learned} text, but these articles are {given}, which may "
        f"lower its scores.{remedy}"
    ]


def _studies(results: Record, columns: Sequence[Column]) -> list[Record]:
    labels = {(row["dataset"], row["id"]): row["label"] for row in results["rows"]}
    records = []
    for column, row, _, system in each_system(columns):
        if isinstance(system, Tuning) and (study := system.study()):
            search, sweep = system.search, system.settings.sweep
            trials = [
                {"number": trial["number"], "value": trial["value"], "tied": trial["tied"]}
                | ({"pruned": True} if trial.get("pruned") else {})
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


def _curves(columns: Sequence[Column]) -> list[Record]:
    """Of each network that was trained here. A checkpoint that was given has no history."""
    curves: dict[str, Record] = {}
    for column, _, _, system in each_system(columns):
        for each in system.networks():
            if isinstance(each, Training) and each.weights not in curves:
                curves[each.weights] = {
                    "weights": each.weights,
                    "dataset": column.dataset,
                    **_curve(each),
                }
    return list(curves.values())


def _curve(training: Training) -> Record:
    steps = read_json(training.path.with_name(HISTORY))["steps"]
    series = dict.fromkeys(key for step in steps for key in step if _is_shown(key))
    return {
        "network": training.kind,
        "variant": training.variant,
        "seed": training.settings.seed,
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
