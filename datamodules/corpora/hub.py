"""CNN/DailyMail as the Hugging Face Hub has it: parquet shards, their CSV copy, and the download.

A split's fingerprint is its file's digest, so how a file is read must never change. Strict CSV in
UTF-8 is therefore taken to the letter, and only other files go to the reader that forgives.
"""

import csv
import errno
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from datamodules.corpora.corpus import (
    NEEDS_SUMMARIES,
    OWN_CORPUS,
    SPLITS,
    Article,
    Corpus,
    Split,
    content_digest,
    download_failure,
    numbered_id,
    read_lines,
)
from datamodules.downloads import DownloadError, fetch, with_retries
from datamodules.records.columns import Column, Record
from datamodules.records.csv import allow_long_fields, check_whole
from datamodules.records.formats import read_records
from stas_core import UserError
from stas_core.console import notice

_SHARD_NAME = re.compile(
    r"(?P<split>[a-z]+)(-(?P<index>\d{5})-of-(?P<total>\d{5})(-\w+)?)?\.parquet"
)

_REPOSITORY = "abisee/cnn_dailymail"
_REVISION = "96df5e686bee6baa90b8bee7c28b81fa3fa6223d"
_SHARDS = {"train": 3, "validation": 1, "test": 1}
_FEW_ARTICLES = 20_000
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS, errno.ENOTDIR)

_REMEDY = f"CNN/DailyMail has 'article' and 'highlights', each one string. {OWN_CORPUS}"


class ParquetCorpus(Corpus):
    """`train-00000-of-00003.parquet` and its like."""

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
            match
            for path in sorted(folder.iterdir())
            if (match := _SHARD_NAME.fullmatch(path.name))
        ]
        files = {split: [folder / n[0] for n in names if n["split"] == split] for split in SPLITS}
        return cls(folder, files) if any(files.values()) else None

    def has(self, split: Split) -> bool:
        return bool(self._files.get(split))

    def _read(self, split: Split) -> Iterator[Article]:
        return _read_articles(self._shards(split), split)

    def _read_supervised(self) -> Iterator[Article]:
        return _read_articles(self._shards("train"), "train", supervised=True)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(path) for path in self._shards(split)]

    def _expected(self, split: Split) -> str:
        return f"{split}.parquet or the shards {split}-*-of-*.parquet"

    def _shards(self, split: Split) -> Sequence[Path]:
        """A split's files, which must be one whole set."""
        files = self._files[split]
        if self._chosen:
            return files
        names = [match for path in files if (match := _SHARD_NAME.fullmatch(path.name))]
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
                f"{self.folder / _shard_name(split, missing[0], total)} is missing: only "
                f"{len(indices)} of the {total} {split} shards are there. Download the rest."
            )
        return files


class CsvCorpus(Corpus):
    """`train.csv`, `validation.csv` and `test.csv`."""

    layout = "csv"

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        corpus = cls(folder)
        return corpus if any(map(corpus.has, SPLITS)) else None

    def has(self, split: Split) -> bool:
        return self._path(split).is_file()

    def _read(self, split: Split, *, supervised: bool = False) -> Iterator[Article]:
        path = self._path(split)
        if _is_strict(path, _text_columns(split)):
            return _read_articles(
                [path], split, lambda *_: _strict_records(path), supervised=supervised
            )
        return _read_articles([path], split, supervised=supervised)

    def _read_supervised(self) -> Iterator[Article]:
        return self._read("train", supervised=True)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(self._path(split))]

    def _expected(self, split: Split) -> str:
        return self._path(split).name

    def _path(self, split: Split) -> Path:
        return self.folder / f"{split}.csv"


def download_cnndm(splits: Sequence[Split], training_articles: int | None = None) -> Corpus:
    """A corpus of just these splits. Files in the Hugging Face cache need no network.

    A few `training_articles` come from the last shard alone, which saves two thirds of the bytes.
    """
    names = {split: _file_names(split) for split in splits}
    if "train" in names and training_articles and training_articles <= _FEW_ARTICLES:
        names["train"] = names["train"][-1:]  # Daily Mail, like most of the other splits
    paths = {name: path for each in names.values() for name in each if (path := _cached(name))}
    if missing := [name for each in names.values() for name in each if name not in paths]:
        _check_reachable(missing)
        notice(f"Downloading {', '.join(missing)} from {_REPOSITORY}.")
        paths |= {name: _download(name) for name in missing}
    folder = next((path.parent for path in paths.values()), Path(_REPOSITORY))
    files = {split: [paths[name] for name in each] for split, each in names.items()}
    return ParquetCorpus(folder, files, chosen=True)


