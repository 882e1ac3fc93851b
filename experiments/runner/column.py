"""One table on one corpus and split: its rows' records, its claims, and each document's picks."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from evaluation.oracle import POSITIONS
from evaluation.scoring import METRICS, by_metric, signature
from experiments.config.table import Claim, Row, Table
from experiments.config.tables import claims_made
from experiments.methods.base import Record, System
from experiments.methods.stas import StasRanker
from experiments.methods.stories import ScoreAndSelect
from experiments.runner.exhibits import Exhibits, error_and_variance, explained, stas_view
from experiments.runner.figures import (
    Comparison,
    Comparisons,
    Measured,
    comparisons,
    judge,
    paired_difference,
    position_figures,
    rouge_figures,
    selection_lines,
)
from experiments.runner.grading import grade, why_ungraded
from experiments.runner.pipeline import Pipeline, Unavailable
from experiments.training.data import Stories
from reports.stored import SUPERVISED
from stas_core.files import fingerprint
from summarizers.coverage.faults import KINDS, Faults
from summarizers.coverage.shipped import VERSION

_MEANS = ("words", "sentences", "objective", "drawn", "seconds", "exact")


def column_of(table: Table, dataset: str, split: Split, pipeline: Pipeline) -> "Column":
    kinds = {"fiction": FictionColumn, "beyond": _BeyondColumn}
    return kinds.get(table.kind, Column)(table, dataset, split, pipeline)


class Column:
    def __init__(self, table: Table, dataset: str, split: Split, pipeline: Pipeline) -> None:
        self.table, self.dataset, self.split = table, dataset, split
        self.pipeline = pipeline
        self.systems: dict[str, list[System]] = {}
        self.measured: dict[str, Measured] = {}
        self._reasons: dict[str, str] = {}
        for row in (row for row in table.rows if row.method != "quoted"):
            systems = pipeline.systems(row)
            if isinstance(systems, Unavailable):
                self._reasons[row.id] = systems.reason
            elif reason := systems[0].lack(split):
                self._reasons[row.id] = reason
            else:
                self._measure(row, systems)

    def rows(self) -> Iterator[Record]:
        for row in self.table.rows:
            record = self._identity(row)
            if row.id in self.measured:
                yield record | self._figures(row)
            elif row.method != "quoted":
                yield record | {"status": "unavailable", "reason": self._reasons[row.id]}
            elif record["published"]:
                yield record | {"status": "quoted"}

    def claims(self) -> Iterator[Record]:
        own = [claim for claim in self.table.claims if claim.concerns(self.dataset)]
        families = {by: claims_made(self.dataset, by) for by in ("paper", "ours")}
        families["user"] = self.table.user_claims
        seed = self.pipeline.settings.data.seed
        is_sample = not self.pipeline.absence and self.pipeline.data.corpus.is_sample
        rows = {row.id: row for row in self.table.rows}
        for claim in own:
            compared, family = self._comparisons(claim), families[claim.by]
            record = judge(claim, compared, family=family, seed=seed, is_sample=is_sample)
            rivals = [record["second"]] if record.get("second") else claim.second[:1]
            values = [self._published_value(rows[name], claim) for name in [claim.first, *rivals]]
            known = [value for value in values if value is not None]
            published = round(known[0] - sum(known[1:]), 6) if known == values else None
            yield record | {"dataset": self.dataset, "split": self.split, "published": published}

    def selections(self) -> Iterator[Record]:
        if self.pipeline.absence:
            return
        ids = [document.id for document in self.pipeline.data.documents(self.split)]
        flag = {"sample": True} if self.pipeline.data.corpus.is_sample else {}
        for name, systems in self.systems.items():
            for system, run in zip(systems, self.measured[name].runs, strict=True):
                place = {"row": name, "dataset": self.dataset, "split": self.split}
                yield from selection_lines(place | {"seed": system.seed} | flag, ids, run)

    def examples(self) -> list[Record]:
        """A few documents, drawn by lot, with the gold summary beside each row's first seed's."""
        settings, documents = self.pipeline.settings, self.pipeline.data.documents(self.split)
        draws = [fingerprint([settings.data.seed, document.id]) for document in documents]
        drawn = sorted(range(len(draws)), key=draws.__getitem__)[: settings.examples]
        texts = {name: each[0].summaries(self.split, drawn) for name, each in self.systems.items()}
        labels = {row.id: self._label(row) for row in self.table.rows}
        ours = self.systems.get(self.table.ours, [None])[0]
        return [
            {
                "id": documents[row].id,
                "sentences": list(documents[row].sentences),
                "gold": list(documents[row].references[0]),
                "stas": stas_view(ours, self.split, row) if isinstance(ours, StasRanker) else None,
                "systems": [
                    {"id": name, "label": labels[name], "sentences": list(texts[name][place])}
                    | {"selected": measured.runs[0].picks[row]}
                    | by_metric(measured.runs[0].rouge[row])
                    for name, measured in self.measured.items()
                ],
            }
            for place, row in enumerate(drawn)
        ]

    def _measure(self, row: Row, systems: list[System]) -> None:
        runs = [system.scored(self.split) for system in systems]
        if self.table.kind == "positions" and not Measured(runs).positions().any():
            self._reasons[row.id] = f'It needs picks among the first {POSITIONS}, as "selected".'
            return
        trainings = frozenset(key for system in systems for key in system.trainings())
        self.systems[row.id], self.measured[row.id] = systems, Measured(runs, trainings)

    def _identity(self, row: Row) -> Record:
        published = self._published(row)
        record: Record = {"id": row.id, "label": self._label(row), "dataset": self.dataset}
        record |= {"split": self.split, "published": published and by_metric(published)}
        record["supervised"] = self._is_supervised(row)
        if self.table.kind == "positions":
            record["published_kl"] = self._published_kl(row)
        return record

    def _is_supervised(self, row: Row) -> bool:
        if row.method == "quoted":
            return row.supervised
        method, checkpoint = self.pipeline.method(row), self.pipeline.checkpoint
        by_checkpoint = (
            method.uses_stas and checkpoint and checkpoint.card.training.get("supervised")
        )
        return bool(row.supervised or method.supervised or by_checkpoint)

    def _label(self, row: Row) -> str:
        encoder = self.systems[row.id][0].encoder if row.id in self.systems else None
        label = row.label if row.method == "quoted" else self.pipeline.method(row).label()
        label = label.removesuffix(SUPERVISED) if self._is_supervised(row) else label
        return label + (f" [{encoder}]" if encoder else "") + SUPERVISED * self._is_supervised(row)

    def _figures(self, row: Row) -> Record:
        systems, own, table = self.systems[row.id], self.measured[row.id], self.table
        settings, seed = self.pipeline.settings, self.pipeline.settings.data.seed
        facts = [{"seed": system.seed} | system.facts(self.split) for system in systems]
        record: Record = rouge_figures(own.runs, facts, seed) | {
            "signature": signature(settings.rouge),
            "command": self._command(row),
        }
        if row.id != table.baseline and table.baseline in self.measured:
            difference = paired_difference(own.runs, self.measured[table.baseline].runs, seed)
            record["difference"] = {"from": table.baseline, **difference}
        if table.kind == "positions":
            record |= position_figures(own, self.measured.get("oracle"), seed)
        is_stand_in = any(
            each.get("published") is False for each in systems[0].trainings().values()
        )
        if (published := self._published(row)) and not (is_stand_in or why_ungraded(self.pipeline)):
            record["grade"] = grade([record[metric] for metric in METRICS], published)
        return record

    def _command(self, row: Row, **changes: str) -> str:
        """It writes elsewhere and logs nothing, so that it leaves this table as it is."""
        settings = self.pipeline.settings
        apart: dict[str, Any] = {
            "output": Path(settings.output, "rows"),
            "cache": settings.cache or Path(settings.output, "cache"),
            "wandb.mode": "disabled",
        }
        apart |= {f"options.{k}": None for k in settings.options if k.split(".")[0] != row.id}
        if row.method != "outside":
            apart["systems"] = None
        name = row.method if ":" in row.method and not row.place else row.id
        table = self.table.path or self.table.name
        return self.pipeline.request.command("run", table, rows=[name], **changes, **apart)

    def _comparisons(self, claim: Claim) -> Comparisons:
        return comparisons(claim, self.measured)

    def _published(self, row: Row) -> list[float] | None:
        return row.published.get(self.dataset, {}).get(self.split)  # type: ignore[call-overload]

    def _published_kl(self, row: Row) -> float | None:
        return row.published_kl if (self.dataset, self.split) == ("cnndm", "test") else None

    def _published_value(self, row: Row, claim: Claim) -> float | None:
        if claim.measure == "kl":
            return self._published_kl(row)
        published = self._published(row)
        return published[METRICS.index(claim.measure)] if published else None


class FictionColumn(Column):
    @cached_property
    def _exhibits(self) -> Exhibits:
        stories = self.pipeline.data.for_row(self.pipeline.settings, supervised=True)
        assert isinstance(stories, Stories)
        return Exhibits(stories, self.split)

    def _has(self, scorer: str) -> bool:
        """Whether the row of that id is the paper's scorer, at the run's own constants."""
        row = next((row for row in self.table.rows if row.id == scorer), None)
        is_plain = row and (row.options, row.settings, row.tune) == ({"scorer": scorer}, {}, {})
        return bool(is_plain) and scorer in self.measured

    def exhibits(self) -> Record:
        """Those whose scorer has a row in this run."""
        published, own = self.table.published or {}, self._exhibits
        record: Record = {"split": self.split, "story": own.story, "along": {}}
        if self._has("svr"):
            error, variance = map(float, error_and_variance(own.svr_sums().sum(0)))
            record["svr"] = {
                "error": error,
                "variance": variance,
                "published": published.get("svr"),
            }
        if self._has("multinomial_nb"):
            known = published.get("features", {})
            record["features"] = [f | {"published": known.get(f["id"])} for f in own.features()]
        if self._has("textrank"):
            record["keywords"] = own.keywords()
        for row in (row for row in self.table.rows if row.group == "paper"):
            system = self.systems.get(row.id, [None])[0]
            if (
                isinstance(system, ScoreAndSelect)
                and None not in self.measured[row.id].runs[0].picks
            ):
                record["along"][row.id] = own.scores_along(system)
        return record

    def _identity(self, row: Row) -> Record:
        return super()._identity(row) | {"group": row.group, "published_score": row.published_score}

    def _figures(self, row: Row) -> Record:
        runs = self.measured[row.id].runs
        names = [name for name in _MEANS if name in runs[0].more]
        means = {name: float(np.mean([run.more[name] for run in runs])) for name in names}
        return super()._figures(row) | means

    def _comparisons(self, claim: Claim) -> Comparisons:
        if claim.measure != "r2":
            return super()._comparisons(claim)
        if not self._has("svr"):
            return None
        sums = self._exhibits.svr_sums()
        return [Comparison(None, lambda weights: explained(weights @ sums)[:, None], len(sums))]

    def _published_value(self, row: Row, claim: Claim) -> float | None:
        if claim.measure == "r2":
            svr = (self.table.published or {}).get("svr")
            return svr and 1 - svr["error"] / svr["variance"]
        is_its_measure = claim.measure == "rouge2"  # as the size of the paper's scores suggests
        return 100 * row.published_score if row.published_score and is_its_measure else None


class _BeyondColumn(Column):
    """Its rows also say how long their summaries are, and how often they are at fault."""

    def _identity(self, row: Row) -> Record:
        return super()._identity(row) | {"group": row.group}

    def _figures(self, row: Row) -> Record:
        runs, record = self.measured[row.id].runs, super()._figures(row)
        for name in ("words", "sentences"):
            record[name] = float(np.mean([run.more[name] for run in runs]))
        record["faults"] = None
        if not any(None in run.picks for run in runs):
            shares = np.mean([self._fault_shares(run.picks) for run in runs], axis=0)
            record["faults"] = dict(zip([*KINDS, "any"], shares.tolist(), strict=True))
        if row.group == "ablations" and (whole := self.measured.get(self.table.ours)):
            difference = paired_difference(runs, whole.runs, self.pipeline.settings.data.seed)
            record["ablation"] = {"from": self.table.ours, **difference}
        record["command"] = self._command(row, dataset=self.dataset)
        return record

    def _fault_shares(self, picks: Sequence[list[int] | None]) -> list[float]:
        """Of the picked sentences: for each kind, and then for any."""

        def shares() -> list[float]:
            faults, starts = self._faults
            pairs = zip(starts, picks, strict=True)
            found = faults.among([start + i for start, own in pairs for i in own or []])
            return (np.append(found.sum(0), found.any(1).sum()) / max(len(found), 1)).tolist()

        documents = self.pipeline.data.entry(self.split).fingerprint
        recipe = {"version": VERSION, "documents": documents, "picks": fingerprint(picks)}
        return self.pipeline.store.entry("faults", **recipe).value(shares)

    @cached_property
    def _faults(self) -> tuple[Faults, list[int]]:
        """Also where each document's sentences start."""
        texts = [document.sentences for document in self.pipeline.data.documents(self.split)]
        return Faults.of(texts), np.cumsum([0, *map(len, texts)])[:-1].tolist()
