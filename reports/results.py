"""One experiment's stored results as Python values."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from evaluation.paired import Scored, Scores
from evaluation.scoring import METRICS
from evaluation.verdicts import Verdict
from reports.claims import caveats_of, explanation, includes_published
from reports.conditions import short_scale
from reports.page import Grid
from reports.scores import measured_rows, read_outcomes
from reports.stored import (
    REMEDY,
    RESULTS,
    SELECTIONS,
    Experiment,
    Record,
    experiment_folders,
    is_bootstrapped,
    read_experiment,
    readable,
    relabelled,
    supervised_in,
)
from stas_core import UserError
from stas_core.console import printable
from stas_core.files import user_path

T = TypeVar("T")
_MOST_SHOWN, _WIDEST_LABEL, _WIDTH = 14, 40, 100  # of a repr: rows, and characters


class ByMetric(NamedTuple, Generic[T]):
    rouge1: T
    rouge2: T
    rougeL: T


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Seed:
    """One of a row's runs. `seed` is None for a method that draws nothing."""

    seed: int | None
    rouge1: float
    rouge2: float
    rougeL: float
    constants: Mapping[str, Any] = field(hash=False)
    tuned: tuple[str, ...]  # which of them were chosen on validation


@dataclass(frozen=True)
class Row:
    """One system on one dataset and split. A figure that it lacks is None."""

    id: str
    """Its name in `rows=`."""
    label: str
    """Its name in print."""
    dataset: str
    """`cnndm`, `nyt`, `fiction` or `own`."""
    split: str
    """`validation` or `test`."""
    status: Literal["measured", "quoted", "unavailable"]
    """`measured`, `quoted` from a paper, or `unavailable`."""
    supervised: bool
    """Whether it learned from training summaries."""
    documents: int | None
    """The number of documents scored."""
    rouge1: float | None
    """The measured F1 × 100, as are `rouge2` and `rougeL`."""
    rouge2: float | None
    rougeL: float | None
    interval: ByMetric[tuple[float, float]] | None = field(repr=False)
    """The ends of each metric's 95% interval, as in `row.interval.rouge1`."""
    baseline: str | None = field(repr=False)
    """The row that `difference` is taken from."""
    difference: ByMetric[Estimate] | None = field(repr=False)
    """The `value`, `low` and `high` of each metric's paired difference."""
    published: ByMetric[float] | None = field(repr=False)
    """The paper's figure for each metric."""
    seeds: tuple[Seed, ...] = field(repr=False)
    """Each `seed`, with its three figures, its `constants` and those that were `tuned`."""
    reason: str | None = field(repr=False)
    """Why it is unavailable."""
    command: str | None = field(repr=False)
    """The command that makes this row."""
    stored: Record = field(repr=False, compare=False)
    """Its whole record, with what only some tables have, such as Figure 4's `kl`."""


@dataclass(frozen=True)
class Claim:
    """A claim and its verdict. A figure that it lacks is None."""

    id: str
    """Its name in its table."""
    text: str
    """The claim in words."""
    dataset: str
    """The corpus that it was tested on."""
    split: str
    """The split that it was tested on."""
    verdict: Verdict
    """`supported`, `contradicted` or `inconclusive`."""
    reason: str | None
    """Any limit on the verdict, or why there is none."""
    measure: str
    """The figure that it compares."""
    difference: float | None
    """That of row `first`, less that of row `second`."""
    interval: tuple[float, float] | None
    """The 95% interval of the difference."""
    supervised: tuple[str, ...]
    """Those of its rows that are supervised."""
    first: str = field(repr=False)
    """The row that the claim is about."""
    second: str | None = field(repr=False)
    """The rival against which it fares worst."""
    rivals: tuple[str, ...] = field(repr=False)
    """All the rows that it is compared with."""
    expect: str = field(repr=False)
    """What the claim says of the difference, such as `higher`."""
    published: float | None = field(repr=False)
    """The paper's difference."""
    by: Literal["paper", "ours", "user"] = field(repr=False)
    """Who makes the claim: `paper`, `ours` or `user`."""
    includes_published: bool | None = field(default=None, repr=False)
    """Whether the interval includes the paper's difference."""
    adjusted_p: float | None = field(default=None, repr=False)
    """Its p-value, corrected for the number of claims. A verdict needs under 0.05."""
    seeds_needed: int | None = field(default=None, repr=False)
    """About how many seeds would settle an effect of the measured size, if any would."""
    caveats: tuple[str, ...] = field(default=(), repr=False)
    """Sentences on where its models fall short."""
    explanation: str = field(default="", repr=False)
    """All that the report says of it."""


