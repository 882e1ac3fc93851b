"""Candidates beside their references, from one file of rows or from parallel files."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from datamodules.records.columns import (
    IDS,
    SUMMARIES,
    Column,
    Lists,
    Record,
    fold,
    id_of,
    is_flat,
    is_missing,
    summaries_in,
)
from datamodules.records.csv import check_whole
from datamodules.records.formats import (
    FORMATS,
    OPENS_AN_OBJECT,
    parse_records,
    read_records,
    suffix_of,
)
from datamodules.records.source import read_text, source_name
from experiments.scored_texts import (
    CANDIDATES,
    LATER_CANDIDATES,
    Doubts,
    Given,
    Sentences,
    given,
    sentences_of,
)
from stas_core import UserError
from stas_core.console import notice

_SHAPE = '{"candidate": TEXT, "references": [TEXT, ...]}'
_SEVERAL = (
    'each string in "{}" counts as a reference of its own. If they are the sentences of one, write '
    "[[...]], or set reference_list=sentences."
)
_ONE = (
    'the strings in "{}" count as the sentences of one reference. If each is a reference of its '
    "own, set reference_list=references."
)
_ONE_DOCUMENT = (
    "each row's lists were read as one document's. If each item is a document, give a single "
    '{"predictions": [...], "references": [...]}.'
)
_ID = Column("id", IDS, "", is_needed=False, is_ranked=True)
_OPENS_A_LIST = re.compile(r'\s*\[[\s\[]*"')


@dataclass(frozen=True)
class Layout:
    candidate_column: str | None = None
    reference_column: str | None = None
    reference_list: Lists = "auto"
    split: bool = True


class Pairs(NamedTuple):
    candidates: list[Sentences]
    references: list[list[Sentences]]
    notes: list[str]
    is_split: bool  # whether the suite divided any text into sentences


class _Item(NamedTuple):
    """One document's part of a file."""

    place: str
    id: str | None
    texts: list[Any]


def read_pairs(sources: Sequence[str], layout: Layout = Layout()) -> Pairs:
    """One file holds both. Of several, the first holds the candidates."""
    doubts = Doubts()
    read = _from_one if len(sources) == 1 else _from_several
    candidates, references = [], []
    for candidate, own in read(sources, layout, doubts):
        candidates.append(candidate)
        references.append(own)
    flat = [each for own in references for each in own]
    ours = sentences_of(candidates, "candidate", doubts, layout.split)
    theirs = iter(sentences_of(flat, "reference", doubts, layout.split))
    grouped = [[next(theirs) for _ in own] for own in references]
    return Pairs(ours, grouped, doubts.announce(), doubts.has_split)


def _from_one(
    sources: Sequence[str], layout: Layout, doubts: Doubts
) -> Iterator[tuple[Given, list[Given]]]:
    """The first record decides which keys the others must have."""
    [source], columns = sources, _columns(layout)
    names: list[list[str]] = []
    is_parallel = True  # whether every row has two flat lists of one length
    for record in read_records(source, columns):
        check_whole(record)
        names = names or [_names(column, record) for column in columns]
        if names[0] == names[1] and not layout.candidate_column:
            raise UserError(
                f"{record.place} has no references. Pass the file of references as the next "
                "argument."
            )
        for name in (name for own in names for name in own if name not in record.cells):
            raise UserError(f'{record.place} has no "{name}". Write each line as {_SHAPE}.')
        candidate = given(record.value(names[0][0]), record.place, "the candidate")
        texts = _references(record, names[1], layout.reference_list)
        yield candidate, _checked(record.place, texts)
        cells = [record.value(own[0]) for own in names]
        is_parallel &= all(map(is_flat, cells)) and len(cells[0]) == len(cells[1]) > 1
        if layout.reference_list == "auto":
            doubts.add(record.place, _list_doubts(record, names[1]))
    if not names:
        raise UserError(f"{source_name(source)} has no documents. Write each line as {_SHAPE}.")
    if is_parallel:
        doubts.add(record.place, [_ONE_DOCUMENT])
    chosen = layout.candidate_column, layout.reference_column
    if not all(chosen) and names != [[chosen[0] or "candidate"], [chosen[1] or "references"]]:
        notice(f'Scoring "{names[0][0]}" against "{", ".join(names[1])}".')


