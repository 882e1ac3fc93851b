"""What a method is given of a user's text, what it gives back, and how most get there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from datamodules.subwords import Tokenizer, sentence_ids
from experiments.config.settings import Genre
from stas_core import Document, UserError
from stas_core.files import fingerprint

Notes = dict[str, str]  # by topic, so that a batch can report each topic once
Attention = list[dict[int, float]]  # [i][j] is how much sentence i attends to j


@dataclass(frozen=True)
class Passage:
    """What a method reads: the candidates alone, with plain quotes unless the user split them."""

    sentences: list[str]
    paragraph_starts: list[int]
    genre: Genre
    is_ready_split: bool
    is_report: bool = False  # factual prose that is not news, which most methods read as news

    @property
    def sizes(self) -> list[int]:
        return [len(sentence.split()) for sentence in self.sentences]

    @property
    def document(self) -> Document:
        return Document(fingerprint(self.sentences), tuple(self.sentences))  # the id seeds any draw


@dataclass(frozen=True)
class Length:
    """Exactly `sentences`, or at most `words`. With neither, the text decides."""

    sentences: int | None = None
    words: int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and (type(value) is not int or value < 1):
                raise UserError(f"{name}={value!r} is not valid. Give a whole number, 1 or more.")
        if self.sentences and self.words:
            raise UserError("sentences= and words= both set the length. Give only one of them.")


@dataclass(frozen=True)
class Choice:
    picks: list[int]  # in document order
    scores: np.ndarray  # of the leading sentences that were read
    attention: Attention | None = None
    notes: Notes = field(default_factory=dict)
    generated: list[str] = field(default_factory=list)  # the sentences of a text that is no extract


@dataclass(frozen=True)
class TextMethod:
    choose: Callable[[Passage, Length], Choice]
    splitter: str = "builtin"
    length: Length | None = None  # its own, where the user gives none
    fits_its_text: bool = False  # whether a text that it writes follows the length asked for
    supervised: tuple[Genre, ...] = ()  # for which it learned from summaries
    # Whether it tells reports from news, tidies ready-split sentences and gives stories more room.
    for_readers: bool = False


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


def capped_ids(
    sentences: Sequence[str], tokenizer: Tokenizer, cap: int
) -> tuple[list[np.ndarray], Notes]:
    """`sentence_ids`, and a note if that cut any."""
    longer = sentence_ids(sentences, tokenizer, cap + 1)
    cut = sum(len(ids) > cap + 2 for ids in longer)
    note = (
        f"The model read only the first {cap} subwords of {cut:,} of the sentences. A summary "
        "shows them whole."
    )
    capped = [np.array([*ids[:-1][: cap + 1], ids[-1]]) for ids in longer]
    return capped, {"cap": note} if cut else {}
