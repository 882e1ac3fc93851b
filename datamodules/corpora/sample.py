"""Forty invented, model-written articles, which show the pipeline when there is no corpus."""

import json
from collections.abc import Iterator
from pathlib import Path

from datamodules.corpora.corpus import SPLITS, Article, Corpus, Split, content_digest
from datamodules.corpora.lines import read_lines

__all__ = ["bundled_sample"]

_FILE = Path(__file__).with_name("sample.jsonl")


class _Sample(Corpus):
    layout = "sample"
    is_sample = True

    def has(self, split: Split) -> bool:
        return split in SPLITS

    def _read(self, split: Split) -> Iterator[Article]:
        rows = (row for row in map(json.loads, read_lines(_FILE)) if row["split"] == split)
        return (Article(row["id"], row["article"], row["highlights"]) for row in rows)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(_FILE)]

    def _expected(self, split: Split) -> str:
        return _FILE.name


def bundled_sample() -> Corpus:
    return _Sample(_FILE.parent)
