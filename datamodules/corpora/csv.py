"""The CSV copy of the Hub's files: `train.csv`, `validation.csv` and `test.csv`.

A split's fingerprint is its file's digest, so how a file is read must never change. Strict CSV in
UTF-8 is therefore taken to the letter, and only other files go to the reader that forgives.
"""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from datamodules.corpora.columns import read_articles, text_columns
from datamodules.corpora.corpus import SPLITS, Article, Corpus, Split, content_digest
from datamodules.corpora.lines import read_lines
from datamodules.records import Record
from datamodules.records.csv import allow_long_fields
from stas_core import UserError


class CsvCorpus(Corpus):
    layout = "csv"

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        corpus = cls(folder)
        return corpus if any(map(corpus.has, SPLITS)) else None

    def has(self, split: Split) -> bool:
        return self._path(split).is_file()

    def _read(self, split: Split, *, supervised: bool = False) -> Iterator[Article]:
        path = self._path(split)
        if _is_strict(path, text_columns(split)):
            return read_articles(
                [path], split, lambda *_: _strict_records(path), supervised=supervised
            )
        return read_articles([path], split, supervised=supervised)

    def _read_supervised(self) -> Iterator[Article]:
        return self._read("train", supervised=True)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(self._path(split))]

    def _expected(self, split: Split) -> str:
        return self._path(split).name

    def _path(self, split: Split) -> Path:
        return self.folder / f"{split}.csv"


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
