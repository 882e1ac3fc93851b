"""Trying each system on each device, and the table that says how it went."""

import json
import math
import multiprocessing
import os
import sys
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import torch

import lightning_modules
from experiments.benchmarks.contest import contend
from experiments.checking.stand_ins import ARTICLES, ENCODERS, write_corpus, write_encoder
from experiments.checking.trial import Trial, run_trial
from experiments.config.values import bounded, build
from experiments.config.words import parse_pairs
from experiments.runner.provenance import environment
from lightning_modules.devices import Devices
from lightning_modules.recipes import Precision, check_name
from reports.conditions import PAPER_ARTICLES
from reports.page import Grid
from stas_core import RunError

# By row id: the class, and what `from_profile` needs besides the profile.
SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    "stas": ("Stas", {}),
    "pacsum_bert": ("PacSum", {"beta": 0.0}),  # a threshold would zero random weights' scores
    "pacsum_roberta": ("PacSum", {"beta": 0.0, "base": "roberta"}),
    "textrank_skipthought": ("SkipThought", {}),
    "refresh": ("Refresh", {}),
    "ptr_gen": ("PointerGenerator", {}),
    "bertsum_ext": ("BertSumExt", {}),
    "bertsum_abs": ("BertSumAbs", {}),
    "adv_rf": ("AdvRF", {}),
    "ted": ("Ted", {}),
}
_MOST_ERROR = 0.01  # in fp32. cuDNN's convolutions and LSTMs round to TF32, which gives about 0.001
_CPU_DIVISOR = 8  # of the micro-batch, so that the check takes minutes
_TEST_ARTICLES = PAPER_ARTICLES["cnndm"]["test"]
_HEADER = [
    *("System", "Parameters", "At once", "Trains a second", "Summarizes a second"),
    *("Peak GB", "Training, hours", "Test set, minutes"),
]
_NOTES = (
    "The encoders have random weights and the articles are invented. Rates count articles, or "
    "sentences for the training of PacSum and skip-thought. The last two columns are projected: "
    f"the whole recipe on this one device, and CNN/DailyMail's {_TEST_ARTICLES:,} test articles."
)


@dataclass
class _Settings:
    accelerator: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Precision = "auto"
    micro_batch_size: int | None = bounded(None, 1)
    profile: Literal["paper", "laptop", "quick"] = "paper"
    format: Literal["text", "json"] = "text"


def check(names: Sequence[str], pairs: Sequence[str]) -> None:
    settings = build(_Settings, parse_pairs(_Settings, pairs))
    for name in names:
        check_name("system", name, SYSTEMS)
    asked = [settings.accelerator, *["cpu"] * (settings.accelerator == "auto")]
    every = dict.fromkeys(Devices.resolve(each, 1, 1, False) for each in asked)
    precisions = {devices: devices.precision(settings.precision) for devices in every}
    reports: list[dict[str, Any]] = []
    with TemporaryDirectory() as scratch:
        write_corpus(Path(scratch, "corpus"))
        for devices, precision in precisions.items():
            systems = {
                name: _tried(name, settings, devices, precision, Path(scratch))
                for name in dict.fromkeys(names or SYSTEMS)
            }
            reports.append({"device": _name(devices), "precision": precision, "systems": systems})
            if settings.format == "text":
                print(_as_text(reports[-1], settings.profile), end="\n\n", flush=True)
    record = {"format": 1, **environment(), "profile": settings.profile, "devices": reports}
    print(json.dumps(record) if settings.format == "json" else _NOTES)
    failures = [
        f"{name} on {report['device']}: {figures['failure']}"
        for report in reports
        for name, figures in report["systems"].items()
        if figures["failure"]
    ]
    if failures:
        raise RunError("\n".join(["not every system can run here.", *failures]))


