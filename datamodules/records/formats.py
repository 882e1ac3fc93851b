"""Telling a file's format, from its content first and then its name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

from datamodules.records.columns import Column
from datamodules.records.csv import csv_records
from datamodules.records.json import json_records
from datamodules.records.parquet import PARQUET_MAGIC, parquet_records
from datamodules.records.record import Record
from datamodules.records.source import byte_blocks, source_name, text_blocks

Format = Literal["jsonl", "csv", "parquet"]
FORMATS: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".parquet": "parquet",
    ".pq": "parquet",
}
OPENS_AN_OBJECT = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_LIKE_JSON = re.compile(r"\s*(?:[\[{]|\Z)")


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def read_records(source: str, columns: Sequence[Column] = ()) -> Iterator[Record]:
    """A table's header is the line that names the first of `columns`, and it must have each that
    is needed. JSON objects have no header, so their keys are the caller's to check.
    """
    name, named = source_name(source), FORMATS.get(suffix_of(source))
    blocks = byte_blocks(source)
    first = next(blocks)
    blocks = chain([first], blocks)
    if first.startswith(PARQUET_MAGIC) or named == "parquet":
        return parquet_records(source, blocks, columns)
    texts = text_blocks(blocks, name)
    start = next(texts)
    is_json = not columns or OPENS_AN_OBJECT.match(start) or (not named and _LIKE_JSON.match(start))
    return parse_records(
        chain([start], texts), name, "jsonl" if is_json else named or "csv", columns
    )


def parse_records(
    texts: Iterable[str], name: str, kind: Format, columns: Sequence[Column]
) -> Iterator[Record]:
    """Of text that is already decoded."""
    return (csv_records if kind == "csv" else json_records)(iter(texts), name, columns)
