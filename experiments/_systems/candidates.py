"""STAS's candidates and its way to choose among them, which the controls borrow."""

from collections.abc import Sequence

from datamodules._corpora import Split
from datamodules._subwords import Reader
from experiments._data import Data
from experiments._settings import Settings
from experiments._stage import Stage
from experiments._stas_stages import input_stages
from summarizers._selection import Selector
from summarizers._windows import Windows


class Candidates:
    def __init__(self, settings: Settings, data: Data, reader: Reader) -> None:
        self._settings, self._data, self._reader = settings, data, reader
        self._whole = settings.long == "windows"

    def identity(self, split: Split) -> dict[str, object]:
        tokens = self._data.inputs(split, self._reader, whole=self._whole).tokens
        return {"candidates": tokens.fingerprint, "blocking": self._settings.rank.blocking}

    def windows(self, split: Split) -> Windows:
        tokens = self._data.inputs(split, self._reader, whole=self._whole).open_tokens()
        return Windows(tokens.window_counts, tokens.sentence_counts)

    def counts(self, split: Split) -> list[int]:
        return self.windows(split).candidates

    def selector(self, split: Split, *, rounded: bool = False, by_score: bool = False) -> Selector:
        return Selector(
            list(self._data.documents(split)),
            self.counts(split),
            blocking=self._settings.rank.blocking,
            # The authors round to five decimals, which would tie a long text's small scores.
            decimals=5 if rounded and not self._whole else None,
            by_score=by_score,
        )

    def stages(self, splits: Sequence[Split]) -> list[Stage]:
        inputs = {s: self._data.inputs(s, self._reader, whole=self._whole) for s in splits}
        return [input_stages(inputs[split], split, self._reader)[0] for split in splits]
