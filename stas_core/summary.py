"""What `summarize` and `Trainer.predict` return for a document."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from stas_core.document import Document
from stas_core.errors import UserError

if TYPE_CHECKING:
    import numpy as np

_SHOWN = 400  # characters of the summary in a repr


@dataclass(frozen=True)
class Summary:
    """One text's summary. `str(summary)` has one sentence on each line."""

    text: str
    """What the spans index. For HTML, Markdown and PDF it is the prose without markup."""
    sentences: list[str]
    """Every sentence of the text, with single spaces."""
    spans: list[tuple[int, int]]
    """Each sentence's start and end in `text`, in code points. That slice differs from the sentence
    only in white space and in hyphens at line breaks."""
    scores: list[float | None]
    """Each sentence's score, or None if it was not a candidate. A method that picks a set, as the
    default does, need not take the highest."""
    selected: list[int]
    """The indices of the summary's sentences, in order."""
    genre: str
    """The genre that was given or guessed."""
    notes: list[str]
    """What was left out, cut or doubtful."""
    generated: list[str] = field(default_factory=list)
    """The sentences of a method that writes its own text. `selected` is then empty."""
    supervised: bool = False
    """Whether its method learned from summaries."""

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


def read_output(output: Any, document: Document, name: str) -> "list[str] | np.ndarray":
    """What a method returned, as a text's sentences or as one score for each sentence."""
    import numpy as np

    if isinstance(output, str):
        output = output.split("\n")
    if isinstance(output, list | tuple) and all(isinstance(each, str) for each in output):
        return [line for each in output for line in each.split("\n") if line.strip()]
    try:
        if hasattr(output, "tolist"):
            output = output.tolist()
        elif isinstance(output, list | tuple):
            output = [each.tolist() if hasattr(each, "tolist") else each for each in output]
        scores = np.asarray(output, np.float64)
        found = f"scores of shape {list(scores.shape)}" if scores.ndim else repr(output)
    except (TypeError, ValueError):
        scores, found = np.zeros(()), f"a {type(output).__name__}"
    if scores.shape != (len(document.sentences),):
        raise UserError(
            f"{name} returned {found} for document '{document.id}'. Return one score for each of "
            f"its {len(document.sentences)} sentences, or the summary as text."
        )
    return scores
