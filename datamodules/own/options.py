"""What a user may say of their corpus, and the columns that it leads to."""

from dataclasses import dataclass
from typing import NamedTuple

from datamodules.corpora.corpus import Split
from datamodules.records import Column
from datamodules.records.cells import Lists
from datamodules.records.columns import IDS, SUMMARIES, TEXTS

_NONE = "none"  # for an id or split column that is there, but is not to be used
_SPLITS = ("split", "partition")


class Columns(NamedTuple):
    text: Column
    summary: Column
    id: Column
    split: Column


@dataclass(frozen=True)
class Options:
    """The `data.*` settings of the same names."""

    text_column: str | None = None
    summary_column: str | None = None
    id_column: str | None = None
    split_column: str | None = None
    summary_list: Lists = "auto"
    validation_share: float | None = None
    test_share: float | None = None

    def columns(self, split: Split | None) -> Columns:
        """For a file that is named for `split`. Training, and a blind test, have no summaries."""
        summary = self.summary_column
        return Columns(
            Column("text", (*TEXTS, "sentences"), _remedy("text"), self.text_column),
            Column(
                "summary",
                SUMMARIES,
                _remedy("summary"),
                summary,
                is_needed=split == "validation" or (split is None and summary is not None),
                takes_several=True,
            ),
            _optional("id", IDS, self.id_column, is_needed=True),
            _optional("split", _SPLITS, self.split_column, is_needed=split is None),
        )


def _optional(holds: str, usual: tuple[str, ...], given: str | None, is_needed: bool) -> Column:
    if given == _NONE:
        usual, given = (), None
    is_needed = is_needed and given is not None
    return Column(holds, usual, _remedy(holds), given, is_needed, is_ranked=holds == "id")


def _remedy(holds: str) -> str:
    return f"Name the {holds}'s column as data.{holds}_column=NAME."
