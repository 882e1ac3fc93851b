"""The `summarize` command as a user runs it: on an article, on a batch of them, and on a book."""

import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from experiments.benchmarks.contest import Comparison, Stopwatch, take_turns
from experiments.benchmarks.workload import BenchmarkRequest, data_for
from experiments.training.data import find_stories
from stas_core import RunError

_ROOT = Path(__file__).parents[2]


def measure_summarize(request: BenchmarkRequest) -> list[Comparison]:
    settings = request.settings
    corpus, size = data_for(settings, "validation").corpus, settings.size
    usable = (each.text for each in corpus.articles("validation") if each.text.strip())
    articles = list(islice(cycle(usable), size.articles))
    median = sorted(articles, key=len)[len(articles) // 2]
    book = _book([story.text for story in find_stories(settings).stories("train")], size.book)
    batch = "".join(json.dumps({"text": each}) + "\n" for each in articles)
    files = {
        f"An article of {len(median.split()):,} words": ("article.txt", median),
        f"{len(articles):,} articles": ("articles.jsonl", batch),
        f"A book of {len(book.split()):,} words": ("book.txt", book),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.values():
            Path(folder, name).write_text(text, encoding="utf-8")
        contenders = {title: (Path(folder, name),) for title, (name, _) in files.items()}
        runs = take_turns(size.rounds, _run, contenders)
    for timing, processor_seconds in runs:
        timing.note = f"{processor_seconds:.2f} s of CPU time"
    timings = [timing for timing, _ in runs]
    timings[1].note += f", {len(articles) / (timings[1].seconds or 1):,.0f} articles a second"
    return [
        Comparison("`summarize` with its default method, from the start of the process", timings)
    ]


def _book(stories: list[str], words: int) -> str:
    """Stories joined until they have that many words, and repeated if they are too few."""
    lines, total = [], 0
    for line in cycle("\n\n".join(stories).split("\n")):
        if total >= words:
            break
        lines.append(line)
        total += len(line.split())
    return "\n".join(lines)


def _run(clock: Stopwatch, path: Path) -> float:
    """Returns the command's CPU time."""
    command = [sys.executable, "-m", "experiments.summarize", str(path)]
    before = _childrens_seconds()
    with clock.running():
        done = subprocess.run(command, capture_output=True, cwd=_ROOT)
    if done.returncode:
        raise RunError(f"summarize failed: {done.stderr.decode(errors='replace').strip()}")
    return _childrens_seconds() - before


def _childrens_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
