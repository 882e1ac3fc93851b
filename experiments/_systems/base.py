"""What every system offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from datamodules.corpora.corpus import Split
from evaluation.scoring import rouge, signature
from experiments._config.settings import Settings
from experiments._costs.stage import Stage
from experiments._data import Data
from stas_core import Document
from stas_core.store import Entry, Store
from summarizers.selection import Selection

Record = dict[str, Any]
Summaries = tuple[Sequence[Sequence[str]], Record]
Scorer = Callable[[Mapping[str, Any]], np.ndarray]  # constants to [documents, max n]


class Documents(Protocol):
    """A corpus of news or of fiction, split by split."""

    store: Store
    corpus: Any

    def entry(self, split: Split) -> Entry: ...

    def documents(self, split: Split) -> Sequence[Document]: ...


D = TypeVar("D", bound=Documents)


@dataclass(frozen=True)
class Scored:
    picks: Sequence[list[int] | None]  # in output order; None for a text that is no extract
    tied: np.ndarray  # [documents]
    rouge: np.ndarray  # [documents, 3]
    more: Mapping[str, list[float]] = field(default_factory=dict)  # such as each summary's words


class System(ABC, Generic[D]):
    is_seeded = True

    def __init__(self, settings: Settings, data: D) -> None:
        self.settings, self.data = settings, data

    @abstractmethod
    def recipe(self, split: Split) -> Record:
        """All that decides the summaries, besides the documents."""

    @abstractmethod
    def _summarize(self, split: Split) -> Summaries:
        """Each document's summary, and the `picks`, `tied` and any `more` of a `Scored`."""

    @property
    def seed(self) -> int | None:
        return self.settings.seed if self.is_seeded else None

    @property
    def encoder(self) -> str | None:
        """What a row's label must add, so that no stand-in passes for the published system."""
        return None

    def trainings(self) -> dict[str, Record]:
        """Each trained network that the summaries rest on, by its weights' digest."""
        return {}

    def facts(self, split: Split) -> Record:
        """What results.json says of this seed, besides its scores."""
        return {}

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        """The work that comes before tuning and scoring."""
        return []

    def lack(self, split: Split) -> str | None:
        """Why there can be no figure for this split."""
        return None

    def summaries(self, split: Split, rows: Sequence[int]) -> list[Sequence[str]]:
        documents, picks = self.data.documents(split), self.scored(split).picks
        return [[documents[row].sentences[i] for i in picks[row] or []] for row in rows]

    def is_scored(self, split: Split) -> bool:
        """Whether `scored` would only read the cache."""
        return self._scores_entry(split).is_ready()

    def scored(self, split: Split) -> Scored:
        stored = self._scores_entry(split).value(lambda: self._score(split))
        picks, tied, scores = (stored.pop(key) for key in ("picks", "tied", "rouge"))
        return Scored(picks, np.array(tied), np.array(scores), stored)

    def _scores_entry(self, split: Split) -> Entry:
        return self.data.store.entry(
            "scores",
            version=2,
            documents=self.data.entry(split).fingerprint,
            system=self.recipe(split),
            rouge=signature(self.settings.rouge),
        )

    def _score(self, split: Split) -> Record:
        summaries, choices = self._summarize(split)
        references = [document.references for document in self.data.documents(split)]
        return choices | {
            "rouge": rouge(summaries, references, self.settings.rouge).tolist(),
            "words": [sum(len(sentence.split()) for sentence in each) for each in summaries],
            "sentences": [len(each) for each in summaries],
        }


class Extractive(System[Data]):
    @abstractmethod
    def select(self, split: Split) -> Selection: ...

    def _summarize(self, split: Split) -> Summaries:
        selection = self.select(split)
        picks = [[i for i in row if i >= 0] for row in selection.picks.tolist()]
        return extracts(self.data, split, picks, tied=selection.tied.tolist())


def extracts(data: Documents, split: Split, picks: list[list[int]], **more: Any) -> Summaries:
    """No pick counts as tied, unless `more` says so."""
    documents = data.documents(split)
    summaries = [[d.sentences[i] for i in own] for d, own in zip(documents, picks, strict=True)]
    return summaries, {"picks": picks, "tied": [False] * len(picks), **more}
