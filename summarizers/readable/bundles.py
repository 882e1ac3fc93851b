"""A greedy search that adds a sentence only together with all that it needs, as one bundle."""

from collections.abc import Callable, Iterable

import numpy as np

from evaluation.ragged import owners
from summarizers.coverage.selector import Matches, Texts
from summarizers.readable.context import Context

_DIGITS = 9  # so that rounding errors decide no tie


class Bundles:
    """One text's summary, at first empty, of exactly `count` sentences or at most `words` words.

    A sentence gains the `worth` of the mentions that it adds, less its `costs` beside the picks.
    """

    def __init__(
        self,
        texts: Texts,
        context: Context,
        worth: np.ndarray,
        count: int | None,
        words: int | None,
    ) -> None:
        self._matches, self._context = Matches(texts.mentions, worth), context
        self._owner = owners(np.array([len(each) for each in context.needs]))
        self._member = np.array([i for each in context.needs for i in sorted(each)])
        self._is_counted = count is not None
        self._sizes = np.ones_like(texts.terms.words) if count else texts.terms.words
        self._whole = self.room = count or words or 0
        self.is_picked = np.zeros(len(self._sizes), bool)
        self.costs: Callable[[np.ndarray], np.ndarray | float] = lambda is_picked: 0.0

    def add_if_it_fits(self, sentences: Iterable[int], *, spare: float = 0.0) -> None:
        """All of them or none, leaving that share of the whole room."""
        new = [i for i in sentences if not self.is_picked[i]]
        if self.room - self._sizes[new].sum() >= spare * self._whole:
            self.add(new)

    def add(self, sentences: Iterable[int]) -> None:
        new = np.array([i for i in sentences if not self.is_picked[i]], int)
        self._matches.move(new, 1)
        self.is_picked[new] = True
        self.room -= self._sizes[new].sum()

    def fill(self, is_allowed: np.ndarray, *, share: float = 1.0, alone: bool = False) -> None:
        """With what gains most for its size, until nothing fits or `share` of the whole is used.

        With `alone`, a sentence comes without what it needs.
        """
        until = max(0, self.room - share * self._whole)
        while self.room > until:
            gains, sizes = self._matches.gains() - self.costs(self.is_picked), self._sizes
            if not alone:
                gains, sizes = self._of_bundles(gains), self._of_bundles(sizes)
            is_free = is_allowed & ~self.is_picked & (sizes <= self.room)
            if not self._is_counted and self.is_picked.any():
                is_free &= gains > 0  # spare words are not padded out
            if not is_free.any():
                return
            top = int(np.where(is_free, gains / sizes.clip(1), -np.inf).round(_DIGITS).argmax())
            self.add([top] if alone else self._context.needs[top])

    def finished(self) -> list[int]:
        """A count is made up, and an empty summary begun, with the least harmful sentences."""
        context, everything = self._context, np.ones_like(self.is_picked)
        steps = [(~context.is_scrap, False), (~context.is_scrap, True), (~context.is_barred, True)]
        for is_allowed, alone in [*steps, (everything, True)]:
            if self._is_counted or not self.is_picked.any():
                self.fill(is_allowed, alone=alone)
        return np.flatnonzero(self.is_picked).tolist()

    def _of_bundles(self, of_sentences: np.ndarray) -> np.ndarray:
        return np.bincount(self._owner, (of_sentences * ~self.is_picked)[self._member])
