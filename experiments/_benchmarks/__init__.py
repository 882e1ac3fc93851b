"""The benchmarks, one a module. Each has a `measure` that returns its comparisons."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module

from datamodules.corpora.corpus import Split
from experiments._benchmarks._contest import Comparison
from experiments._benchmarks._workload import BenchmarkSettings
from experiments._config.overrides import suggestion
from experiments._config.request import Request
from experiments._data import SAMPLE_WARNING, open_data
from experiments._measuring.provenance import environment
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import write_json
from stas_core.store import Store

# Of the news corpus. The others read stories.
_SPLITS: dict[str, Split | None] = {
    "rouge": "test",
    "sweep": "validation",
    "ranking": "validation",
    "training": "validation",
    "prepare": "train",
    "textrank": None,
    "long_story": None,
    "summarize": "validation",
}


def run_benchmarks(names: Sequence[str], pairs: Sequence[str]) -> None:
    request = Request.parse(BenchmarkSettings, pairs)
    settings, names = request.settings(), list(dict.fromkeys(names or _SPLITS))
    for name in names:
        if name not in _SPLITS:
            hint = suggestion(name, _SPLITS) or f" Choose among {', '.join(_SPLITS)}."
            raise UserError(f"there is no benchmark '{name}'.{hint}")
    wanted = (_SPLITS[name] for name in names if name != "rouge" or not settings.pairs)
    splits = {split for split in wanted if split}
    if splits:
        request, _ = open_data(request, sorted(splits), Store(settings.cache_folder))
    warning = SAMPLE_WARNING if request.settings().data.bundled else None
    comparisons: list[Comparison] = []
    for name in names:
        for comparison in import_module(f"{__name__}._{name}").measure(request):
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
