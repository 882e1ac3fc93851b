"""Texts that a user wants scored: reading them and their references, and doubts about them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from datamodules.records.columns import (
    SUMMARIES,
    Column,
    Lists,
    Record,
    composed,
    has_several_sentences,
    is_flat,
    is_missing,
    summaries_in,
)
from datamodules.records.csv import check_whole
from datamodules.records.formats import read_records
from datamodules.records.source import source_name
from evaluation.stemmer import has_words
from stas_core import UserError
from stas_core.console import notice

Sentences = list[str]

_BREAK_MARK = re.compile(r"\\n|<n>|<q>|</t>|<S_SEP>|_x000D_")  # from exports and other systems
_UNSPLIT = (
    "a string seems to hold several sentences on one line. They count as one, which changes "
    "ROUGE-L. Give a list of sentences, or put each on its own line."
)
_MARKED = (
    "a text holds the characters {}, which are scored as text and end no sentence. If they stand "
    "for a line break, replace them with one."
)
_WORDLESS = "a text has no ASCII letter or digit, so ROUGE can match nothing in it."
_DECOMPOSED = (
    "a text was put in Unicode's composed form (NFC) before it was scored. ROUGE-1.5.5.pl does not "
    "do that, and may give this file another score."
)


def sentences_of(text: Any, subject: str) -> Sentences:
    if isinstance(text, str):
        return composed(text).split("\n")
    if isinstance(text, list) and all(isinstance(sentence, str) for sentence in text):
        return list(map(composed, text))
    raise UserError(f"{subject} is not a text. Give a string, or a list of sentences as strings.")


def doubts_about(texts: list[str | Sentences]) -> Iterator[str]:
    """What is valid, but may not give the score that its author meant."""
    parts = [part for text in texts for part in ([text] if isinstance(text, str) else text)]
    if any(map(_seems_unsplit, texts)):
        yield _UNSPLIT
    if mark := _BREAK_MARK.search(" ".join(parts)):
        yield _MARKED.format(mark[0])
    if not all(map(has_words, texts)):
        yield _WORDLESS
    if any(part != composed(part) for part in parts):
        yield _DECOMPOSED


class Doubts:
    """One notice for each, however many rows raise it."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = defaultdict(list)

    def add(self, place: str, doubts: Iterable[str]) -> None:
        for doubt in doubts:
            self._places[doubt].append(place)

    def announce(self) -> None:
        for doubt, (first, *others) in self._places.items():
            places = f"{first} and {len(others):,} more" if others else first
            notice(f"{places}: {doubt}")


def _seems_unsplit(text: str | Sentences) -> bool:
    return isinstance(text, str) and "\n" not in text.strip() and has_several_sentences(text)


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
