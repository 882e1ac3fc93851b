"""ROUGE, and a study over cached evidence, beside the same work by other scorers."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.subwords import document_windows, load_tokenizer
from evaluation.scoring import METRICS, Backend, SelectionScorer, check_backend, rouge
from experiments.benchmarks.contest import Comparison, PeerMissing, Stopwatch, contend
from experiments.benchmarks.workload import BenchmarkRequest, articles
from experiments.scored_files import read_pairs
from experiments.training.stas import reader_of
from reports.conditions import PAPER_ARTICLES
from stas_core import Document, Evidence, UserError
from summarizers.selection import Selector
from summarizers.stas import StasScorer
from sweeps.objective import selection_objective
from sweeps.searches import stas_search
from sweeps.study import run_study


def measure_rouge(request: BenchmarkRequest) -> list[Comparison]:
    settings = request.settings
    texts: tuple[Any, Any]
    if settings.pairs:
        candidates, references, *_ = read_pairs([settings.pairs])
        texts = candidates[: settings.size.pairs], references[: settings.size.pairs]
        subject = f"{len(texts[0]):,} pairs"
    else:
        documents, subject = articles(
            request, "test", settings.size.pairs or PAPER_ARTICLES["cnndm"]["test"]
        )
        texts = [d.sentences[:3] for d in documents], [d.references for d in documents]
    results = [
        contend("exact", _backend, "exact", *texts),
        contend("ROUGE-1.5.5.pl", _backend, "perl", *texts),
        contend("rouge-score", _backend, "rouge-score", *texts),
        contend("rouge-score-rs, one core", on_one_core, _rust, *texts),
        contend("rouge-score-rs, all cores", _rust, *texts),
    ]
    for timing, scores in results:
        if scores is not None:
            differing = (np.abs(scores - results[0][1]) > 0.01).any(1).mean()
            means = " / ".join(f"{mean:.2f}" for mean in scores.mean(0))
            timing.note = f"{means}; {differing:.1%} of documents differ from exact"
    return [Comparison(f"ROUGE-1/2/L of {subject}", [timing for timing, _ in results])]


def _backend(clock: Stopwatch, backend: Backend, candidates: Any, references: Any) -> np.ndarray:
    try:
        check_backend(backend)
    except UserError as error:
        raise PeerMissing(str(error)) from None
    with clock.running():
        return rouge(candidates, references, backend)


def _rust(clock: Stopwatch, candidates: Any, references: Any) -> np.ndarray:
    scorer = rust_scorer(list(METRICS))
    with clock.running():
        counts = [len(each) for each in references]
        scores = scorer.score_batch(
            ["\n".join(text) for each in references for text in each],
            ["\n".join(text) for text, n in zip(candidates, counts, strict=True) for _ in range(n)],
        )
        values = np.array([[score.fmeasure for score in each.values()] for each in scores])
        return 100 * np.maximum.reduceat(values, np.cumsum([0, *counts[:-1]]))  # the best reference


def measure_sweep(request: BenchmarkRequest) -> list[Comparison]:
    settings = request.settings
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


def on_one_core(clock: Stopwatch, work: Callable[..., Any], *arguments: Any) -> Any:
    """Our ROUGE has one thread, and rouge-score-rs by default has one for each core."""
    os.environ["RAYON_NUM_THREADS"] = "1"
    return work(clock, *arguments)


def rust_scorer(metrics: list[str]) -> Any:
    try:
        from rouge_score_rs import RougeScorer
    except ImportError:
        raise PeerMissing("not installed. Run `pip install rouge-score-rs`.") from None
    return RougeScorer([name.replace("rougeL", "rougeLsum") for name in metrics], use_stemmer=True)
