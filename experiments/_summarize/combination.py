"""STAS + PacSum. Each part keeps its own constants."""

from dataclasses import replace

from experiments._summarize.cached import Cached, Recipe
from experiments._summarize.choice import Choice, Method
from experiments._summarize.graphs import GraphMethod
from experiments._summarize.sentences import Passage
from experiments._summarize.settings import Length, SummarizeRequest
from experiments._summarize.stas import StasMethod
from stas_core.console import notice
from summarizers.graphs import combined


def load(name: str, request: SummarizeRequest) -> Method:
    pacsum, stas = GraphMethod("pacsum_bert", request, name), StasMethod(name, request)

    def is_theirs(study: Recipe) -> bool:
        first, second = study["objective"]["parts"]
        return stas.is_behind(first) and pacsum.is_behind(second)

    tuned = Cached(request).tuned(is_theirs, {"weight": 0.9})
    notice(f"Mixing them with STAS's {tuned}.")

    def choose(passage: Passage, length: Length) -> Choice:
        (centrality, notes), read = pacsum.read(passage), stas.read(passage)
        [scores] = combined(read.scores[None], centrality[None], **tuned.constants)
        return stas.picked(passage, replace(read, scores=scores, notes=notes | read.notes), length)

    return Method(choose, stas.reader.text.splitter)
