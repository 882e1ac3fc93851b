"""Reading, splitting and tokenising a corpus, and one ten times its size."""

import tempfile
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from datamodules.corpora.layouts import open_corpus
from datamodules.subwords import load_tokenizer
from datamodules.text.processor import text_processor
from experiments.benchmarks.contest import Comparison, Stopwatch, contend
from experiments.benchmarks.workload import BenchmarkRequest, data_for
from experiments.config.settings import Settings
from experiments.training.data import Articles
from experiments.training.stas import reader_of
from stas_core.store import Store


def measure_prepare(request: BenchmarkRequest) -> list[Comparison]:
    settings, timings = request.overriding({"data.train": "all"}).settings, []
    corpus = data_for(settings, "train").corpus
    for count in (settings.size.prepare, 10 * settings.size.prepare):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            texts = [article.text for article in islice(cycle(corpus.articles("train")), count)]
            table = pa.table({"article": texts, "id": list(map(str, range(count)))})
            pq.write_table(table, folder / "train-00000-of-00001.parquet", row_group_size=1000)
            timings.append(contend(f"{count:,} articles", _prepare, settings, folder)[0])
    title = f"Reading, splitting (text={settings.text}) and tokenising a parquet corpus"
    return [Comparison(title, timings)]


def _prepare(clock: Stopwatch, settings: Settings, folder: Path) -> None:
    data, reader = (
        Articles(settings, open_corpus(folder), Store(folder / "cache")),
        reader_of(settings),
    )
    load_tokenizer(reader.encoder)  # fixed costs would flatter the ratio
    text_processor(data.recipe).split(["A first text."])
    with clock.running():
        data.inputs("train", reader).open_tokens()
