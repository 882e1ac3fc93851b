"""A few articles, drawn by lot, with the gold summary beside each system's, and STAS's view."""

import numpy as np

from datamodules.corpora.corpus import Split
from evaluation.scoring import by_metric
from experiments._measuring.column import Column
from experiments._systems.base import Record
from experiments._systems.stas import Stas
from stas_core.files import fingerprint
from summarizers.selection import Windows
from summarizers.stas import StasScorer, ranked_attention, ranking_of


def examples_of(column: Column, labels: dict[str, str]) -> list[Record]:
    """Each row's first seed. They hold text, so they stay out of results.json."""
    assert column.pipeline is not None
    settings, documents = column.pipeline.settings, column.pipeline.data.documents(column.split)
    lots = [fingerprint([settings.data.seed, document.id]) for document in documents]
    drawn = sorted(range(len(lots)), key=lots.__getitem__)[: settings.examples]
    texts = {name: each[0].summaries(column.split, drawn) for name, each in column.systems.items()}
    ours = column.systems.get(column.table.ours, [None])[0]
    return [
        {
            "id": documents[row].id,
            "sentences": list(documents[row].sentences),
            "gold": list(documents[row].references[0]),
            "stas": _view(ours, column.split, row) if isinstance(ours, Stas) else None,
            "systems": [
                {"id": name, "label": labels[name], "sentences": list(texts[name][place])}
                | {"selected": measured.runs[0].picks[row]}
                | by_metric(measured.runs[0].rouge[row])
                for name, measured in column.measured.items()
            ],
        }
        for place, row in enumerate(drawn)
    ]


def _view(stas: Stas, split: Split, row: int) -> Record:
    """One article's picks and scores, and A for each of its windows."""

    def view() -> Record:
        ranking, source = ranking_of(stas.constants()), stas.evidence(split)
        tokens, stored = source.inputs.open_tokens(), source.open()
        first = int(tokens.window_counts[:row].sum())
        own = range(first, first + tokens.window_counts[row])
        evidence, subwords = [stored[i] for i in own], [tokens[i].sentences for i in own]
        windows = Windows(np.array([len(own)]), tokens.sentence_counts[own.start : own.stop])
        scores = windows.join(StasScorer(evidence, subwords.__getitem__).scores(ranking))[0]
        pairs = zip(evidence, subwords, strict=True)
        matrices = [ranked_attention(each, ranking, words) for each, words in pairs]
        return {"scores": scores.tolist(), "attention": [a.round(4).tolist() for a in matrices]}

    entry = stas.data.store.entry("exhibit", version=1, stas=stas.recipe(split), row=row)
    return entry.value(view) | {"selected": stas.scored(split).picks[row]}
