"""What `summarize` and `Trainer.predict` return for a document."""

from dataclasses import dataclass, field

_SHOWN = 400  # characters of the summary in a repr


@dataclass(frozen=True)
class Summary:
    """`str(summary)` is the summary, one sentence on each line."""

    text: str  # what the spans index
    sentences: list[str]  # all of them, word for word
    spans: list[tuple[int, int]]  # `text[start:end]` is the sentence, but for its white space
    scores: list[float | None]  # None where a sentence was not a candidate
    selected: list[int]  # in document order
    genre: str
    notes: list[str]  # what was left out, cut or doubtful
    generated: list[str] = field(default_factory=list)  # an abstractive summary's sentences

    def __str__(self) -> str:
        lines = self.generated or [self.sentences[i] for i in self.selected]
        return "\n".join(" ".join(line.split()) for line in lines)

    def __repr__(self) -> str:
        made = "generated" if self.generated else "selected"
        notes = f", {len(self.notes)} in .notes" if self.notes else ""
        shown = repr(str(self))
        if len(shown) > _SHOWN:
            shown = f"{shown[: _SHOWN - 2]}…{shown[0]}"
        return (
            f"<Summary of {len(self.sentences):,} sentences, "
            f"{len(self.generated or self.selected):,} {made}{notes}: {shown}>"
        )
