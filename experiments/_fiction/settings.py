"""The `fiction.*` settings: the paper's constants, and what the experiment does with them."""

from dataclasses import dataclass
from typing import Literal

from summarizers.fiction.constants import Constants

ScorerName = Literal[
    "textrank",
    "noun_adjective",
    "verb",
    "kmeans",
    "kmeans_angular",
    "svr",
    "multinomial_nb",
    "ensemble",
]


@dataclass(frozen=True)
class FictionSettings(Constants):
    selector: Literal["greedy", "backtracking", "beam"] = "greedy"  # for every scorer's row
    scorer: ScorerName = "ensemble"  # for every selector's row
    stas: bool = True
