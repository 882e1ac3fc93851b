"""The CSV copy of the Hub's files: `train.csv`, `validation.csv` and `test.csv`."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from datamodules._corpora._columns import article_of, columns_to_read
from datamodules._corpora._corpus import SPLITS, Article, Corpus, Split, content_digest
from datamodules._corpora._lines import read_lines
from stas_core import UserError

_LONGEST_FIELD = 1 << 26  # characters; finite, so that a stray quote cannot swallow the file
_REMEDY = "If the file was cut short, copy it again; otherwise mend that row's commas and quotes."


class CsvCorpus(Corpus):
    layout = "csv"

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        corpus = cls(folder)
        return corpus if any(map(corpus.has, SPLITS)) else None

    def has(self, split: Split) -> bool:
        return self._path(split).is_file()

    def _read(self, split: Split) -> Iterator[Article]:
        path = self._path(split)
        records = _records(path)
        _, header = next(records, (0, []))
        columns = {name: header.index(name) for name in columns_to_read(path, header, split)}
        for number, (line, fields) in enumerate(records, 1):
            if len(fields) != len(header):
                raise UserError(
                    f"{path}, line {line}: the header has {len(header)} fields and this row has "
                    f"{len(fields)}. {_REMEDY}"
                )
            yield article_of({name: fields[i] for name, i in columns.items()}, split, number)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(self._path(split))]

    def _expected(self, split: Split) -> str:
        return self._path(split).name

    def _path(self, split: Split) -> Path:
        return self.folder / f"{split}.csv"


def _records(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line that it starts on. A blank line is no record."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    reader = csv.reader(read_lines(path), strict=True)
    line = 1
    try:
        for fields in reader:
            if fields:
                yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: not valid CSV ({error}). {_REMEDY}") from None
