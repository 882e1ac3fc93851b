"""What every layout of fiction offers."""

from abc import abstractmethod
from typing import NamedTuple

import xxhash

from datamodules.corpora.corpus import Split, Splits


class RawStory(NamedTuple):
    """One story and its summaries, before any cleaning."""

    id: str
    text: str
    summaries: tuple[str, ...]


class FictionCorpus(Splits):
    name: str  # in words, for the results

    def stories(self, split: Split) -> list[RawStory]:
        """Every story of a split, empty ones included, in the corpus's own order."""
        self._require(split)
        return self._read(split)

    @abstractmethod
    def _read(self, split: Split) -> list[RawStory]: ...


def seeded_place(seed: int, story_id: str) -> tuple[int, str]:
    """A sort key that shuffles stories by their ids alone."""
    return xxhash.xxh3_64_intdigest(f"{seed} {story_id}".encode(errors="replace")), story_id
