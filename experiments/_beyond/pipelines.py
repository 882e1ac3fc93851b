"""The two papers' pipelines, with the methods that neither paper has."""

from functools import cached_property

from datamodules.corpora.corpus import Split
from experiments._beyond.coverage import (
    Coverage,
    FictionCoverage,
    MatchedLead,
    NewsCoverage,
    Variant,
)
from experiments._beyond.peers import sumy_systems
from experiments._fiction.pipeline import FictionPipeline
from experiments._pipeline import Pipeline
from experiments._row_source import Unavailable
from experiments._systems.base import System
from experiments._tables import Row

_FROM_COVERAGE = ("coverage", "matched_lead")


class BeyondNews(Pipeline):
    def systems(self, row: Row) -> list[System] | Unavailable:
        if row.method == "sumy":
            return sumy_systems(self.settings, self.data, row.options["name"])
        if row.method in _FROM_COVERAGE:
            return [_system(row, self._coverage)]
        return super().systems(row)

    @cached_property
    def _coverage(self) -> Coverage:
        return NewsCoverage(self.settings, self.data)


class BeyondFiction(FictionPipeline):
    def systems(self, row: Row) -> list[System] | Unavailable:
        if row.method == "sumy":
            words = self.settings.fiction.word_limit - 1
            return sumy_systems(self.settings, self.data, row.options["name"], words)
        if row.method in _FROM_COVERAGE:
            return [_system(row, self._coverage)]
        return super().systems(row)

    @cached_property
    def _coverage(self) -> Coverage:
        return FictionCoverage(self.settings, self.data)

    def _splits_for(self, row: Row) -> list[Split]:
        return ["train"] if row.method in _FROM_COVERAGE else super()._splits_for(row)


def _system(row: Row, whole: Coverage) -> System:
    if row.method == "matched_lead":
        return MatchedLead(whole)
    return Variant(whole, row.options) if row.options else whole
