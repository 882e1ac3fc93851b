"""Another system's summaries, from a user's file with one record for each document id."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from datamodules.corpora.corpus import Split
from datamodules.records.columns import IDS, Column, fold, id_of
from datamodules.records.csv import check_whole
from datamodules.records.formats import FORMATS, read_records
from experiments.config.request import Request
from experiments.config.settings import Genre
from experiments.config.table import Dataset, Row
from experiments.methods.base import Method, Record, Setup, Summaries, System
from experiments.methods.text import TextMethod
from experiments.scored_texts import CANDIDATES, Doubts, Given, given, sentences_of
from stas_core import Document, UserError
from stas_core.files import fingerprint, user_path

_REMEDY = 'Give each row {"id": ID, "candidate": TEXT} or {"id": ID, "selected": [0, 4, 2]}.'
_COLUMNS = (
    Column("id", IDS, _REMEDY, is_ranked=True),
    Column("summary", CANDIDATES, _REMEDY, is_needed=False, is_first_sure=True),
    Column("picks", ("selected",), _REMEDY, is_needed=False, is_first_sure=True),
)


class Output(NamedTuple):
    place: str
    candidate: list[str] | None
    selected: list[int] | None


@dataclass(frozen=True)
class Outputs:
    source: str
    by_id: dict[str, Output]
    digest: str
    notes: list[str]

    def summary(self, document: Document) -> list[str]:
        place, candidate, selected = self.by_id[document.id]
        if selected is None:
            return candidate or []
        if max(selected, default=0) >= len(document.sentences):
            raise UserError(
                f"{place} selects sentence {max(selected)}, but the article has only "
                f'{len(document.sentences)} here, counted from 0. Give its text as "candidate".'
            )
        return [document.sentences[i] for i in selected]


def system_name(source: str) -> str:
    endings = "|".join(map(re.escape, FORMATS))
    return re.sub(rf"({endings})?(\.gz)?$", "", Path(source).name, count=1, flags=re.IGNORECASE)


def read_outputs(source: str) -> Outputs:
    by_id: dict[str, Output] = {}
    written: dict[str, Given] = {}
    for record in read_records(str(user_path(source)), _COLUMNS):
        check_whole(record)
        place = record.place
        ids, texts, picks = (column.find(record.columns, place) for column in _COLUMNS)
        if picks and "candidate" not in map(fold, texts):
            texts = []  # beside picks, an `output` may be anything
        held = texts + picks
        if len(held) > 1:  # a table has both columns in every row
            held = [name for name in held if record.value(name) not in (None, "")]
        if not ids or (name := id_of(record.cells[ids[0]])) is None or len(held) != 1:
            raise UserError(f"{place} is not an output. {_REMEDY}")
        if name in by_id:
            raise UserError(f"{place} repeats the id '{name}'. Give each article one summary.")
        value = record.value(held[0], of_numbers=held != texts)
        if held == texts:
            by_id[name], written[name] = (
                Output(place, None, None),
                given(value, place, "the candidate"),
            )
        else:
            by_id[name] = Output(place, None, _picks(value, place))
    if not by_id:
        raise UserError(f"{source} has no outputs. {_REMEDY}")
    doubts = Doubts()
    for name, sentences in zip(
        written, sentences_of([*written.values()], "candidate", doubts), strict=True
    ):
        by_id[name] = by_id[name]._replace(candidate=sentences)
    digest = fingerprint({name: each[1:] for name, each in by_id.items()})
    return Outputs(source, by_id, digest, doubts.announce())


def _picks(picks: Any, place: str) -> list[int]:
    is_list = isinstance(picks, list) and all(type(i) is int and i >= 0 for i in picks)
    if not is_list or len(set(picks)) < len(picks):
        raise UserError(
            f'{place}: "selected" must list different sentence numbers from 0, as in [0, 4, 2].'
        )
    return picks


class Outside(Method):
    """`file` holds the outputs for the corpus `dataset`."""

    def __init__(self, row: Row, request: Request[Any], genre: Genre | None) -> None:
        super().__init__(row, request, genre)
        if "file" not in self.options:
            raise UserError("it needs a file of outputs. Give systems=FILE, or the option `file`.")

    def declared(self) -> dict[str, Any]:
        return {"file": str, "dataset": Dataset}

    def obstacle(self, checkpoint: Any) -> str | None:
        if self.options.get("dataset", self.settings.dataset) != self.settings.dataset:
            return f"To score outputs for this corpus, set dataset={self.settings.dataset}."
        return None

    def system(self, setup: Setup) -> System:
        file = self.options["file"]
        source = str(self.row.folder / user_path(file)) if self.row.place else file
        return _Outside(setup.data, setup.data.shared(source, lambda: read_outputs(source)))

    def for_text(self, name: str) -> TextMethod:
        raise UserError("a file of outputs cannot summarize a new text. Choose another method.")


class _Outside(System):
    is_seeded = False

    def __init__(self, data: Any, outputs: Outputs) -> None:
        super().__init__(data)
        self._outputs, self.notes = outputs, outputs.notes

    def recipe(self, split: Split) -> Record:
        return {"method": "outside", "outputs": self._outputs.digest}

    def facts(self, split: Split) -> Record:
        return {"outputs": self._outputs.digest}

    def lack(self, split: Split) -> str | None:
        """A file may leave out a whole split, but no part of one: rows share their documents."""
        documents, source = self.data.documents(split), self._outputs.source
        missing = [each.id for each in documents if each.id not in self._outputs.by_id]
        if len(missing) == len(documents):
            return f"{source} has none of the {split} articles, whose ids are like '{missing[0]}'."
        if missing:
            raise UserError(
                f"{source} lacks {len(missing):,} of the table's {len(documents):,} {split} "
                f"articles, such as '{missing[0]}'. Add them: selections.jsonl lists the ids."
            )
        self._summarize(split)  # which checks the sentence numbers
        return None

    def summaries(self, split: Split, rows: Sequence[int]) -> list[Sequence[str]]:
        return [self._outputs.summary(self.data.documents(split)[row]) for row in rows]

    def _summarize(self, split: Split) -> Summaries:
        documents = list(self.data.documents(split))
        picks = [self._outputs.by_id[document.id].selected for document in documents]
        choices = {"picks": picks, "tied": [False] * len(picks)}
        return list(map(self._outputs.summary, documents)), choices
