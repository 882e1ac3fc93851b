"""One text to its summary, by any method. Nothing of the text is written to disk."""

from dataclasses import dataclass

from datamodules.text.genre import Genre, guess_genre, is_english, word_counts
from experiments._summarize.choice import Attention, Choice
from experiments._summarize.methods import load_method, method_name
from experiments._summarize.sentences import Split, split_text
from experiments._summarize.settings import (
    Length,
    SummarizeRequest,
    SummarizeSettings,
    usual_length,
)
from experiments._summarize.texts import Notes, UserText
from stas_core.console import notice
from stas_core.summary import Summary


@dataclass(frozen=True)
class Outcome:
    """A summary, and what only the command shows of it."""

    source: UserText
    summary: Summary
    paragraph_starts: list[int]
    attention: Attention | None
    notes: Notes


class Summarizer:
    def __init__(self, request: SummarizeRequest, settings: SummarizeSettings) -> None:
        self.name, self.kind = method_name(settings), settings.input
        if settings.checkpoint and not self.name.startswith("stas"):
            notice(f"method={self.name} does not use the checkpoint.")
        self._method = load_method(self.name, request)
        self._splitter = request.typed.get("text", self._method.splitter)

    def summarize(self, source: UserText, length: Length, genre: Genre | None) -> Outcome:
        counts, notes = word_counts(source.text[source.body]), dict(source.notes)
        if not is_english(counts):
            notes["language"] = (
                "Warning: this does not look like English, and every method is made for English."
            )
        split = split_text(source, genre or guess_genre(counts), self._splitter)
        passage, candidates = split.passage, split.candidates
        if length == Length():
            is_lead = self.name == "lead3"
            length = Length(3) if is_lead else usual_length(passage.genre, passage.sizes)
        choice = self._method.choose(passage, length)
        notes |= choice.notes | _shortfalls(split, choice, length)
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
            passage.genre,
            list(notes.values()),
        )
        attention = _renumbered(choice.attention, split) if choice.attention else None
        return Outcome(source, summary, split.paragraph_starts, attention, notes)


def _shortfalls(split: Split, choice: Choice, length: Length) -> Notes:
    notes, candidates, read = {}, len(split.candidates), len(choice.scores)
    if others := len(split.sentences) - candidates:
        notes["headings"] = f"Headings, credits and ornaments are not candidates: {others:,}."
    if read < candidates:
        notes["truncated"] = (
            f"Only the first {read:,} of the {candidates:,} sentences were read. long=windows "
            "reads them all."
        )
    if length.sentences and read < length.sentences:
        notes["few"] = f"Only {read:,} of the {length.sentences:,} sentences wanted are there."
    if length.words and not choice.picks:
        notes["none"] = f"The summary is empty: no sentence fits in {length.words:,} words."
    return notes


def _renumbered(attention: Attention, split: Split) -> Attention:
    rows: Attention = [{} for _ in split.sentences]
    for index, row in zip(split.candidates, attention, strict=False):
        rows[index] = {split.candidates[j]: value for j, value in row.items()}
    return rows
