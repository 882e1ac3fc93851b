"""The CSV copy of the Hub's files: `train.csv`, `validation.csv` and `test.csv`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from datamodules._corpora._columns import read_articles
from datamodules._corpora._corpus import SPLITS, Article, Corpus, Split, content_digest


class CsvCorpus(Corpus):
    layout = "csv"

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        corpus = cls(folder)
        return corpus if any(map(corpus.has, SPLITS)) else None

    def has(self, split: Split) -> bool:
        return self._path(split).is_file()

    def _read(self, split: Split) -> Iterator[Article]:
        return read_articles([self._path(split)], split)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(self._path(split))]

    def _expected(self, split: Split) -> str:
        return self._path(split).name

    def _path(self, split: Split) -> Path:
        return self.folder / f"{split}.csv"
