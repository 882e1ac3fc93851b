"""Exact and one-pass ranking with the paper's network, beside the authors' procedure."""

import time
from functools import partial
from typing import Any

import numpy as np
import torch

from datamodules.inputs import TokenDocument
from experiments._benchmarks import _plain
from experiments._benchmarks._contest import Comparison, Stopwatch, contend, take_turns
from experiments._benchmarks._paper_model import load, paper_settings
from experiments._benchmarks._workload import BenchmarkRequest, BenchmarkSettings
from experiments._networks.launch import resolve_devices
from lightning_modules.card import Architecture, Stack
from lightning_modules.nn import layers
from lightning_modules.nn.stas import document_evidence
from lightning_modules.trainer import autocast, wait_for_device
from summarizers.stas import Ranking, StasScorer

_PLAIN_COPIES = 2  # at once on a CPU: of 1, 2 and 4, the baseline's fastest


def measure(request: BenchmarkRequest) -> list[Comparison]:
    settings = paper_settings(request, request.settings().size.ranking)
    modes = {
        "exact": "exact",
        "the authors' procedure, plain fp32": "plain",
        "exact, with stock allocator and matmul": "stock",
        "one pass (an approximation)": "one_pass",
    }
    (exact, ours), (plain, theirs), (stock, _), (one_pass, _) = take_turns(
        settings.size.rounds, _rank, {name: (settings, mode) for name, mode in modes.items()}
    )
    _, peak = contend("the matmul peak", _matmul_peak, settings)
    rate = ours["flops"] / (exact.seconds or 1)
    exact.note = (
        f"scores within a relative {np.nanmax(np.abs(ours['scores'] / theirs['scores'] - 1)):.0e} "
        f"of the procedure's; {rate / 1e9:,.0f} GFLOP/s, {rate / peak:.0%} of the matmul peak of "
        f"{peak / 1e9:,.0f}"
    )
    title = f"ranking of {len(ours['scores'])} articles, {ours['parameters'] / 1e6:.0f}M parameters"
    cost = "`python -m experiments.run one_pass` measures what it costs in ROUGE."
    return [
        Comparison(f"Exact {title}", [exact, plain, stock]),
        Comparison(f"One-pass {title}", [one_pass, plain], [cost]),
    ]


@torch.no_grad()
def _rank(clock: Stopwatch, settings: BenchmarkSettings, mode: str) -> dict[str, Any]:
    network, tokens, mask_id = load(settings)
    network.eval()
    devices = resolve_devices(settings)
    documents = [tokens[i] for i in range(len(tokens))]
    if mode == "stock":
        layers.PREFERS_ONEDNN = False
    elif mode != "plain":
        devices.prepare_for(network)

    def read(document: TokenDocument) -> Any:
        if mode == "plain":
            at_once = _PLAIN_COPIES if devices.accelerator == "cpu" else len(document.sentences)
            return _plain.evidence(network, document, mask_id, at_once)
        with autocast(devices, settings.rank.precision):
            return document_evidence(network, document, mask_id, masked=mode != "one_pass")

    read(TokenDocument(documents[0].sentences[:3]))  # warms up
    with clock.running():
        ranking = Ranking(0.92, 0.08, 2, prior="uniform" if mode == "one_pass" else "recovery")
        scores = StasScorer(list(map(read, documents))).scores(ranking)
    flops = sum(_flops(network.architecture, document) for document in documents)
    return {"scores": scores, "flops": flops, "parameters": network.parameter_count}


def _flops(architecture: Architecture, document: TokenDocument) -> float:
    """Twice the multiply-adds that exact ranking performs."""
    tokens, sentences = architecture.token_encoder, architecture.sentence_encoder
    decoder = architecture.sentence_decoder
    assert tokens is not None
    n, length = len(document.sentences), sum(map(len, document.sentences))

    def layer(stack: Stack, queries: int, keys: int) -> int:
        each_query = stack.width + stack.feed_forward + keys
        return 4 * stack.width * (queries * each_query + keys * stack.width)

    encoding = (tokens.layers - 1) * layer(tokens, length, length) + layer(tokens, n, length)
    encoding += sentences.layers * layer(sentences, n, n)
    steps = [len(sentence) - 1 for sentence in document.sentences]
    decoding = decoder.layers * sum(layer(decoder, each, each) for each in steps)
    return n * encoding + decoding + 2 * sum(steps) * decoder.width * architecture.vocabulary_size


def _matmul_peak(clock: Stopwatch, settings: BenchmarkSettings) -> float:
    """The best rate of a large product, in ranking's precision and with its matrix library."""
    devices = resolve_devices(settings)
    size = 2048 if devices.accelerator == "cpu" else 8192
    x = torch.randn(size, size, device=devices.accelerator)
    product = partial(layers.Linear(size, size, bias=False, device=x.device), x)
    best = float("inf")
    with torch.no_grad(), autocast(devices, settings.rank.precision), clock.running():
        for _ in range(10):
            start = time.perf_counter()
            product()
            wait_for_device()
            best = min(best, time.perf_counter() - start)
    return 2 * size**3 / best
