"""Running the benchmarks that a command names, and storing their figures."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module

from datamodules.corpora.corpus import Split
from experiments.benchmarks.contest import Comparison
from experiments.benchmarks.workload import BenchmarkSettings
from experiments.config.request import Request
from experiments.config.values import remedy_among
from experiments.runner.provenance import environment
from experiments.training.data import SAMPLE_WARNING, open_articles
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import write_json
from stas_core.store import Store

# Each one's module, which has `measure_NAME`, and the split of news that it reads, if any.
_BENCHMARKS: dict[str, tuple[str, Split | None]] = {
    "rouge": ("scoring", "test"),
    "sweep": ("scoring", "validation"),
    "ranking": ("networks", "validation"),
    "training": ("networks", "validation"),
    "beam": ("decoding", None),
    "prepare": ("prepare", "train"),
    "textrank": ("fiction", None),
    "long_story": ("fiction", None),
    "summarize": ("summarize", "validation"),
    "table2": ("release", "test"),
    "small": ("release", "validation"),
}


def run_benchmarks(names: Sequence[str], pairs: Sequence[str]) -> None:
    request = Request.parse(BenchmarkSettings, pairs)
    settings, names = request.settings, list(dict.fromkeys(names or _BENCHMARKS))
    for name in names:
        if name not in _BENCHMARKS:
            raise UserError(f"there is no benchmark '{name}'.{remedy_among(name, _BENCHMARKS)}")
    if settings.slurm.tasks:
        raise UserError("the benchmarks measure this machine. Leave slurm.tasks out.")
    wanted = (_BENCHMARKS[name][1] for name in names if name != "rouge" or not settings.pairs)
    splits = {split for split in wanted if split}
    if splits:
        request, _ = open_articles(request, sorted(splits), Store(settings.cache_folder))
    warning = SAMPLE_WARNING if request.settings.data.bundled else None
    comparisons: list[Comparison] = []
    for name in names:
        module = import_module(f"{__package__}.{_BENCHMARKS[name][0]}")
        for comparison in getattr(module, f"measure_{name}")(request):
            comparisons.append(comparison)
            if settings.format == "text":
                print(comparison.as_text(), end="\n\n", flush=True)
    record = {
        "format": 1,
        "warning": warning,
        **environment(),
        "comparisons": [asdict(comparison) for comparison in comparisons],
    }
    if settings.format == "json":
        print(json.dumps(record))
    elif warning:
        print(f"WARNING: {warning}")
    path = settings.output_folder / "benchmark" / "benchmark.json"
    write_json(path, record)
    notice(f"Wrote {path}")
