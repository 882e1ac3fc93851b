"""Exact ROUGE beside its peers."""

from typing import Any

import numpy as np

from evaluation.scoring import METRICS, Backend, check_backend, rouge
from experiments._benchmarks._contest import Comparison, PeerMissing, Stopwatch, contend
from experiments._benchmarks._rust_peer import on_one_core, rust_scorer
from experiments._benchmarks._workload import BenchmarkRequest, articles
from experiments._pairs import read_pairs
from reports.scale import PAPER_ARTICLES
from stas_core import UserError


def measure(request: BenchmarkRequest) -> list[Comparison]:
    settings = request.settings()
    texts: tuple[Any, Any]
    if settings.pairs:
        candidates, references = read_pairs(settings.pairs)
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