@dataclass(frozen=True, eq=False)
class Results:
    """One experiment. It is read at once, so a later run in its folder does not change it."""

    folder: Path
    """Where it is stored."""
    name: str
    """The experiment's name, such as `table2`."""
    title: str
    """Its title in print."""
    profile: str
    """The profile that it ran under."""
    scale: str
    """What a caption must say, such as that the model is small or the data a subset."""
    warning: str | None
    """A sentence if it ran on the bundled sample."""
    signature: str
    """The ROUGE signature."""
    notes: tuple[str, ...]
    """The notes under its table."""
    rows: tuple[Row, ...]
    """A `Row` for each system, dataset and split."""
    claims: tuple[Claim, ...]
    """A `Claim` for each claim and dataset."""
    stored: Record
    """All of `results.json`."""
    _scores: Mapping[tuple[str, str, str, str], Scores]  # by dataset, split, row and metric
    _lack: str | None  # why there are none

    def row(self, row_id: str, *, split: str = "test", dataset: str | None = None) -> Row:
        """One row. `dataset` is needed only if the row was run on several."""
        rows = self._having(self.rows, "id", row_id, f"{self.name} has no row")
        what = f"row '{row_id}' of {self.name}"
        if dataset is not None:
            rows = self._having(rows, "dataset", dataset, f"{what} has no dataset")
        rows = [row for row in rows if row.dataset in self.stored["data"]] or rows
        if len({row.dataset for row in rows}) > 1:
            raise UserError(f"{what} is on several datasets. Give {_choices(rows, 'dataset')}.")
        return self._having(rows, "split", split, f"{what} has no split")[0]

    def scores(
        self,
        row_id: str,
        metric: str = "rouge1",
        *,
        split: str = "test",
        dataset: str | None = None,
    ) -> Scores:
        """Each document's F1 × 100, averaged over the row's seeds, as a read-only NumPy array. Its
        `ids` name the documents."""
        if metric not in METRICS:
            raise UserError(f"there is no metric {metric!r}. Give one of {', '.join(METRICS)}.")
        row, what = self.row(row_id, split=split, dataset=dataset), f"row '{row_id}' of {self.name}"
        if row.status == "quoted":
            raise UserError(
                f"{what} is quoted from a paper, so it has no score for each document. Its "
                "figures are in the row's `published`."
            )
        if row.status != "measured":
            raise UserError(f"{what} is unavailable on {row.dataset} {row.split}. {row.reason}")
        if self._lack:
            raise UserError(self._lack)
        return self._scores[row.dataset, row.split, row.id, metric]

    def __repr__(self) -> str:
        """The measured rows of each dataset's last split."""
        measured = [row for row in self.rows if row.status == "measured"]
        last = {row.dataset: row.split for row in measured}
        rows = [row for row in measured if row.split == last[row.dataset]]
        cells = [
            [
                row.id[:_WIDEST_LABEL],
                relabelled(row.label, width=_WIDEST_LABEL),
                f"{row.dataset} {row.split}",
                *(f"{getattr(row, metric):.2f}" for metric in METRICS),
            ]
            for row in rows[:_MOST_SHOWN]
        ]
        header = ["id", "label", "on", *METRICS]
        title = f"Results of {self.name}: {self.title}"[:_WIDTH]
        more = f"{len(rows) - len(cells)} more are not shown. " if len(rows) > len(cells) else ""
        counts = f"{more}In all, {len(self.rows)} rows and {len(self.claims)} claims."
        return "\n".join([Grid(title, header, cells, 3).as_text(), counts, printable(self.scale)])

    @staticmethod
    def _having(rows: Iterable[Row], key: str, value: str, complaint: str) -> list[Row]:
        if found := [row for row in rows if getattr(row, key) == value]:
            return found
        raise UserError(f"{complaint} {value!r}. Give {_choices(rows, key)}.")


