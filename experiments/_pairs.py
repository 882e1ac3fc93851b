"""Candidates and their references, from a user's JSON Lines, CSV or parquet file."""

from collections.abc import Iterator
from typing import Any

from datamodules.records.columns import (
    SUMMARIES,
    Column,
    Lists,
    Record,
    is_flat,
    is_missing,
    summaries_in,
)
from datamodules.records.csv import check_whole
from datamodules.records.formats import read_records
from datamodules.records.source import source_name
from experiments._scored_texts import Doubts, Sentences, doubts_about, sentences_of
from stas_core import UserError
from stas_core.console import notice

CANDIDATES = (
    *("candidate", "prediction", "hypothesis", "output", "generated"),
    *("generated_summary", "predicted_summary", "system_summary"),
)
_SHAPE = '{"candidate": TEXT, "references": [TEXT, ...]}'
_SEVERAL = (
    'each string in "{}" counts as a reference of its own. If they are the sentences of one, write '
    "[[...]], or set reference_list=sentences."
)
_ONE = (
    'the strings in "{}" count as the sentences of one reference. If each is a reference of its '
    "own, set reference_list=references."
)


def read_pairs(
    source: str, candidate: str | None = None, reference: str | None = None, lists: Lists = "auto"
) -> tuple[list[Sentences], list[list[Sentences]]]:
    """The first record decides which keys the others must have."""
    columns = [
        _column("candidate", CANDIDATES, candidate),
        _column("reference", SUMMARIES, reference),
    ]
    candidates, all_references = [], []
    names: list[list[str]] = []
    doubts = Doubts()
    for record in read_records(source, columns):
        check_whole(record)
        names = names or [column.require(record.columns, record.place) for column in columns]
        for name in (name for own in names for name in own if name not in record.cells):
            raise UserError(f'{record.place} has no "{name}". Write each line as {_SHAPE}.')
        given, texts = record.value(names[0][0]), _references(record, names[1], lists)
        candidates.append(sentences_of(given, f"{record.place}: the candidate"))
        references = []
        for number, text in enumerate(texts, start=1):
            subject = f"{record.place}: reference {number}"
            references.append(sentences_of(text, subject))
            if not "".join(references[-1]).strip():
                raise UserError(f"{subject} is empty. Fill it in or remove it.")
        all_references.append(references)
        doubts.add(record.place, doubts_about([given, *texts]))
        if lists == "auto":
            doubts.add(record.place, _list_doubts(record, names[1]))
    if not candidates:
        raise UserError(f"{source_name(source)} has no documents. Write each line as {_SHAPE}.")
    doubts.announce()
    expected = [[candidate or "candidate"], [reference or "references"]]
    if not (candidate and reference) and names != expected:
        notice(f'Scoring "{names[0][0]}" against "{", ".join(names[1])}".')
    return candidates, all_references


def _column(holds: str, usual: tuple[str, ...], given: str | None) -> Column:
    remedy = f"Name the {holds}'s column as {holds}_column=NAME."
    is_several = holds == "reference"
    return Column(holds, usual, remedy, given, is_first_sure=True, takes_several=is_several)


def _references(record: Record, names: list[str], lists: Lists) -> list[Any]:
    """Of several columns, some may be empty. CSV has no null but its spellings."""
    cells = {name: record.value(name) for name in names}
    is_lenient = len(names) > 1 or not record.is_typed
    texts = [
        text
        for name, cell in cells.items()
        if cell not in (None, []) and not (is_lenient and is_missing(cell))
        for text in summaries_in(cell, name, lists)
    ]
    if not texts:
        raise UserError(f'{record.place} has no reference. Give "{names[0]}" at least one text.')
    return texts


def _list_doubts(record: Record, names: list[str]) -> Iterator[str]:
    for name in names:
        if is_flat(cell := record.value(name)) and len(cell) > 1:
            if len(summaries_in(cell, name, "auto")) == 1:
                yield _ONE.format(name)
            elif not any("\n" in text for text in cell):
                yield _SEVERAL.format(name)
