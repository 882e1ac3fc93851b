"""A training step of the paper's network, beside padded batches with eager attention."""

import torch
from pytorch_lightning.utilities import move_data_to_device

from datamodules.masking import MaskedBatches
from datamodules.tasks import Schedule
from experiments._benchmarks import _plain
from experiments._benchmarks._contest import Comparison, Stopwatch, take_turns
from experiments._benchmarks._paper_model import load, paper_settings
from experiments._benchmarks._workload import BenchmarkRequest, BenchmarkSettings
from experiments._networks.launch import resolve_devices
from lightning_modules.trainer import autocast, wait_for_device


def measure(request: BenchmarkRequest) -> list[Comparison]:
    steps = request.settings().size.training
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
        devices.prepare_for(network)
    fused = None if is_plain else True  # None is PyTorch's default
    optimizer = torch.optim.AdamW(network.train().parameters(), 1e-5, fused=fused)

    def run(steps: int, size: int) -> None:
        batches = MaskedBatches(
            tokens, Schedule(settings.seed, steps, size, size), mask_id, shuffling
        )
        for batch in map(batches.__getitem__, range(steps)):
            if is_plain:
                sums = _plain.losses(network, batch.recovery, batch.shuffled)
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
