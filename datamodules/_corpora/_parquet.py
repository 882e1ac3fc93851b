"""The Hub's layout: `train-00000-of-00003.parquet` and its like."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

from datamodules._corpora._columns import TEXT_COLUMNS, article_of, columns_to_read
from datamodules._corpora._corpus import SPLITS, Article, Corpus, Split, content_digest
from stas_core import UserError

_NAME = re.compile(r"(?P<split>[a-z]+)(-(?P<index>\d{5})-of-(?P<total>\d{5})(-\w+)?)?\.parquet")
_LFS_POINTER = b"version https://git-lfs"
_BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 20  # without a buffer, a whole row group is read at once


class ParquetCorpus(Corpus):
    layout = "parquet"

    def __init__(
        self, folder: Path, files: Mapping[Split, Sequence[Path]], *, chosen: bool = False
    ) -> None:
        """Files that were `chosen`, and not found, may leave shards out."""
        super().__init__(folder)
        self._files, self._chosen = files, chosen

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        names = [
            match for path in sorted(folder.iterdir()) if (match := _NAME.fullmatch(path.name))
        ]
        files = {split: [folder / n[0] for n in names if n["split"] == split] for split in SPLITS}
        return cls(folder, files) if any(files.values()) else None

    def has(self, split: Split) -> bool:
        return bool(self._files.get(split))

    def _read(self, split: Split) -> Iterator[Article]:
        rows = chain.from_iterable(_rows(path, split) for path in self._shards(split))
        return (article_of(row, split, number) for number, row in enumerate(rows, 1))

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(path) for path in self._shards(split)]

    def _expected(self, split: Split) -> str:
        return f"{split}.parquet or the shards {split}-*-of-*.parquet"

    def _shards(self, split: Split) -> Sequence[Path]:
        """A split's files, which must be one whole set."""
        files = self._files[split]
        if self._chosen:
            return files
        names = [match for path in files if (match := _NAME.fullmatch(path.name))]
        indices = [int(name["index"] or 0) for name in names]
        totals = {int(name["total"] or 1) for name in names}
        total = max(totals)
        if len(totals) > 1 or len(set(indices)) < len(indices) or max(indices) >= total:
            raise UserError(
                f"{self.folder} mixes sets of {split} files: {', '.join(n[0] for n in names)}. "
                "Keep only one set."
            )
        if missing := sorted(set(range(total)) - set(indices)):
            raise UserError(
                f"{self.folder / shard_name(split, missing[0], total)} is missing: only "
                f"{len(indices)} of the {total} {split} shards are there. Download the rest."
            )
        return files


def shard_name(split: Split, index: int, total: int) -> str:
    return f"{split}-{index:05d}-of-{total:05d}.parquet"


def _rows(path: Path, split: Split) -> Iterator[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    done = 0
    with path.open("rb") as source:
        if source.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise UserError(f"{path} is a Git LFS pointer, not the data. Run `git lfs pull` there.")
        try:
            file = pq.ParquetFile(
                source, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )
            columns = columns_to_read(path, file.schema_arrow.names, split)
            for batch in file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
                for index in range(len(batch)):
                    row = {name: batch[name][index].as_py() for name in columns}
                    _check_texts(path, row, done + 1)
                    yield row
                    done += 1
        except UnicodeDecodeError:
            raise _damaged(path, f"row {done + 1} is not valid UTF-8") from None
        except (pa.ArrowException, OSError) as error:
            place = f"after row {done}: " if done else ""
            raise _damaged(path, place + " ".join(str(error).split()).rstrip(".")) from None
        if done != file.metadata.num_rows:
            raise _damaged(path, f"it gave {done} of its {file.metadata.num_rows} rows")


def _check_texts(path: Path, row: dict[str, Any], number: int) -> None:
    for name in TEXT_COLUMNS:
        if not isinstance(row.get(name), str | None):
            raise UserError(
                f"{path}, row {number}: the column '{name}' holds {type(row[name]).__name__}, not "
                "text. Store each article as one string, and its highlights as one, one a line."
            )


def _damaged(path: Path, cause: str) -> UserError:
    # In the Hugging Face cache, deleting only the link would bring the same bytes back.
    target = path.resolve() if path.is_symlink() else "it"
    return UserError(f"{path} is truncated or damaged ({cause}). Delete {target} and get it again.")
