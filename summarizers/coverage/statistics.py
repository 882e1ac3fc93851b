"""What training stories and their summaries say of each term, and the file that holds it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

FORMAT = 1
_UNSEEN = (0, 0, 0.0, 0.0)


@dataclass(frozen=True)
class Statistics:
    """`table` maps a key to: the stories that have it, its mentions in them, its mentions in their
    summaries (the mean of each story's), and how many a model blind to the key expected there.
    """

    stories: int
    table: dict[str, Sequence[float]]
    model: dict[str, Any]  # the fiction model's weights

    def of(self, keys: Sequence[str]) -> np.ndarray:
        """[keys, 4]"""
        return np.array([self.table.get(key, _UNSEEN) for key in keys], float).reshape(-1, 4)

    def as_lines(self, **credit: str) -> str:
        """JSON Lines: a header, and then a line for each key."""
        header = {"format": FORMAT, **credit, "stories": self.stories, "model": self.model}
        rows = ([key, *self.table[key]] for key in sorted(self.table))
        return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in [header, *rows])

    @classmethod
    def from_lines(cls, text: str) -> "Statistics":
        header, *rows = json.loads(f"[{','.join(text.splitlines())}]")
        if header["format"] != FORMAT:
            raise ValueError(f"term statistics of format {header['format']}, not {FORMAT}")
        return cls(header["stories"], {row[0]: row[1:] for row in rows}, header["model"])
