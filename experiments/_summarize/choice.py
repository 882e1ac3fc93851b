"""What a method gives back, and how most methods get there from their scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from experiments._summarize.sentences import Passage
from experiments._summarize.settings import Length
from experiments._summarize.texts import Notes

Attention = list[dict[int, float]]  # [i][j] is how much sentence i attends to j


@dataclass(frozen=True)
class Choice:
    picks: list[int]  # in document order
    scores: np.ndarray  # of the leading sentences that were read
    attention: Attention | None = None
    notes: Notes = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    choose: Callable[[Passage, Length], Choice]
    splitter: str = "builtin"


def best(
    passage: Passage, scores: np.ndarray, length: Length, blocking_on: Sequence[str] | None = None
) -> list[int]:
    """The best sentences that fit, in document order. Ties fall to the earlier one.

    As in a table, one whose text in `blocking_on` shares a trigram with a better pick's is
    skipped. Unlike there, the skipped ones fill up a count that would fall short.
    """
    sizes, room = passage.sizes, length.words or np.inf
    picks: list[int] = []
    skipped: list[int] = []
    seen: set[object] = set()
    for index in np.argsort(-scores, kind="stable").tolist():
        if len(picks) == length.sentences:
            break
        if sizes[index] > room:
            continue
        own: set[object] = set()
        if blocking_on is not None:
            words = blocking_on[index].split()
            own = set(zip(words, words[1:], words[2:], strict=False))
        if own & seen:
            skipped.append(index)
        else:
            picks.append(index)
            seen, room = seen | own, room - sizes[index]
    return sorted((picks + skipped)[: length.sentences] if length.sentences else picks)
