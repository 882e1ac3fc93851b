"""A study over cached evidence, beside the same study rescoring texts in every trial."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.subwords import document_windows, load_tokenizer
from evaluation.scoring import SelectionScorer
from experiments._benchmarks._contest import Comparison, Stopwatch, contend
from experiments._benchmarks._rust_peer import on_one_core, rust_scorer
from experiments._benchmarks._workload import BenchmarkRequest, articles
from experiments._networks.models import reader_of
from stas_core import Document, Evidence
from summarizers.selection import Selector
from summarizers.stas import StasScorer
from sweeps.objective import selection_objective
from sweeps.searches import stas_search
from sweeps.study import run_study


def measure(request: BenchmarkRequest) -> list[Comparison]:
    settings = request.settings()
    documents, subject = articles(request, "validation", settings.size.sweep)
    reader = reader_of(settings)
    windows = document_windows(
        [document.sentences for document in documents],
        load_tokenizer(reader.encoder),
        reader.limits.for_ranking(),
        whole=False,
    )
    inputs = documents, [len(first) for [first] in windows], settings.size.trials
    comparisons = []
    for metric, name in {"rouge1": "ROUGE-1", "mean": "the mean of ROUGE-1/2/L"}.items():
        results = [
            contend("ours, one core", _study, *inputs, metric, SelectionScorer),
            contend("rouge-score-rs, one core", on_one_core, _study, *inputs, metric, _Rescorer),
            contend("rouge-score-rs, all cores", _study, *inputs, metric, _Rescorer),
        ]
        title = f"A sweep of {results[0][1]} trials for {name} on {subject}, with random evidence"
        comparisons.append(Comparison(title, [timing for timing, _ in results]))
    return comparisons


class _Rescorer:
    def __init__(self, documents: Sequence[Document], candidates: Sequence[int]) -> None:
        self._documents = documents
        self._targets = ["\n".join(document.references[0]) for document in documents]

    def score(self, picks: np.ndarray, metrics: Sequence[str]) -> np.ndarray:
        summaries = [
            "\n".join(document.sentences[i] for i in row if i >= 0)
            for document, row in zip(self._documents, picks.tolist(), strict=True)
        ]
        scores = rust_scorer(list(metrics)).score_batch(self._targets, summaries)
        return 100 * np.array([[score.fmeasure for score in each.values()] for each in scores])


def _study(
    clock: Stopwatch,
    documents: list[Document],
    candidates: list[int],
    trials: int,
    metric: str,
    make_scorer: Any,
) -> int:
    import optuna  # noqa: F401  (loading it is no part of either contender's time)

    rng = np.random.default_rng(0)
    evidence = [
        Evidence(rng.standard_normal((2, 6, n, n), np.float32), rng.random(n)) for n in candidates
    ]
    search = stas_search({})
    with tempfile.TemporaryDirectory() as folder, clock.running():
        stas = StasScorer(evidence)
        objective = selection_objective(
            lambda params: stas.scores(search.ranking(params)),
            Selector(documents, candidates, blocking=True),
            make_scorer(documents, candidates),
            metric,
        )
        journal = Path(folder) / "journal.log"
        result = run_study(objective, search, trials=trials, seed=0, storage=journal, name="bench")
    return len(result.trials)