def load(folder: str | os.PathLike[str]) -> Results:
    """Open an experiment's folder, such as `runs/table2`, or its `results.json`.

    An output folder will do if it holds only one experiment. No cache, corpus or model is needed,
    and no code that the files name is run.
    """
    experiment = read_experiment(_experiment_folder(user_path(os.fspath(folder))))
    results = experiment.results
    with readable(experiment.folder):
        try:
            scores, lack = _scores(experiment), None
        except UserError as error:  # the rows and claims are sound without them
            scores, lack = {}, str(error)
        return Results(
            folder=experiment.folder,
            name=results["experiment"],
            title=results["title"],
            profile=results["profile"],
            scale=short_scale(results),
            warning=results["warning"],
            signature=results["signature"],
            notes=tuple(results["notes"]),
            rows=tuple(map(_row, results["rows"])),
            claims=tuple(_claim(results, claim) for claim in results["claims"]),
            stored=results,
            _scores=scores,
            _lack=lack,
        )


def _experiment_folder(path: Path) -> Path:
    if path.is_file() and path.name == RESULTS:
        return path.parent
    folders = experiment_folders(path) if path.is_dir() else []
    if not folders:
        fault = f"holds no {RESULTS} of this suite" if path.is_dir() else f"is not a {RESULTS}"
        raise UserError(
            f"{path} {fault if path.exists() else 'does not exist'}. Give an experiment's "
            "folder, such as runs/table2."
        )
    if len(folders) > 1 and folders[0] != path:
        raise UserError(
            f"{path} holds several experiments. Load one of {', '.join(map(str, folders))}."
        )
    return folders[0]


def _scores(experiment: Experiment) -> dict[tuple[str, str, str, str], Scores]:
    results, outcomes = experiment.results, read_outcomes(experiment)
    if outcomes is None:
        path = experiment.folder / SELECTIONS
        raise UserError(f"{path} is missing, and it holds each document's scores. {REMEDY}")
    scores = {}
    for key, row in measured_rows(results).items():
        documents, own = outcomes[key]
        of = partial(
            Scored,
            signature=row.get("signature", results["signature"]),
            split=row["split"],
            fingerprint=results["data"][row["dataset"]]["splits"][row["split"]]["fingerprint"],
            ids=documents.ids,
            contents=documents.contents,
            seed=results["interval"]["seed"],
            is_bootstrapped=is_bootstrapped(results),
            seeds=own.seeds,
        )
        for metric, by_seed in zip(METRICS, own.rouge.transpose(2, 0, 1), strict=True):
            scores[*key, metric] = Scores(by_seed.mean(0), of(metric, by_seed=by_seed))
    return scores


def _row(row: Record) -> Row:
    interval, gap, published = map(row.get, ("interval", "difference", "published"))
    return Row(
        **{key: row[key] for key in ("id", "label", "dataset", "split", "status", "supervised")},
        **_optional(row, "documents", *METRICS, "reason", "command"),
        interval=ByMetric(*(tuple(interval[m]) for m in METRICS)) if interval else None,
        baseline=gap["from"] if gap else None,
        difference=gap and ByMetric(*(Estimate(gap[m], *gap["interval"][m]) for m in METRICS)),
        published=ByMetric(*(published[m] for m in METRICS)) if published else None,
        seeds=tuple(map(_seed, row.get("seeds", []))),
        stored=row,
    )


def _seed(run: Record) -> Seed:
    figures = {key: run[key] for key in ("seed", *METRICS)}
    return Seed(**figures, constants=run.get("ranking", {}), tuned=tuple(run.get("tuned", [])))


def _claim(results: Record, claim: Record) -> Claim:
    always = ("id", "text", "dataset", "split", "verdict", "measure", "first", "expect", "by")
    claim = {**claim, "results": results}
    return Claim(
        **{key: claim[key] for key in always},
        **_optional(claim, "reason", "difference", "second", "published"),
        **_optional(claim, "adjusted_p", "seeds_needed"),
        includes_published=includes_published(claim),
        caveats=tuple(caveats_of(claim)),
        explanation=" ".join(explanation(claim)),
        interval=tuple(claim["interval"]) if "interval" in claim else None,
        supervised=tuple(supervised_in(results, claim)),
        rivals=tuple(claim["rivals"]),
    )


def _optional(record: Record, *keys: str) -> dict[str, Any]:
    return {key: record.get(key) for key in keys}


def _choices(rows: Iterable[Row], key: str) -> str:
    values = dict.fromkeys(getattr(row, key) for row in rows)
    if key == "id":
        return f"one of {', '.join(values)}"
    return " or ".join(f"{key}={value!r}" for value in values)
