"""What every layout of fiction offers."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import xxhash

from datamodules._corpora import Split
from stas_core import UserError
from stas_core._files import fingerprint


class RawStory(NamedTuple):
    """One story and its summaries, before any cleaning."""

    id: str
    text: str
    summaries: tuple[str, ...]


class FictionCorpus(ABC):
    layout: str
    name: str  # in words, for the results
    is_sample: bool = False

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._fingerprints: dict[Split, str] = {}

    @abstractmethod
    def has(self, split: Split) -> bool: ...

    def fingerprint(self, split: Split) -> str:
        """A name for a split's content, wherever it lies."""
        if split not in self._fingerprints:
            self._require(split)
            self._fingerprints[split] = fingerprint([self.layout, split, self._digest(split)])
        return self._fingerprints[split]

    def stories(self, split: Split) -> list[RawStory]:
        """Every story of a split, empty ones included, in the corpus's own order."""
        self._require(split)
        return self._read(split)

    @abstractmethod
    def _read(self, split: Split) -> list[RawStory]: ...

    @abstractmethod
    def _digest(self, split: Split) -> str: ...

    @abstractmethod
    def _expected(self, split: Split) -> str:
        """What a user must add for the corpus to have this split."""

    def _require(self, split: Split) -> None:
        if not self.has(split):
            raise UserError(
                f"{self.folder} has no {split} split. Add {self._expected(split)}, or give "
                "another folder."
            )


def seeded_place(seed: int, story_id: str) -> tuple[int, str]:
    """A sort key that shuffles stories by their ids alone."""
    return xxhash.xxh3_64_intdigest(f"{seed} {story_id}".encode(errors="replace")), story_id
