"""Reads a file of records in its format: JSON, CSV, or parquet a few rows at a time."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Literal

from datamodules.records.columns import Column, Record, fold
from datamodules.records.csv import csv_records
from datamodules.records.json import json_records
from datamodules.records.source import byte_blocks, source_name, text_blocks
from stas_core import UserError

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

_PARQUET_MAGIC = b"PAR1"
_BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 20  # without a buffer, a whole row group is read at once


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
    if first.startswith(_PARQUET_MAGIC) or named == "parquet":
        return _parquet_records(source, blocks, columns)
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


def _parquet_records(
    source: str, blocks: Iterator[bytes], columns: Sequence[Column]
) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    name, done = source_name(source), 0
    wanted = {each for column in columns for each in column.names}
    raw = {each for column in columns if column.keeps_bytes for each in column.names}
    with _seekable(source, blocks) as stream:
        try:
            file = pq.ParquetFile(
                stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )
            present = tuple(file.schema_arrow.names)
            for column in columns:
                column.require(present, name)
            read = [each for each in dict.fromkeys(present) if fold(each) in wanted]
            for batch in file.iter_batches(_BATCH_ROWS, columns=read, use_threads=False):
                arrays = list(zip(batch.schema.names, batch.columns, strict=True))[::-1]
                for index in range(len(batch)):
                    cells = {key: array[index].as_py() for key, array in arrays}
                    for key, cell in cells.items():
                        if isinstance(cell, bytes) and fold(key) not in raw:
                            cells[key] = cell.decode()  # as Impala and old Spark store text
                    yield Record(name, f"row {done + 1}", present, cells)
                    done += 1
        except UnicodeDecodeError:
            raise _damaged(source, f"row {done + 1} is not valid UTF-8") from None
        except (pa.ArrowException, OSError) as error:
            place = f"after row {done}: " if done else ""
            raise _damaged(source, place + " ".join(str(error).split()).rstrip(".")) from None
        if done != file.metadata.num_rows:
            raise _damaged(source, f"it gave {done} of its {file.metadata.num_rows} rows")


@contextmanager
def _seekable(source: str, blocks: Iterator[bytes]) -> Iterator[IO[bytes]]:
    """Parquet is read from its end, so a pipe or a gzipped file is copied first."""
    if source != "-" and Path(source).is_file():
        with Path(source).open("rb") as file:
            if file.read(len(_PARQUET_MAGIC)) == _PARQUET_MAGIC:
                yield file
                return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(blocks)
        yield copy


def _damaged(source: str, cause: str) -> UserError:
    # In the Hugging Face cache, deleting only the link would bring the same bytes back.
    target = Path(source).resolve() if Path(source).is_symlink() else "it"
    return UserError(
        f"{source_name(source)} is truncated or damaged ({cause}). Delete {target} and get it "
        "again."
    )
