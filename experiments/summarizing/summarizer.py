"""One text to its summary, by any method. Nothing of the text is written to disk."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, get_args

from datamodules.text.genre import (
    Genre,
    TextGenre,
    guess_genre,
    guess_text_genre,
    is_english,
    word_counts,
)
from datamodules.text.processor import TextRecipe, text_processor
from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.config.values import as_typed, bounded
from experiments.methods.registry import method_of, named_row
from experiments.methods.text import Attention, Choice, Length, Notes
from experiments.summarizing.inputs import UserText, user_text
from experiments.summarizing.sentences import Split, first_copies, split_text, without_repeats
from experiments.training.launch import give_stanza_its_device
from stas_core import UserError
from stas_core.console import notice
from stas_core.summary import Summary

InputKind = Literal["auto", "text", "markdown", "html", "pdf", "jsonl", "csv", "parquet"]

_ARTICLE_WORDS, _BOOK_WORDS = 3_000, 30_000  # the longest article, and the shortest book
_OF_FILES = ("pdf", "jsonl", "csv", "parquet")
_LEAST_BUDGET = 80  # words
_SHARE, _STORY_SHARE = 10, 6  # a summary has one in so many words. A plot needs more of them
_SKIP_REPEATS = ("coverage", "readable")  # even in ready-split sentences
_ITEMS_SEEN = 20
_DOCUMENTS = (
    "Warning: each item of the list was taken for one sentence, but they look like whole texts. "
    "summarize_many takes several texts."
)


@dataclass
class SummarizeSettings(Settings):
    method: str | None = None
    sentences: int | None = bounded(None, 1)
    words: int | None = bounded(None, 1)
    genre: Literal["auto", "news", "report", "fiction"] = "auto"
    input: InputKind = "auto"
    column: str | None = None
    format: Literal["text", "json", "html"] = "text"
    long: Literal["truncate", "windows"] = "windows"


@dataclass(frozen=True)
class Outcome:
    """A summary, and what only the command shows of it."""

    source: UserText
    summary: Summary
    paragraph_starts: list[int]
    attention: Attention | None
    notes: Notes


class Summarizer:
    def __init__(self, request: Request[SummarizeSettings]) -> None:
        settings = request.settings
        if settings.slurm.tasks:
            raise UserError("summarize works on this machine. Leave slurm.tasks out.")
        if settings.jobs not in ("auto", 1):
            raise UserError("summarize works in one process. Leave jobs out.")
        self.name, self.kind = settings.method or _method_for(settings.checkpoint), settings.input
        row = named_row(self.name, "news", "method")
        if row.method == "quoted":
            raise UserError(f"method={self.name} is only quoted from a paper. Choose another.")
        options = {key.removeprefix(f"{row.id}."): value for key, value in settings.options.items()}
        method = method_of(replace(row, options=row.options | options), request, None)
        if settings.checkpoint and not method.takes_checkpoint:
            notice(f"method={self.name} does not use the checkpoint.")
        self._method, self.is_stale = method.for_text(self.name), method.is_stale
        self._settings = settings
        self._splitter = request.typed.get("text", self._method.splitter)

    def summarize(self, source: UserText, length: Length, genre: TextGenre | None) -> Outcome:
        body = source.text[source.body]
        counts, notes = word_counts(body), dict(source.notes)
        if not is_english(counts):
            notes["language"] = (
                "Warning: this does not look like English, and every method is made for English."
            )
        give_stanza_its_device(self._settings)
        for_readers, asked = self._method.for_readers, length
        if genre is None:
            genre = guess_text_genre(body, counts) if for_readers else guess_genre(counts)
        broad: Genre = "fiction" if genre == "fiction" else "news"
        split = split_text(source, broad, self._splitter, tidy=for_readers)
        split = replace(split, passage=replace(split.passage, is_report=genre == "report"))
        if length == Length():
            share = _STORY_SHARE if for_readers and genre == "fiction" else _SHARE
            length = self._method.length or usual_length(broad, split.passage.sizes, share)
        choice = self._method.choose(split.passage, length)
        if self._must_choose_again(split, choice, asked):
            split = without_repeats(split)
            choice = self._method.choose(split.passage, length)
        passage, candidates = split.passage, split.candidates
        if choice.generated and asked != Length() and not self._method.fits_its_text:
            raise UserError(
                f"method={self.name} writes its own text, at its own length. Leave out "
                f"{'sentences' if asked.sentences else 'words'}=."
            )
        notes |= split.notes | choice.notes | _shortfalls(split, choice, length)
        if passage.is_ready_split and _are_documents(passage.sentences):
            notes["documents"] = _DOCUMENTS
        if (
            asked == Length()
            and len(choice.picks) == len(candidates)
            and sum(passage.sizes) > _LEAST_BUDGET
        ):
            notes["whole"] = (
                "The summary is the whole text, which has too few sentences to choose from."
            )
        scores: list[float | None] = [None] * len(split.sentences)
        for index, score in zip(candidates, choice.scores.tolist(), strict=False):
            scores[index] = score
        selected = [candidates[pick] for pick in choice.picks]
        summary = Summary(
            source.text,
            split.sentences,
            split.spans,
            scores,
            selected,
            genre,
            list(notes.values()),
            choice.generated,
            passage.genre in self._method.supervised,
        )
        attention = _renumbered(choice.attention, split) if choice.attention else None
        return Outcome(source, summary, split.paragraph_starts, attention, notes)

    def _must_choose_again(self, split: Split, choice: Choice, asked: Length) -> bool:
        """If it says a sentence twice. A baseline on ready-split sentences picks as in a table."""
        sentences = split.passage.sentences
        if len(first_copies([sentences[i] for i in choice.picks])) == len(choice.picks):
            return False
        is_as_in_a_table = split.passage.is_ready_split and self.name not in _SKIP_REPEATS
        return not is_as_in_a_table and len(first_copies(sentences)) >= (asked.sentences or 0)


def _method_for(checkpoint: str | None) -> str:
    if not checkpoint:
        return "readable"
    return "coverage_learned" if checkpoint.lower().endswith(".npz") else "stas"


def _are_documents(items: list[str]) -> bool:
    """Whether most of the first few hold several sentences."""
    split = text_processor(TextRecipe("builtin", ptb=False)).split(items[:_ITEMS_SEEN])
    return 2 * sum(len(each) > 1 for each in split) > len(split) > 1


def _shortfalls(split: Split, choice: Choice, length: Length) -> Notes:
    notes, candidates, read = Notes(), len(split.candidates), len(choice.scores)
    if choice.generated:
        return notes
    if read < candidates and "truncated" not in choice.notes:
        notes["truncated"] = (
            f"Only the first {read:,} of the {candidates:,} sentences were read. long=windows "
            "reads them all."
        )
    if length.sentences and read < length.sentences:
        notes["few"] = (
            f"Only {read:,} of the {length.sentences:,} requested sentences are available."
        )
    if length.words and not choice.picks:
        notes["none"] = f"The summary is empty: no sentence fits in {length.words:,} words."
    return notes


def _renumbered(attention: Attention, split: Split) -> Attention:
    rows: Attention = [{} for _ in split.sentences]
    for index, row in zip(split.candidates, attention, strict=False):
        rows[index] = {split.candidates[j]: value for j, value in row.items()}
    return rows


def usual_length(genre: Genre, sizes: list[int], share: int = _SHARE) -> Length:
    """For a text whose sentences have these numbers of words."""
    total = sum(sizes)
    if genre == "news" and total <= _ARTICLE_WORDS:
        return Length(sentences=3)
    words = 1000 if total >= _BOOK_WORDS else min(max(total // share, _LEAST_BUDGET), 500)
    return Length(words=words) if min(sizes) <= words else Length(sentences=1)


def summarize_one(text: Any, length: Length, genre: Any, settings: dict[str, Any]) -> Summary:
    """For the Python function, whose arguments nothing has checked."""
    if not _is_text(text):
        raise UserError(
            f"cannot summarize a {type(text).__name__}. Give a str, or a list of its sentences. "
            "summarize_many takes several texts."
        )
    [summary] = _summaries({"the text": text}, length, genre, settings)
    if _DOCUMENTS in summary.notes:
        warnings.warn(_DOCUMENTS.removeprefix("Warning: "), stacklevel=3)
    return summary


def summarize_each(
    texts: Any, length: Length, genre: Any, settings: dict[str, Any]
) -> list[Summary]:
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise UserError(
            f"summarize_many takes a list of texts, not a {type(texts).__name__}. Use summarize."
        )
    by_place = {f"texts[{index}]": text for index, text in enumerate(texts)}
    for place, text in ((place, text) for place, text in by_place.items() if not _is_text(text)):
        raise UserError(
            f"{place} is a {type(text).__name__}. Give a str, or a list of its sentences."
        )
    return _summaries(by_place, length, genre, settings)


def _is_text(text: Any) -> bool:
    is_split = isinstance(text, list | tuple) and all(isinstance(each, str) for each in text)
    return is_split or isinstance(text, str)


def _summaries(
    texts: dict[str, Any], length: Length, genre: Any, settings: dict[str, Any]
) -> list[Summary]:
    """Every text is checked before the first is summarized."""
    if genre not in (None, "auto", *get_args(TextGenre)):
        raise UserError(f"genre={genre!r} is not valid. Give news, report or fiction.")
    if settings.keys() & {"format", "column"} or settings.get("input") in _OF_FILES:
        raise UserError(
            "format=, column= and input=pdf, jsonl, csv or parquet work only on the command line. "
            "Leave them out of this call."
        )
    given = {key: value for key, value in settings.items() if value is not None}
    if "config" in given:  # read on each call, as it may have been edited
        given = Request.parse(SummarizeSettings, _pairs(given)).typed
        if length == Length():
            length = Length(given.get("sentences"), given.get("words"))
        genre = genre or given.get("genre")
    if _loaded(_pairs(given)).is_stale():
        _loaded.cache_clear()
    summarizer = _loaded(_pairs(given))
    sources = [user_text(text, place, summarizer.kind) for place, text in texts.items()]
    genre = None if genre == "auto" else genre
    return [summarizer.summarize(source, length, genre).summary for source in sources]


def _pairs(values: dict[str, Any]) -> tuple[str, ...]:
    return tuple(f"{key}={as_typed(value)}" for key, value in values.items())


@lru_cache(maxsize=2)
def _loaded(pairs: tuple[str, ...]) -> Summarizer:
    return Summarizer(Request.parse(SummarizeSettings, pairs))
