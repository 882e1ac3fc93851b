"""One table on one corpus and split: its rows' records, its claims, and each document's picks."""

from collections.abc import Iterator
from pathlib import Path

from datamodules.corpora.corpus import Split
from evaluation.oracle import POSITIONS
from evaluation.scoring import METRICS, by_metric, signature
from experiments._measuring.figures import (
    paired_difference,
    position_figures,
    rouge_figures,
    selection_lines,
)
from experiments._measuring.grading import grade, why_ungraded
from experiments._measuring.verdicts import Comparisons, Measured, comparisons, judge
from experiments._row_source import RowSource, Unavailable
from experiments._systems.base import Record, System
from experiments._tables import Claim, Row, Table, claims_made


class Column:
    def __init__(
        self, table: Table, dataset: str, split: Split, pipeline: RowSource | Unavailable
    ) -> None:
        self.table, self.dataset, self.split = table, dataset, split
        self.pipeline = None if isinstance(pipeline, Unavailable) else pipeline
        self.systems: dict[str, list[System]] = {}
        self.measured: dict[str, Measured] = {}
        self._reasons: dict[str, str] = {}
        for row in (row for row in table.rows if row.method != "quoted"):
            systems = pipeline if isinstance(pipeline, Unavailable) else pipeline.systems(row)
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
        families["user"] = 2 * self.table.user_systems
        seed = self.pipeline.settings.data.seed if self.pipeline else 0
        is_sample = self.pipeline is not None and self.pipeline.data.corpus.is_sample
        rows = {row.id: row for row in self.table.rows}
        for claim in own:
            compared, family = self._comparisons(claim), families[claim.by]
            record = judge(claim, compared, family=family, seed=seed, is_sample=is_sample)
            rivals = [record["second"]] if record.get("second") else claim.rivals[:1]
            values = [self._published_value(rows[name], claim) for name in [claim.first, *rivals]]
            known = [value for value in values if value is not None]
            published = round(known[0] - sum(known[1:]), 6) if known == values else None
            yield record | {"dataset": self.dataset, "split": self.split, "published": published}

    def selections(self) -> Iterator[Record]:
        if self.pipeline is None:
            return
        ids = [document.id for document in self.pipeline.data.documents(self.split)]
        flag = {"sample": True} if self.pipeline.data.corpus.is_sample else {}
        for name, systems in self.systems.items():
            for system, run in zip(systems, self.measured[name].runs, strict=True):
                place = {"row": name, "dataset": self.dataset, "split": self.split}
                yield from selection_lines(place | {"seed": system.seed} | flag, ids, run)

    def _measure(self, row: Row, systems: list[System]) -> None:
        runs = [system.scored(self.split) for system in systems]
        if self.table.kind == "positions" and not Measured(runs).positions().any():
            self._reasons[row.id] = f'It needs picks among the first {POSITIONS}, as "selected".'
            return
        trainings = frozenset(key for system in systems for key in system.trainings())
        self.systems[row.id], self.measured[row.id] = systems, Measured(runs, trainings)

    def _identity(self, row: Row) -> Record:
        published = self._published(row)
        record: Record = {"id": row.id, "label": row.label, "dataset": self.dataset}
        record |= {"split": self.split, "published": published and by_metric(published)}
        if self.table.kind == "positions":
            record["published_kl"] = self._published_kl(row)
        return record

    def _figures(self, row: Row) -> Record:
        assert self.pipeline is not None
        systems, own, table = self.systems[row.id], self.measured[row.id], self.table
        settings, seed = self.pipeline.settings, self.pipeline.settings.data.seed
        facts = [{"seed": system.seed} | system.facts(self.split) for system in systems]
        record: Record = rouge_figures(own.runs, facts, seed) | {
            "signature": signature(settings.rouge),
            "command": self._command(row),
        }
        if encoder := systems[0].encoder:
            record["label"] = f"{row.label} [{encoder}]"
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
        assert self.pipeline is not None
        settings = self.pipeline.settings
        apart = {
            "output": Path(settings.output, "rows"),
            "cache": settings.cache or Path(settings.output, "cache"),
            "wandb.mode": "disabled",
        }
        request = self.pipeline.request
        return request.command("run", self.table.name, rows=[row.id], **changes, **apart)

    def _comparisons(self, claim: Claim) -> Comparisons:
        return comparisons(claim, self.measured)

    def _published(self, row: Row) -> list[float] | None:
        return row.published.get(self.dataset, {}).get(self.split)

    def _published_kl(self, row: Row) -> float | None:
        return row.published_kl if (self.dataset, self.split) == ("cnndm", "test") else None

    def _published_value(self, row: Row, claim: Claim) -> float | None:
        if claim.measure == "kl":
            return self._published_kl(row)
        published = self._published(row)
        return published[METRICS.index(claim.measure)] if published else None
