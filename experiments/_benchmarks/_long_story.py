"""Each fiction scorer on one story, and on ten different stories joined into one."""

from collections.abc import Sequence
from itertools import chain, cycle, islice

from experiments._benchmarks._contest import Comparison, Stopwatch, contend
from experiments._benchmarks._workload import BenchmarkRequest
from experiments._fiction.pipeline import FictionPipeline
from experiments._fiction.scorers import PapersScorer
from stas_core import Document
from stas_core.document import English, Story
from summarizers.fiction.constants import Constants, Fitted
from summarizers.fiction.scorers import SCORERS, score
from summarizers.fiction.selectors import select

_TIMES = 10


def measure(request: BenchmarkRequest) -> list[Comparison]:
    pipeline = FictionPipeline(request, [])
    shelf, constants = pipeline.data, pipeline.settings.fiction
    stories = list(islice(cycle(shelf.stories("validation")), _TIMES))
    long, timings = _joined(stories), []
    for name in SCORERS:
        scorer = PapersScorer(name, shelf, constants)
        arguments = name, scorer.fitted(scorer.defaults), long, stories, shelf.english, constants
        timing, seconds = contend(name, _summarize, *arguments)
        if timing.seconds:
            timing.note = f"{timing.seconds / seconds:.0f}× the time for one of the ten"
        timings.append(timing)
    words = sum(len(sentence.split()) for sentence in long.document.sentences)
    title = (
        f"Scoring and greedy selection for {_TIMES} stories of {shelf.corpus.name} joined into one "
        f"({len(long.tagged):,} sentences, {words:,} words)"
    )
    return [Comparison(title, timings)]


def _joined(stories: Sequence[Story]) -> Story:
    sentences = tuple(chain.from_iterable(story.document.sentences for story in stories))
    tagged = tuple(chain.from_iterable(story.tagged for story in stories))
    return Story(Document("joined", sentences), (0,), tagged)


def _summarize(
    clock: Stopwatch,
    name: str,
    fitted: Fitted,
    long: Story,
    parts: Sequence[Story],
    english: English,
    constants: Constants,
) -> float:
    """Returns the mean seconds for a part. The first part only warms up."""
    short = Stopwatch()
    watches = [Stopwatch(), *[short] * (len(parts) - 1), clock]
    for watch, story in zip(watches, [*parts, long], strict=True):
        with watch.running():
            select("greedy", score(name, fitted, story, english, constants), story, constants)
    return short.seconds / (len(parts) - 1)
