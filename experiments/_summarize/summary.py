"""What `summarize` returns. Loads nothing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    """`str(summary)` is the chosen sentences, one on each line."""

    text: str  # what the spans index
    sentences: list[str]  # all of them, word for word
    spans: list[tuple[int, int]]  # `text[start:end]` is the sentence, but for its white space
    scores: list[float | None]  # None where a sentence was not a candidate
    selected: list[int]  # in document order
    genre: str
    notes: list[str]  # what was left out, cut or doubtful

    def __str__(self) -> str:
        return "\n".join(" ".join(self.sentences[i].split()) for i in self.selected)
