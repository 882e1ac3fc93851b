"""rouge-score-rs, the peer of both the ROUGE benchmark and the sweep's."""

import os
from collections.abc import Callable
from typing import Any

from experiments._benchmarks._contest import PeerMissing, Stopwatch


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
