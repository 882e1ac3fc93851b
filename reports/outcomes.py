"""Each document's scores in a stored run."""

from dataclasses import dataclass, field

import numpy as np

from evaluation.scoring import METRICS
from reports.experiment import Record

RowKey = tuple[str, str, str]  # dataset, split, row


@dataclass
class Outcomes:
    """One row's scores on one split, by each document's id."""

    scores: dict[str, list[list[float]]] = field(default_factory=dict)  # [seeds, 3]
    contents: dict[str, str] = field(default_factory=dict)  # empty if the run recorded none

    def add(self, document: str, content: str | None, scores: list[float]) -> None:
        self.scores.setdefault(document, []).append(scores)
        if content:
            self.contents[document] = content

    def add_up_to(self, row: Record) -> bool:
        if len(self.scores) != row["documents"]:
            return False
        mean = np.mean(list(self.means(by_content=False).values()), axis=0)
        return np.allclose(mean, [row[metric] for metric in METRICS], rtol=0, atol=1e-6)

    def means(self, *, by_content: bool) -> dict[str, np.ndarray]:
        return {
            self.contents[name] if by_content else name: np.sum(own, axis=0) / len(own)
            for name, own in self.scores.items()
        }
