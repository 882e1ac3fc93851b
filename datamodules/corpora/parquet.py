"""The Hub's layout: `train-00000-of-00003.parquet` and its like."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from datamodules.corpora.columns import read_articles
from datamodules.corpora.corpus import SPLITS, Article, Corpus, Split, content_digest
from stas_core import UserError

_NAME = re.compile(r"(?P<split>[a-z]+)(-(?P<index>\d{5})-of-(?P<total>\d{5})(-\w+)?)?\.parquet")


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
        return read_articles(self._shards(split), split)

    def _read_supervised(self) -> Iterator[Article]:
        return read_articles(self._shards("train"), "train", supervised=True)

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
