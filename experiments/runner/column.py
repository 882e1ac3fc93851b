"""One table on one corpus and split: its rows' records, its claims, and each document's picks."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.corpora.corpus import Split
from evaluation.learning import Networks
from evaluation.measured import (
    Measured,
    paired_difference,
    position_figures,
    regression_figures,
    rouge_figures,
)
from evaluation.oracle import POSITIONS, position_counts
from evaluation.scoring import METRICS, by_metric, signature
from evaluation.verdicts import judge
from experiments.config.table import Row, Table
from experiments.config.tables import claims_made
from experiments.methods.base import Record, Scored, System
from experiments.methods.stas import StasRanker
from experiments.methods.stories import ScoreAndSelect
from experiments.runner.exhibits import Exhibits, stas_view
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


def _mean_of(values: Sequence[Any]) -> Any:
    """Over seeds, of numbers, or of lists or records of them."""
    if isinstance(values[0], dict):
        return {key: _mean_of([each[key] for each in values]) for key in values[0]}
    return None if values[0] is None else np.mean(values, axis=0).tolist()


class Column:
    def __init__(self, table: Table, dataset: str, split: Split, pipeline: Pipeline) -> None:
        self.table, self.dataset, self.split = table, dataset, split
        self.pipeline = pipeline
        self.systems: dict[str, list[System]] = {}
        self.runs: dict[str, list[Scored]] = {}  # one for each seed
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

    def claims(self) -> list[Record]:
        table, stated = self.table, []
        for claim in (claim for claim in table.claims if claim.concerns(self.dataset)):
            family = own = table.user_claims
            if claim.by != "user":
                family = claims_made(self.dataset, claim.by)
                own = claims_made(self.dataset, claim.by, [table.name])
            stated.append(
                asdict(claim)
                | {"rivals": claim.second, "family": family, "table_claims": own}
                | {"dataset": self.dataset, "split": self.split}
            )
        networks = {name: self._networks(name) for name in self.measured}
        is_sample = not self.pipeline.absence and self.pipeline.data.corpus.is_sample
        return judge(stated, self.measured, networks, self._published_effect, is_sample=is_sample)

    def selections(self) -> Iterator[Record]:
        ids = [document.id for document in self.pipeline.data.documents(self.split)]
        flag = {"sample": True} if self.pipeline.data.corpus.is_sample else {}
        for name, systems in self.systems.items():
            place = {"row": name, "dataset": self.dataset, "split": self.split}
            for system, run in zip(systems, self.runs[name], strict=True):
                common = place | {"seed": system.seed} | flag
                for own, picks, tied, scores in zip(
                    ids, run.picks, run.tied, run.rouge, strict=True
                ):
                    yield (
                        common
                        | {"id": own, "selected": picks, "tied": bool(tied)}
                        | by_metric(scores)
                    )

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
                    | {"selected": runs[0].picks[row]}
                    | by_metric(runs[0].rouge[row])
                    for name, runs in self.runs.items()
                ],
            }
            for place, row in enumerate(drawn)
        ]

    def _measure(self, row: Row, systems: list[System]) -> None:
        runs = [system.scored(self.split) for system in systems]
        positions = None
        if self.table.kind == "positions":
            counts = [position_counts([own or [] for own in run.picks]) for run in runs]
            if not (positions := np.stack(counts) > 0).any():
                reason = f'It needs picks among the first {POSITIONS}, as "selected".'
                self._reasons[row.id] = reason
                return
        seeds, rouge = tuple(each.seed for each in systems), np.stack([run.rouge for run in runs])
        self.systems[row.id], self.runs[row.id] = systems, runs
        self.measured[row.id] = Measured(seeds, rouge, positions)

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
        systems, runs, own = self.systems[row.id], self.runs[row.id], self.measured[row.id]
        networks, record = self._networks(row.id), {"status": "measured", **rouge_figures(own)}
        each_seed = zip(own.seeds, networks.runs, record.pop("seeds"), runs, strict=True)
        record |= {
            "tied": float(np.mean([run.tied for run in runs])),
            "seeds": [
                {"seed": seed, **facts, **means, "tied": float(run.tied.mean())}
                for seed, facts, means, run in each_seed
            ],
            "networks": list(networks.cards),
            "signature": signature(self.pipeline.settings.rouge),
            "command": self._command(row),
        }
        if row.id != self.table.baseline and self.table.baseline in self.measured:
            record["difference"] = self._difference(row, self.table.baseline)
        if self.pipeline.genre == "news" and all(None in run.picks for run in runs):
            record["text"] = _mean_of([system.text_figures(self.split) for system in systems])
        if own.positions is not None:
            picks = sum(len(each or []) for run in runs for each in run.picks)
            record["later"] = 1 - int(own.positions.sum()) / picks
            record |= position_figures(own, self.measured.get("oracle"))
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

    def _difference(self, row: Row, other: str) -> Record:
        return {"from": other, **paired_difference(self.measured[row.id], self.measured[other])}

    def _networks(self, name: str) -> Networks:
        systems = self.systems[name]
        cards = {key: card for system in systems for key, card in system.trainings().items()}
        return Networks(cards, [system.facts(self.split) for system in systems])

    def _published(self, row: Row) -> list[float] | None:
        return row.published.get(self.dataset, {}).get(self.split)  # type: ignore[call-overload]

    def _published_kl(self, row: Row) -> float | None:
        return row.published_kl if (self.dataset, self.split) == ("cnndm", "test") else None

    def _published_effect(self, claim: Record, rival: str | None) -> float | None:
        rows = {row.id: row for row in self.table.rows}
        names = filter(None, [claim["first"], rival])
        values = [self._published_value(rows[name], claim["measure"]) for name in names]
        known = [value for value in values if value is not None]
        return round(known[0] - sum(known[1:]), 6) if known == values else None

    def _published_value(self, row: Row, measure: str) -> float | None:
        if measure == "kl":
            return self._published_kl(row)
        published = self._published(row)
        return published[METRICS.index(measure)] if published else None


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
            figures = regression_figures(self.measured["svr"])
            record["svr"] = figures | {"published": published.get("svr")}
        if self._has("multinomial_nb"):
            known = published.get("features", {})
            record["features"] = [f | {"published": known.get(f["id"])} for f in own.features()]
        if self._has("textrank"):
            record["keywords"] = own.keywords()
        for row in (row for row in self.table.rows if row.group == "paper"):
            system = self.systems.get(row.id, [None])[0]
            if isinstance(system, ScoreAndSelect) and None not in self.runs[row.id][0].picks:
                record["along"][row.id] = own.scores_along(system)
        return record

    def _identity(self, row: Row) -> Record:
        return super()._identity(row) | {"group": row.group, "published_score": row.published_score}

    def _figures(self, row: Row) -> Record:
        runs = self.runs[row.id]
        names = [name for name in _MEANS if name in runs[0].more]
        means = {name: float(np.mean([run.more[name] for run in runs])) for name in names}
        return super()._figures(row) | means

    def _measure(self, row: Row, systems: list[System]) -> None:
        super()._measure(row, systems)
        if row.id == "svr" and self._has("svr") and self.split == self.pipeline.reported[-1]:
            sums = self._exhibits.svr_sums()
            self.measured["svr"] = replace(self.measured["svr"], regression=sums)

    def _published_value(self, row: Row, measure: str) -> float | None:
        if measure == "r2":
            svr = (self.table.published or {}).get("svr")
            return svr and 1 - svr["error"] / svr["variance"]
        is_its_measure = measure == "rouge2"  # as the size of the paper's scores suggests
        return 100 * row.published_score if row.published_score and is_its_measure else None


class _BeyondColumn(Column):
    """Its rows also say how long their summaries are, and how often they are at fault."""

    def _identity(self, row: Row) -> Record:
        return super()._identity(row) | {"group": row.group}

    def _figures(self, row: Row) -> Record:
        runs, record = self.runs[row.id], super()._figures(row)
        for name in ("words", "sentences"):
            record[name] = float(np.mean([run.more[name] for run in runs]))
        record["faults"] = None
        if not any(None in run.picks for run in runs):
            shares = np.mean([self._fault_shares(run.picks) for run in runs], axis=0)
            record["faults"] = dict(zip([*KINDS, "any"], shares.tolist(), strict=True))
        if row.group == "ablations" and self.table.ours in self.measured:
            record["ablation"] = self._difference(row, self.table.ours)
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
