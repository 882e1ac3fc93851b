"""The settings of `summarize`, and how long a summary is."""

from dataclasses import dataclass
from typing import Literal

from datamodules.text.genre import Genre
from experiments._config.overrides import bounded
from experiments._config.request import Request
from experiments._config.settings import Settings
from stas_core import UserError

InputKind = Literal["auto", "text", "markdown", "html", "jsonl", "csv", "parquet"]

_ARTICLE_WORDS, _BOOK_WORDS = 3_000, 30_000  # the longest article, and the shortest book


@dataclass
class SummarizeSettings(Settings):
    method: str | None = None
    sentences: int | None = bounded(None, 1)
    words: int | None = bounded(None, 1)
    genre: Literal["auto", "news", "fiction"] = "auto"
    input: InputKind = "auto"
    column: str | None = None
    format: Literal["text", "json", "html"] = "text"
    long: Literal["truncate", "windows"] = "windows"


SummarizeRequest = Request[SummarizeSettings]


@dataclass(frozen=True)
class Length:
    """Exactly `sentences`, or at most `words`. With neither, the text decides."""

    sentences: int | None = None
    words: int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and (type(value) is not int or value < 1):
                raise UserError(f"{name}={value!r} is not valid. Give a whole number, 1 or more.")
        if self.sentences and self.words:
            raise UserError("sentences= and words= both set the length. Give only one of them.")


def usual_length(genre: Genre, sizes: list[int]) -> Length:
    """For a text whose sentences have these numbers of words."""
    total = sum(sizes)
    if genre == "news" and total <= _ARTICLE_WORDS:
        return Length(sentences=3)
    words = 1000 if total >= _BOOK_WORDS else min(max(total // 10, 80), 500)
    return Length(words=words) if min(sizes) <= words else Length(sentences=1)
