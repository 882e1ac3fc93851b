"""The STAS authors' layout: one document a line, its sentences joined by `<S_SEP>`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from datamodules.corpora.corpus import (
    NEEDS_SUMMARIES,
    SPLITS,
    Article,
    Corpus,
    Split,
    content_digest,
    numbered_id,
)
from datamodules.corpora.lines import read_lines
from stas_core import UserError
from stas_core.files import fingerprint

_STEMS = {"train": "train", "validation": "valid", "test": "test"}
_SEPARATOR = "<S_SEP>"


class StasCorpus(Corpus):
    layout = "stas"
    is_presplit = True

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        corpus = cls(folder)
        return corpus if any(map(corpus.has, SPLITS)) else None

    def has(self, split: Split) -> bool:
        return self._path(split, "article").is_file()

    def supervised_fingerprint(self) -> str:
        articles = self.fingerprint("train")
        return fingerprint([articles, content_digest(self._files("train", supervised=True)[1])])

    def _read(self, split: Split, *, supervised: bool = False) -> Iterator[Article]:
        self._check_line_counts(split)
        paths = self._files(split, supervised=supervised)
        files = [map(_one_sentence_a_line, read_lines(path)) for path in paths]
        for number, (text, *summary) in enumerate(zip(*files, strict=True), 1):
            yield Article(numbered_id(split, number), text, "".join(summary))

    def _read_supervised(self) -> Iterator[Article]:
        return self._read("train", supervised=True)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(path) for path in self._files(split)]

    def _expected(self, split: Split) -> str:
        return self._path(split, "article").name

    def _files(self, split: Split, *, supervised: bool = False) -> list[Path]:
        articles, summaries = self._path(split, "article"), self._path(split, "summary")
        if split == "train" and not supervised:
            return [articles]
        if not summaries.is_file():
            remedy = f"Add it, with a summary for each line of {articles.name}."
            raise UserError(f"{summaries} is missing. {NEEDS_SUMMARIES if supervised else remedy}")
        return [articles, summaries]

    def _check_line_counts(self, split: Split) -> None:
        """Even where no summary is read, their count still shows a file that was cut short."""
        articles, summaries = self._path(split, "article"), self._path(split, "summary")
        if summaries.is_file() and (left := _lines(articles)) != (right := _lines(summaries)):
            raise UserError(
                f"{articles} has {left:,} lines and {summaries.name} has {right:,}. Each needs "
                "one line a document: copy the shorter one again."
            )

    def _path(self, split: Split, kind: str) -> Path:
        return self.folder / f"{_STEMS[split]}.{kind}"


def _one_sentence_a_line(line: str) -> str:
    return "\n".join(filter(None, map(str.strip, line.split(_SEPARATOR))))


def _lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)
