"""A few articles, drawn by lot, with the gold summary beside each system's."""

from evaluation._rouge import by_metric
from experiments._column import Column
from experiments._figures import Record
from stas_core._files import fingerprint


def examples_of(column: Column, labels: dict[str, str]) -> list[Record]:
    """Each row's first seed. They hold text, so they stay out of results.json."""
    assert column.pipeline is not None
    settings, documents = column.pipeline.settings, column.pipeline.data.documents(column.split)
    lots = [fingerprint([settings.data.seed, document.id]) for document in documents]
    drawn = sorted(range(len(lots)), key=lots.__getitem__)[: settings.examples]
    texts = {name: each[0].summaries(column.split, drawn) for name, each in column.systems.items()}
    return [
        {
            "id": documents[row].id,
            "gold": list(documents[row].references[0]),
            "systems": [
                {"id": name, "label": labels[name], "sentences": list(texts[name][place])}
                | {"selected": measured.runs[0].picks[row]}
                | by_metric(measured.runs[0].rouge[row])
                for name, measured in column.measured.items()
            ],
        }
        for place, row in enumerate(drawn)
    ]
