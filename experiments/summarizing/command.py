"""Users' files to what the command prints."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from experiments.config.request import Request
from experiments.methods.text import Length
from experiments.summarizing.inputs import read_user_texts
from experiments.summarizing.summarizer import Outcome, Summarizer, SummarizeSettings
from stas_core import UserError
from stas_core.console import notice, printable, progress


def summarize_files(sources: Sequence[str], pairs: Sequence[str]) -> Iterator[str]:
    """Block by block. Every file is checked before the first is summarized."""
    request = Request.parse(SummarizeSettings, pairs)
    settings = request.settings
    length = Length(settings.sentences, settings.words)
    texts = read_user_texts(sources, settings.input, settings.column)
    summarizer, report = Summarizer(request), _Report(len(texts))
    name = summarizer.name
    genre = None if settings.genre == "auto" else settings.genre

    def outcomes() -> Iterator[Outcome]:
        for text in progress(texts, "Summarizing", unit="doc", leave=False):
            try:
                outcome = summarizer.summarize(text, length, genre)
            except UserError as error:
                raise UserError(f"{text.place}: {error}") from None
            report.add(outcome)
            yield outcome

    if settings.format == "html":
        yield from _as_html(outcomes(), name)
    elif settings.format == "json":
        yield from (_as_json(each, name) for each in outcomes())
    else:
        yield from (_as_text(each, len(texts) > 1) for each in outcomes())
    report.announce(is_guessed=genre is None)


class _Report:
    """For standard error: each topic once, however many texts there are."""

    def __init__(self, texts: int) -> None:
        self._texts, self._is_supervised = texts, False
        self._first: dict[str, str] = {}
        self._topics: Counter[str] = Counter()
        self._genres: Counter[str] = Counter()

    def add(self, outcome: Outcome) -> None:
        self._genres[outcome.summary.genre] += 1
        self._topics.update(outcome.notes.keys())
        self._is_supervised |= outcome.summary.supervised
        for topic, note in outcome.notes.items():
            self._first.setdefault(topic, f"{outcome.source.place}: {note}")

    def announce(self, *, is_guessed: bool) -> None:
        if is_guessed:
            each = (
                f"{genre} for {count:,}" if self._texts > 1 else genre
                for genre, count in self._genres.most_common()
            )
            notice(f"Guessed the genre: {', '.join(each)}. genre= overrides that.")
        if self._is_supervised:
            notice("This method is supervised: it learned from other texts' summaries.")
        for topic, note in self._first.items():
            more = self._topics[topic] - 1
            notice(
                f"{note} A similar note applies to {more:,} more of the {self._texts:,} texts."
                if more
                else note
            )


def _as_text(outcome: Outcome, is_one_of_many: bool) -> str:
    source, lines = outcome.source, str(outcome.summary)
    name = source.place if source.id is None else f"{source.place} (id {source.id})"
    return printable(f"# {name}\n{lines}\n" if is_one_of_many else lines)


def _as_json(outcome: Outcome, method: str) -> str:
    source = outcome.source
    named = {} if source.id is None else {"id": source.id}
    how = {"source": source.place, "method": method, "summary": str(outcome.summary)}
    return json.dumps(named | how | vars(outcome.summary))


def _as_html(outcomes: Iterator[Outcome], method: str) -> Iterator[str]:
    from reports.html import ShadedText, shaded_page

    def shaded(outcome: Outcome) -> ShadedText:
        summary, mark = outcome.summary, " (supervised)" if outcome.summary.supervised else ""
        return ShadedText(
            outcome.source.place,
            [f"Method: {method}{mark}. Genre: {summary.genre}.", *summary.notes],
            summary.sentences,
            outcome.paragraph_starts,
            summary.scores,
            summary.selected,
            outcome.attention,
            generated=summary.generated,
        )

    return shaded_page(map(shaded, outcomes))