def _text_columns(split: Split) -> list[str]:
    return ["article"] if split == "train" else ["article", "highlights"]


def _read_articles(
    paths: Sequence[Path],
    split: Split,
    read: Callable[[str, Sequence[Column]], Iterator[Record]] = read_records,
    *,
    supervised: bool = False,
) -> Iterator[Article]:
    """Only a column spelled `id` gives ids: they decide the sample, which is cached by the file."""
    columns = [Column(name, (), _REMEDY, name) for name in _text_columns(split)]
    if supervised:
        columns.append(Column("highlights", (), NEEDS_SUMMARIES, "highlights"))
    columns.append(Column("id", (), _REMEDY, "id", is_needed=False, keeps_bytes=True))
    number = 0
    for path in paths:
        found: list[list[str]] = []
        for record in read(str(path), columns):
            check_whole(record)
            found = found or [column.require(record.columns, str(path)) for column in columns]
            number += 1
            own_id = record.cells.get("id")
            text, *highlights = (_text(record, name) for [name] in found[:-1])
            name = "" if own_id is None else str(own_id).strip()
            yield Article(name or numbered_id(split, number), text, "".join(highlights))


def _text(record: Record, name: str) -> str:
    cell = record.cells.get(name)
    if not isinstance(cell, str | None):
        raise UserError(
            f"{record.place}: the column '{name}' holds {type(cell).__name__}, not text. {_REMEDY}"
        )
    return cell or ""


def _shard_name(split: Split, index: int, total: int) -> str:
    return f"{split}-{index:05d}-of-{total:05d}.parquet"


def _is_strict(path: Path, needed: list[str]) -> bool:
    try:
        rows = _strict_rows(path)
        header = next(rows, [])
        has_columns = all(header.count(name) == 1 for name in needed)
        return has_columns and all(len(row) == len(header) for row in rows)
    except (csv.Error, UserError):
        return False


def _strict_records(path: Path) -> Iterator[Record]:
    rows = _strict_rows(path)
    header = tuple(next(rows))
    for number, row in enumerate(rows, 1):
        yield Record(str(path), f"row {number}", header, dict(zip(header, row, strict=True)))


def _strict_rows(path: Path) -> Iterator[list[str]]:
    allow_long_fields()
    return filter(None, csv.reader(read_lines(path), strict=True))


def _file_names(split: Split) -> list[str]:
    return [f"3.0.0/{_shard_name(split, i, _SHARDS[split])}" for i in range(_SHARDS[split])]


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(_REPOSITORY, name, revision=_REVISION, repo_type="dataset")
    return Path(path) if isinstance(path, str) else None


def _check_reachable(names: Sequence[str]) -> None:
    """With no network, give up in seconds where `hf_hub_download` would retry for minutes."""
    from huggingface_hub import constants, hf_hub_url
    from huggingface_hub.utils import build_hf_headers

    if constants.is_offline_mode():
        cause = "HF_HUB_OFFLINE is set, and the files are not in the cache"
        raise _failure(DownloadError(cause, is_offline=True))
    for name in names:
        url = hf_hub_url(_REPOSITORY, name, repo_type="dataset", revision=_REVISION)
        try:
            fetch(url, 1, build_hf_headers())
        except DownloadError as error:
            raise _failure(error) from error


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    def once(_: float) -> Path:
        try:
            return Path(hf_hub_download(_REPOSITORY, name, repo_type="dataset", revision=_REVISION))
        except Exception as error:  # the HTTP and Xet clients' errors have no other common base
            if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
                raise
            raise DownloadError(str(error) or type(error).__name__) from error

    try:
        return with_retries(once, (DownloadError,))
    except DownloadError as error:  # the network is there, as the check has just shown
        raise _failure(DownloadError(f"{name}: {error}")) from error


def _failure(error: DownloadError) -> Exception:
    source = f"CNN/DailyMail from the Hugging Face dataset {_REPOSITORY}"
    return download_failure(source, error, "data.cnndm")
