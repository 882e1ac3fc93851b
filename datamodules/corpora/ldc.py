"""The New York Times corpus as the LDC released it (LDC2008T19), split by date and filtered.

Each month is read once, into a cache entry: a row for every article that counts towards the
split, and a compressed copy of those that the filter keeps.
"""

import json
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import numpy as np
import xxhash

from datamodules.corpora.corpus import SPLITS, Article, Corpus, Split
from datamodules.corpora.ldc_months import month_articles, month_state
from stas_core.console import progress
from stas_core.store import Store

_VERSION = 1  # raise it with any change to the reading of a file, to the filter or to the copy
_INDEX, _COPY = "index.npy", "articles.zlib"
# `start` and `size` place an article in the copy. One that was filtered out has size 0.
_ROW = np.dtype([("date", "i8"), ("id", "i8"), ("start", "i8"), ("size", "i4"), ("hash", "<u8")])
_FEWEST_WORDS = 50
_PAPER_SPLIT = (589_284, 32_736, 32_739)


class LdcCorpus(Corpus):
    layout = "ldc"

    def __init__(self, folder: Path, months: Sequence[Path], store: Store) -> None:
        super().__init__(folder)
        self._months, self._store = months, store

    def has(self, split: Split) -> bool:
        return len(self._splits[split][0]) > 0

    def _read(self, split: Split) -> Iterator[Article]:
        for month, rows in groupby(zip(*self._splits[split], strict=True), lambda pair: pair[0]):
            with (self._copies[month] / _COPY).open("rb") as file:
                for _, row in rows:
                    file.seek(row["start"])
                    yield Article(*json.loads(zlib.decompress(file.read(row["size"]))))

    def _digests(self, split: Split) -> list[str]:
        _, rows = self._splits[split]
        return [xxhash.xxh3_128_hexdigest(rows["hash"].tobytes())]

    def _expected(self, split: Split) -> str:
        return (
            "the rest of the release (no article in that part of the dates has a headline, a body "
            f"and an abstract of {_FEWEST_WORDS} words)"
        )

    @cached_property
    def _copies(self) -> list[Path]:
        entries = [
            self._store.entry("nyt-months", version=_VERSION, files=month_state(month))
            for month in progress(self._months, "Looking for changes in NYT", unit="month")
        ]
        unread = [
            pair for pair in zip(self._months, entries, strict=True) if not pair[1].is_ready()
        ]
        for month, entry in progress(unread, "Reading the NYT release, once", unit="month"):
            entry.ensure(partial(_copy, month))
        return [entry.path for entry in entries]

    @cached_property
    def _splits(self) -> dict[Split, tuple[np.ndarray, np.ndarray]]:
        """For each split, its articles' months and their rows."""
        indexes = [np.load(folder / _INDEX) for folder in self._copies]
        rows = np.concatenate(indexes)
        months = np.repeat(np.arange(len(indexes)), [len(index) for index in indexes])
        _, by_id = np.unique(rows["id"], return_index=True)  # the first copy of each
        by_date = by_id[np.argsort(rows["date"][by_id], kind="stable")]
        parts = np.split(by_date, split_ends(len(by_date)))
        kept = (part[rows["size"][part] > 0] for part in parts)
        return {split: (months[i], rows[i]) for split, i in zip(SPLITS, kept, strict=True)}


def split_ends(articles: int) -> tuple[int, int]:
    """Where training and validation end. No rounding of 90/5/5 gives the paper's counts."""
    train, validation, _ = _PAPER_SPLIT
    share = articles / sum(_PAPER_SPLIT)
    return round(share * train), round(share * (train + validation))


def _copy(month: Path, folder: Path) -> None:
    rows = []
    with (folder / _COPY).open("wb") as file:
        for date, article in month_articles(month):
            is_kept = len(article.highlights.split()) >= _FEWEST_WORDS
            record = json.dumps(article[:3]).encode() if is_kept else b""
            start, size = file.tell(), file.write(zlib.compress(record)) if is_kept else 0
            rows.append((date, int(article.id), start, size, xxhash.xxh3_64_intdigest(record)))
    np.save(folder / _INDEX, np.array(rows, _ROW))