def _tried(
    name: str, settings: _Settings, devices: Devices, precision: str, folder: Path
) -> dict[str, Any]:
    class_name, options = SYSTEMS[name]
    kind = getattr(lightning_modules, class_name)
    recipe = kind.from_profile(settings.profile, **options).hparams
    options = options | {"text": "builtin"}
    if settings.profile == "paper" and "fewest_articles" in recipe:
        options["fewest_articles"] = ARTICLES  # as few invented ones pass a pre-training's filter
    for key in (key for key in ("encoder", "tokenizer") if recipe.get(key) in ENCODERS):
        options[key] = str(place := folder / Path(recipe[key]).name)
        if not place.exists():
            write_encoder(recipe[key], place)
    usual = min(recipe["micro_batch_size"], recipe["batch_size"])
    usual = math.ceil(usual / _CPU_DIVISOR) if devices.accelerator == "cpu" else usual
    size = min(settings.micro_batch_size or usual, recipe["batch_size"])
    is_large_stas = (name, settings.profile) == ("stas", "paper")
    fits = is_large_stas and devices.accelerator == "cuda" and not settings.micro_batch_size
    trial = Trial(kind, settings.profile, options, folder, devices, precision, size, fits)
    try:
        timing, figures = contend(f"{name} on {_name(devices)}", run_trial, trial, start=_start())
    except (BrokenProcessPool, MemoryError, torch.OutOfMemoryError):
        return {"failure": "it was stopped, probably for lack of memory. Lower micro_batch_size."}
    except (RunError, RuntimeError) as error:  # such as a GPU that this PyTorch has no kernels for
        return {"failure": str(error).strip().partition("\n")[0]}
    update = (
        recipe["batch_size"] / figures["micro_batch_size"] * figures["micro_batch_seconds"]
        + figures["update_seconds"]
    )
    return {
        "peak_bytes": timing.peak_bytes,
        **figures,
        "examples_a_second": recipe["batch_size"] / update,
        "training_hours": recipe["max_steps"] * update / 3600,
        "failure": disagreement(figures["errors"]),
    }


def _start() -> str:
    """A fork server loads the libraries only once, but CUDA may not survive a fork."""
    if sys.platform != "linux" or torch.cuda.device_count():
        return "spawn"
    multiprocessing.set_forkserver_preload([__name__, "transformers.modeling_utils"])
    return "forkserver"


def disagreement(errors: dict[str, dict[str, float]] | None) -> str | None:
    for name, error in errors["32-true"].items() if errors else ():
        if error > _MOST_ERROR:
            return (
                f"in fp32 it differs from the CPU by {error:.1%} in its {name}. Check the driver "
                "and the build of PyTorch."
            )
    return None


def _name(devices: Devices) -> str:
    if devices.accelerator == "cuda":
        return torch.cuda.get_device_name()
    return f"the CPU ({os.cpu_count()} cores)" if devices.accelerator == "cpu" else "Apple's GPU"


def _as_text(report: dict[str, Any], profile: str) -> str:
    rows, errors = [], []
    for name, own in report["systems"].items():
        if "parameters" not in own:
            rows.append([name, "failed", *[""] * (len(_HEADER) - 2)])
            continue
        numbers = (
            *(own["examples_a_second"], 1 / own["article_seconds"], own["peak_bytes"] / 1e9),
            *(own["training_hours"], _TEST_ARTICLES * own["article_seconds"] / 60),
        )
        counts = f"{own['parameters']:,}", str(own["micro_batch_size"])
        rows.append([name, *counts, *map(_rounded, numbers)])
        errors += [
            [name, precision, *(f"{e[k]:.0e}" if k in e else "" for k in ("gradient", "scores"))]
            for precision, e in (own["errors"] or {}).items()
        ]
    title = f"The {profile} recipes on {report['device']}, in {report['precision']}"
    grids = [Grid(title, _HEADER, rows)]
    if errors:
        header = ["System", "Precision", "Gradient", "Scores"]
        grids.append(Grid("Relative difference from the CPU's values in fp32", header, errors, 2))
    return "\n\n".join(grid.as_text() for grid in grids)


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"
