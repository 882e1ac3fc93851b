"""What a table is: its rows and its claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from evaluation.verdicts import Expectation
from experiments.config.settings import Genre
from experiments.config.values import Written

FORMAT = 1
MARGIN = 0.3  # ROUGE points that still count as the same
Dataset = Literal["cnndm", "nyt", "fiction", "own"]
Kind = Literal["scores", "positions", "examples", "scale", "fiction", "beyond"]


@dataclass(frozen=True)
class Row:
    id: str
    label: str
    method: str  # `quoted`, a name in the registry, or FILE.py:NAME
    settings: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # the method's own, by dotted key
    tune: dict[str, Written] = field(default_factory=dict)  # where to search a setting or option
    published: dict[Dataset, dict[Literal["validation", "test"], list[float]]] = field(
        default_factory=dict
    )
    published_kl: float | None = None  # on CNN/DailyMail's test split
    published_score: float | None = None  # the fiction paper's one figure
    group: str = "paper"  # which of a table's parts it is in
    genre: Genre | None = None  # in a table of both; None is each
    supervised: bool = False  # of a quoted system; a measured one's method says so itself
    series: str = ""  # in a table of kind scale, the row that this one repeats at a smaller size
    place: str = field(default="", compare=False)  # for messages: a user's file and line
    folder: Path = field(default=Path(), compare=False)  # where FILE.py is looked for


@dataclass(frozen=True)
class Claim:
    """That the `measure` of row `first` is, beside that of each row in `second`, as expected."""

    id: str
    text: str
    first: str
    second: list[str]
    expect: Expectation = "higher"
    margin: float = MARGIN
    measure: Literal["rouge1", "rouge2", "rougeL", "kl", "r2"] = "rouge1"
    datasets: list[Dataset] = field(default_factory=lambda: ["cnndm"])
    by: Literal["paper", "ours", "user"] = "paper"

    def concerns(self, dataset: str) -> bool:
        """What is claimed of CNN/DailyMail, whose recipe it gets, is tested on a user's corpus."""
        return dataset in self.datasets or (dataset == "own" and "cnndm" in self.datasets)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    rows: list[Row]
    claims: list[Claim] = field(default_factory=list)
    source: str = ""  # of the published figures
    kind: Kind = "scores"
    datasets: list[Dataset] = field(default_factory=lambda: ["cnndm"])
    baseline: str = "lead3"  # the row that paired differences are taken from
    ours: str = "stas"  # the row that stands for the paper's system
    notes: list[str] = field(default_factory=list)
    examples: bool = False  # whether it also shows its rows' summaries of a few documents
    published: Any = None  # what belongs to no row
    format: int = FORMAT
    path: str | None = None  # of a user's table, as it was typed
    user_claims: int = 0  # before `rows=` left any out

    def keeping(self, rows: Sequence[Row]) -> "Table":
        """With only these rows, and the claims that need no others."""
        ids = {row.id for row in rows}
        claims = [claim for claim in self.claims if {claim.first, *claim.second} <= ids]
        return replace(self, rows=list(rows), claims=claims)
