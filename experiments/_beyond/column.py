"""A column whose rows also say how long their summaries are, and how often they are at fault."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from experiments._measuring.column import Column
from experiments._measuring.figures import paired_difference
from experiments._systems.base import Record
from experiments._tables import Row
from stas_core.files import fingerprint
from summarizers.coverage.faults import KINDS, Faults
from summarizers.coverage.shipped import VERSION


class BeyondColumn(Column):
    def _identity(self, row: Row) -> Record:
        return super()._identity(row) | {"group": row.group}

    def _figures(self, row: Row) -> Record:
        assert self.pipeline is not None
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
        assert self.pipeline is not None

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
        assert self.pipeline is not None
        texts = [document.sentences for document in self.pipeline.data.documents(self.split)]
        return Faults.of(texts), np.cumsum([0, *map(len, texts)])[:-1].tolist()
