"""The unit that every corpus is read into."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Document:
    """A text split into sentences, and its reference summaries, each split likewise."""

    id: str
    sentences: tuple[str, ...]
    references: tuple[tuple[str, ...], ...] = ()
