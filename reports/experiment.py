"""All that one experiment left in its folder. Every report is made from this alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Experiment:
    folder: Path
    results: Record
    studies: Sequence[Record] = ()
    curves: Sequence[Record] = ()
    examples: Sequence[Record] = ()  # the only part with articles' text


def whole_trials(study: Record) -> list[Record]:
    """With the constants that all share, which are stored once."""
    return [{**trial, **study["fixed"]} for trial in study["trials"]]