def _from_several(
    sources: Sequence[str], layout: Layout, doubts: Doubts
) -> Iterator[tuple[Given, list[Given]]]:
    if list(sources).count("-") > 1:
        raise UserError("standard input can be read only once. Give a file for the others.")
    ours, theirs = _columns(layout)
    ours = replace(ours, usual=(*ours.usual, "summary"))
    files = [
        _items(source, theirs if i else ours, layout, doubts) for i, source in enumerate(sources)
    ]
    count = max(
        (n for own in files for n, item in enumerate(own, 1) if item.texts != [""]), default=0
    )
    if not count:
        raise UserError(f"{source_name(sources[0])} has no summaries. Write one on each line.")
    if any(len(own) < count for own in files):
        sizes = (
            f"{source_name(s)} has {len(own[:count]):,}"
            for s, own in zip(sources, files, strict=True)
        )
        raise UserError(
            f"the files differ in their number of summaries: {', '.join(sizes)}. Give each "
            "document one line in every file, empty if it has no summary there."
        )
    for first, *others in zip(*(own[:count] for own in files), strict=True):
        for other in (
            each for each in others if None not in (each.id, first.id) and each.id != first.id
        ):
            raise UserError(
                f"{first.place} has the id '{first.id}', and {other.place} has '{other.id}'. Put "
                "the files in the same order."
            )
        filled = [each for each in others if each.texts != [""]] or others[:1]
        references = [text for each in filled for text in _checked(each.place, each.texts)]
        yield given(first.texts[0], first.place, "the candidate"), references


def _items(source: str, column: Column, layout: Layout, doubts: Doubts) -> list[_Item]:
    """A file's rows, the items of its JSON list, or else its lines."""
    name, kind = source_name(source), FORMATS.get(suffix_of(source))
    if kind in ("csv", "parquet"):
        return _rows(read_records(source, [column, _ID]), column, layout, doubts)
    text = read_text(source)
    if OPENS_AN_OBJECT.match(text):
        return _rows(parse_records([text], name, "jsonl", [column]), column, layout, doubts)
    if column.given:
        raise UserError(f"{name} has no columns. Leave {column.holds}_column out.")
    items, unit = [line.strip() for line in text.removesuffix("\n").split("\n")], "line"
    if kind or _OPENS_A_LIST.match(text):
        with suppress(ValueError, RecursionError):
            is_array = text.lstrip()[:1] == "[" and suffix_of(source) not in (".jsonl", ".ndjson")
            items = json.loads(text if is_array else f"[{','.join(filter(None, items))}]")
            unit = "item"
        if kind and unit == "line":
            raise UserError(
                f"{name} is not valid JSON. Fix it, or rename it to end in .txt if it is plain "
                "text with one summary per line."
            )
    is_reference = column.holds == "reference"
    return [
        _Item(
            f"{name}, {unit} {n}",
            None,
            summaries_in(each, "references", layout.reference_list) if is_reference else [each],
        )
        for n, each in enumerate(items, 1)
    ]


def _rows(records: Iterator[Record], column: Column, layout: Layout, doubts: Doubts) -> list[_Item]:
    items: list[_Item] = []
    for record in records:
        check_whole(record)
        if not items:
            names = _names(column, record)
            notice(f'{record.file}: taking the {column.holds}s from "{", ".join(names)}".')
        for name in (name for name in names if name not in record.cells):
            raise UserError(f'{record.place} has no "{name}". Give it to every row.')
        if column.holds == "candidate":
            texts = [record.value(names[0])]
        else:
            texts = _references(record, names, layout.reference_list)
            if layout.reference_list == "auto":
                doubts.add(record.place, _list_doubts(record, names))
        ids = [id_of(record.cells.get(name)) for name in _ID.find(record.columns, record.place)]
        items.append(_Item(record.place, next(iter(ids), None), texts))
    return items


def _columns(layout: Layout) -> list[Column]:
    usual = {"candidate": (*CANDIDATES, *LATER_CANDIDATES), "reference": SUMMARIES}
    return [
        Column(
            holds,
            names,
            f"Name the {holds}'s column as {holds}_column=NAME.",
            getattr(layout, f"{holds}_column"),
            is_first_sure=True,
            takes_several=holds == "reference",
        )
        for holds, names in usual.items()
    ]


def _names(column: Column, record: Record) -> list[str]:
    present = set(map(fold, record.columns))
    if column.holds == "candidate" and not column.given:
        if {"summary", "spans", "selected"} <= present:  # as `summarize` writes it
            return ["summary"]
        usual = next(filter(present.intersection, (CANDIDATES, LATER_CANDIDATES)), column.usual)
        column = replace(column, usual=usual)
    return column.require(record.columns, record.place)


def _checked(place: str, texts: list[Any]) -> list[Given]:
    references = [given(text, place, f"reference {n}") for n, text in enumerate(texts, 1)]
    for number, (_, text) in enumerate(references, 1):
        if not "".join(text).strip():
            raise UserError(f"{place}: reference {number} is empty. Fill it in or remove it.")
    if not references:
        raise UserError(f"{place} has no reference. Give it at least one text.")
    return references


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
