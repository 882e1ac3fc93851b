"""Candidates and their references, from a user's JSON Lines, CSV or parquet file."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from datamodules._records import Column, Record, check_whole, read_records, source_name
from datamodules._records._cells import (
    Lists,
    composed,
    has_several_sentences,
    is_flat,
    is_missing,
    summaries_in,
)
from datamodules._records._columns import SUMMARIES
from evaluation._tokens import has_words
from stas_core import UserError
from stas_core._console import notice

CANDIDATES = (
    *("candidate", "prediction", "hypothesis", "output", "generated"),
    *("generated_summary", "predicted_summary", "system_summary"),
)
_SHAPE = '{"candidate": TEXT, "references": [TEXT, ...]}'
UNSPLIT = (
    "a string seems to hold several sentences on one line. They count as one, which changes "
    "ROUGE-L. Give a list of sentences, or put each on its own line."
)
_SEVERAL = (
    'each string in "{}" counts as a reference of its own. If they are the sentences of one, write '
    "[[...]], or set reference_list=sentences."
)
_ONE = (
    'the strings in "{}" count as the sentences of one reference. If each is a reference of its '
    "own, set reference_list=references."
)
_WORDLESS = "a text has no ASCII letter or digit, so ROUGE can match nothing in it."
_DECOMPOSED = "a text is not in Unicode's composed form (NFC), and is scored as if it were."
Sentences = list[str]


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
    doubts = defaultdict(list)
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
        flat = _list_doubts(record, names[1]) if lists == "auto" else []
        for doubt in [*_doubts([given, *texts]), *flat]:
            doubts[doubt].append(record.place)
    if not candidates:
        raise UserError(f"{source_name(source)} has no documents. Write each line as {_SHAPE}.")
    for doubt, (first, *others) in doubts.items():
        notice(f"{first}{f' and {len(others):,} more' if others else ''}: {doubt}")
    if not (candidate and reference) and names != [
        [candidate or "candidate"],
        [reference or "references"],
    ]:
        notice(f'Scoring "{names[0][0]}" against "{", ".join(names[1])}".')
    return candidates, all_references


def sentences_of(text: Any, subject: str) -> Sentences:
    if isinstance(text, str):
        return composed(text).split("\n")
    if isinstance(text, list) and all(isinstance(sentence, str) for sentence in text):
        return list(map(composed, text))
    raise UserError(f"{subject} is not a text. Give a string, or a list of sentences as strings.")


def seems_unsplit(text: Any) -> bool:
    return isinstance(text, str) and "\n" not in text.strip() and has_several_sentences(text)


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


def _doubts(texts: list[Any]) -> Iterator[str]:
    """What is valid, but may not give the score that its author meant."""
    if any(map(seems_unsplit, texts)):
        yield UNSPLIT
    if not all(map(has_words, texts)):
        yield _WORDLESS
    parts = (part for text in texts for part in ([text] if isinstance(text, str) else text))
    if any(part != composed(part) for part in parts):
        yield _DECOMPOSED


def _list_doubts(record: Record, names: list[str]) -> Iterator[str]:
    for name in names:
        if is_flat(cell := record.value(name)) and len(cell) > 1:
            if len(summaries_in(cell, name, "auto")) == 1:
                yield _ONE.format(name)
            elif not any("\n" in text for text in cell):
                yield _SEVERAL.format(name)
