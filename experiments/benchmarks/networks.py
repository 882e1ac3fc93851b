"""The paper's network before pre-training: its ranking and a training step, beside plain ones."""

import time
from functools import partial
from typing import Any

import numpy as np
import torch
from pytorch_lightning.utilities import move_data_to_device

from datamodules.inputs import TokenDocument, TokenFile
from datamodules.masking import MaskedBatches
from datamodules.subwords import load_tokenizer
from datamodules.tasks import Schedule
from experiments.benchmarks import plain
from experiments.benchmarks.contest import Comparison, Stopwatch, contend, take_turns
from experiments.benchmarks.workload import BenchmarkRequest, BenchmarkSettings, data_for
from experiments.training.launch import resolve_devices
from experiments.training.stas import reader_of
from lightning_modules.card import Architecture, Stack
from lightning_modules.devices import autocast, wait_for_device
from lightning_modules.nn import layers
from lightning_modules.nn.initial import Design, initial_model
from lightning_modules.nn.stas import StasNetwork, document_evidence
from stas_core import UserError
from summarizers.stas import Ranking, StasScorer

_PLAIN_COPIES = 2  # at once on a CPU: of 1, 2 and 4, the baseline's fastest


def measure_ranking(request: BenchmarkRequest) -> list[Comparison]:
    settings = paper_settings(request, request.settings.size.ranking)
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
        devices.prepare()

    def read(document: TokenDocument) -> Any:
        if mode == "plain":
            at_once = _PLAIN_COPIES if devices.accelerator == "cpu" else len(document.sentences)
            return plain.evidence(network, document, mask_id, at_once)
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


def measure_training(request: BenchmarkRequest) -> list[Comparison]:
    steps = request.settings.size.training
    size = paper_settings(request, 1).trainer.micro_batch_size
    settings = paper_settings(request, steps * size)
    contenders = {
        "ours": (settings, False),
        "padded, eager attention, plain Adam, fp32": (settings, True),
    }
    (ours, parameters), (plain, _) = take_turns(settings.size.rounds, _train, contenders)
    title = f"Training {parameters / 1e6:.0f}M parameters, {size} articles a step (steps: {steps})"
    return [Comparison(title, [ours, plain])]


def _train(clock: Stopwatch, settings: BenchmarkSettings, is_plain: bool) -> int:
    network, tokens, mask_id = load(settings)
    devices, shuffling = resolve_devices(settings), settings.model.shuffling
    if not is_plain:
        devices.prepare()
    fused = None if is_plain else True  # None is PyTorch's default
    optimizer = torch.optim.AdamW(network.train().parameters(), 1e-5, fused=fused)

    def run(steps: int, size: int) -> None:
        batches = MaskedBatches(
            tokens, Schedule(settings.seed, steps, size, size), mask_id, shuffling
        )
        for batch in map(batches.__getitem__, range(steps)):
            if is_plain:
                sums = plain.losses(network, batch.recovery, batch.shuffled)
            else:
                with autocast(devices, settings.trainer.precision):
                    sums = network(*move_data_to_device(batch[:2], devices.accelerator))
            ((sums.msp + sums.pointer) / batch.update_tokens).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), settings.optim.clip)
            optimizer.step()
            optimizer.zero_grad()
        wait_for_device()

    run(1, 1)  # warms up, and allocates Adam's moments
    with clock.running():
        run(settings.size.training, settings.trainer.micro_batch_size)
    return network.parameter_count


def paper_settings(request: BenchmarkRequest, articles: int) -> BenchmarkSettings:
    text = request.settings.text  # the paper's would need stanza's models, and changes no timing
    settings = request.overriding(
        {"profile": "paper", "text": text, "data.validation": articles}
    ).settings
    if settings.model.frozen:
        raise UserError("this benchmark times a fine-tuned encoder. Leave model.frozen out.")
    return settings


def load(settings: BenchmarkSettings) -> tuple[StasNetwork, TokenFile, int]:
    """The network on its device, the articles, and the mask's id."""
    reader = reader_of(settings)
    tokens = data_for(settings, "validation").inputs("validation", reader).open()
    design = Design.of(settings.model)
    network = initial_model(design, reader, tokens, settings.seed, vector_head=False)
    network.to(resolve_devices(settings).accelerator)
    return network, tokens, load_tokenizer(reader.encoder).vocabulary.mask
