"""What the benchmarks work on: their settings, and as many articles as those ask for."""

from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Literal

from datamodules.corpora.corpus import Split
from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.config.values import bounded
from experiments.training.data import Articles, find_corpus
from stas_core import Document
from stas_core.store import Store


@dataclass
class Sizes:
    pairs: int | None = bounded(None, 1)
    sweep: int = bounded(4365, 1)
    trials: int = bounded(100, 1)
    rounds: int = bounded(2, 1)
    ranking: int = bounded(2, 1)
    training: int = bounded(1, 1)
    tokens: int = bounded(60, 1)
    prepare: int = bounded(2000, 1)
    stories: int = bounded(5, 1)
    articles: int = bounded(1000, 1)
    book: int = bounded(100_000, 1)
    small: int = bounded(256, 1)
    steps: int = bounded(80, 2)


@dataclass
class BenchmarkSettings(Settings):
    pairs: str | None = None
    released: str | None = None
    size: Sizes = field(default_factory=Sizes)
    format: Literal["text", "json"] = "text"


BenchmarkRequest = Request[BenchmarkSettings]


def data_for(settings: Settings, split: Split) -> Articles:
    return Articles(settings, find_corpus(settings, [split]), Store(settings.cache_folder))


def articles(request: BenchmarkRequest, split: Split, count: int) -> tuple[list[Document], str]:
    """`count` articles and their description. A smaller split is repeated."""
    documents = data_for(request.overriding({f"data.{split}": count}).settings, split).documents(
        split
    )
    repeats = f" ({len(documents):,} different)" if len(documents) < count else ""
    return list(islice(cycle(documents), count)), f"{count:,} articles{repeats}"
