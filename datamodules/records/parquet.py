"""Parquet, a few rows at a time, and only the columns that are wanted."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from datamodules.records.columns import Column, fold
from datamodules.records.record import Record
from datamodules.records.source import source_name
from stas_core import UserError

PARQUET_MAGIC = b"PAR1"
_BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 20  # without a buffer, a whole row group is read at once


def parquet_records(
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
            if file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC:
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
