"""The fiction table on one split."""

import numpy as np

from datamodules.corpora.corpus import Split
from experiments._fiction.exhibits import Exhibits, error_and_variance, explained
from experiments._fiction.pipeline import FictionPipeline
from experiments._fiction.systems import ScoreAndSelect
from experiments._measuring.column import Column
from experiments._measuring.verdicts import Comparison, Comparisons
from experiments._systems.base import Record
from experiments._tables import Claim, Row, Table

_MEANS = ("words", "sentences", "objective", "drawn", "seconds", "exact")


class FictionColumn(Column):
    def __init__(self, table: Table, split: Split, pipeline: FictionPipeline) -> None:
        super().__init__(table, "fiction", split, pipeline)
        self._exhibits = Exhibits(pipeline, split)

    def exhibits(self) -> Record:
        """Those whose scorer has a row in this run."""
        published, own = self.table.published, self._exhibits
        record: Record = {"split": self.split, "story": own.story, "along": {}}
        if "svr" in self.measured:
            error, variance = map(float, error_and_variance(own.svr_sums().sum(0)))
            record["svr"] = {"error": error, "variance": variance, "published": published["svr"]}
        if "multinomial_nb" in self.measured:
            known = published["features"]
            record["features"] = [f | {"published": known.get(f["id"])} for f in own.features()]
        if "textrank" in self.measured:
            record["keywords"] = own.keywords()
        for row in (row for row in self.table.rows if row.group == "paper"):
            if isinstance(system := self.systems.get(row.id, [None])[0], ScoreAndSelect):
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
        if claim.first not in self.measured:
            return None
        sums = self._exhibits.svr_sums()
        return [Comparison(None, lambda weights: explained(weights @ sums)[:, None], len(sums))]

    def _published_value(self, row: Row, claim: Claim) -> float | None:
        if claim.measure == "r2":
            svr = self.table.published["svr"]
            return 1 - svr["error"] / svr["variance"]
        return row.published_score and 100 * row.published_score
