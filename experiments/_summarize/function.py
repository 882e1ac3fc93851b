"""The Python function's arguments, which nothing has checked, to a summary."""

from functools import lru_cache
from typing import Any

from experiments._config.request import Request
from experiments._config.spelling import as_typed
from experiments._summarize.settings import Length, SummarizeSettings
from experiments._summarize.summarizer import Summarizer
from experiments._summarize.texts import user_text
from stas_core import UserError
from stas_core.summary import Summary

_OF_ROWS = ("jsonl", "csv", "parquet")


def summarize_one(text: Any, length: Length, genre: Any, settings: dict[str, Any]) -> Summary:
    is_split = isinstance(text, list | tuple) and all(isinstance(each, str) for each in text)
    if not (is_split or isinstance(text, str)):
        raise UserError(f"cannot summarize a {type(text).__name__}. Give a str, or a list of them.")
    if genre not in (None, "auto", "news", "fiction"):
        raise UserError(f"genre={genre!r} is not valid. Give news or fiction.")
    if settings.keys() & {"format", "column"} or settings.get("input") in _OF_ROWS:
        raise UserError("format, column, and an input of rows are for the command. Leave it out.")
    given = {key: value for key, value in settings.items() if value is not None}
    if "config" in given:  # read on each call, as it may have been edited
        given = Request.parse(SummarizeSettings, _pairs(given)).typed
        if length == Length():
            length = Length(given.get("sentences"), given.get("words"))
        genre = genre or given.get("genre")
    summarizer = _loaded(_pairs(given))
    source = user_text(text, "the text", summarizer.kind)
    return summarizer.summarize(source, length, None if genre == "auto" else genre).summary


def _pairs(values: dict[str, Any]) -> tuple[str, ...]:
    return tuple(f"{key}={as_typed(value)}" for key, value in values.items())


@lru_cache(maxsize=2)
def _loaded(pairs: tuple[str, ...]) -> Summarizer:
    request = Request.parse(SummarizeSettings, pairs)
    return Summarizer(request, request.settings())
