"""From what a module says of documents to their summaries, and those to a split's ROUGE."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from evaluation.scoring import METRICS, rouge
from stas_core import Document
from stas_core.summary import Summary


@dataclass(frozen=True)
class Outcome:
    """One document's summary."""

    scores: Sequence[float] = ()  # of its candidates, which are its first sentences
    picks: Sequence[int] = ()  # in the order that ROUGE reads them
    tied: float = 0.0  # whether ties decided it, or in a story their share of the picks
    generated: list[str] = field(default_factory=list)

    def sentences(self, document: Document) -> list[str]:
        return self.generated or [document.sentences[i] for i in self.picks]

    def summary(self, document: Document, genre: str, supervised: bool = False) -> Summary:
        sentences = list(document.sentences)
        starts = np.cumsum([0, *(len(each) + 1 for each in sentences)]).tolist()
        return Summary(
            "\n".join(sentences),
            sentences,
            [(start, start + len(each)) for start, each in zip(starts, sentences, strict=False)],
            [*map(float, self.scores), *[None] * (len(sentences) - len(self.scores))],
            sorted(self.picks),
            genre,
            ["Equal scores decided which sentences were chosen."] if self.tied else [],
            self.generated,
            supervised,
        )


class Summaries(list[Summary]):
    def to(self, *_: Any, **__: Any) -> "Summaries":
        """Lightning moves predictions to the CPU, and would refuse to walk a frozen dataclass."""
        return self


class Tally:
    """A split's figures, kept by row, so that they do not depend on how devices divide it."""

    def __init__(self) -> None:
        self._rows: dict[int, dict[str, float]] = {}

    def add(
        self, rows: range, documents: Sequence[Document], outcomes: list[Outcome], **more: float
    ) -> None:
        """`more` are means over these rows."""
        texts = [each.sentences(d) for each, d in zip(outcomes, documents, strict=True)]
        scores = rouge(texts, [document.references for document in documents]).tolist()
        for row, own, outcome in zip(rows, scores, outcomes, strict=True):
            self._rows[row] = dict(zip(METRICS, own, strict=True)) | {"tied": outcome.tied} | more

    def means(self, devices: int) -> dict[str, float]:
        """Over all devices, each of which must ask."""
        rows = [own for part in from_all_devices(self._rows, devices) for own in part.values()]
        names = rows[0] if rows else ()
        return {name: math.fsum(own[name] for own in rows) / len(rows) for name in names}


def from_all_devices(value: Any, devices: int) -> list[Any]:
    values = [value] * devices
    if devices > 1:
        with torch.inference_mode(False):  # gloo cannot write into an inference tensor
            torch.distributed.all_gather_object(values, value)
    return values
