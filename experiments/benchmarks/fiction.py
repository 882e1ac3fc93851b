"""Sentence TextRank beside sumy's, and each fiction scorer on a story ten times as long."""

from collections.abc import Sequence
from itertools import chain, cycle, islice

from experiments.benchmarks.contest import Comparison, PeerMissing, Stopwatch, contend, take_turns
from experiments.benchmarks.workload import BenchmarkRequest
from experiments.methods.fiction import PapersScorer
from experiments.methods.sumy import sumy_document
from experiments.runner.pipeline import Pipeline, request_for
from experiments.training.data import Stories
from stas_core import Document
from stas_core.document import English, Story
from summarizers.fiction.constants import Constants, Fitted
from summarizers.fiction.scorers import SCORERS, score
from summarizers.fiction.selectors import select

_Sentences = Sequence[Sequence[str]]


def measure_textrank(request: BenchmarkRequest) -> list[Comparison]:
    size, data = request.settings.size, Pipeline(request_for("fiction", request), []).open().data
    assert isinstance(data, Stories)
    stories = [document.sentences for document in data.documents("validation")[: size.stories]]
    contenders = {"Ours": (False, stories), "sumy": (True, stories)}
    timings = [timing for timing, _ in take_turns(size.rounds, _rank, contenders)]
    title = (
        f"Sentence TextRank on {len(stories)} stories of {data.corpus.name} "
        f"({sum(map(len, stories)):,} sentences)"
    )
    note = "Both drop stop words and stem. Ours weighs shared words by tf-idf, and sumy by length."
    return [Comparison(title, timings, [note])]


def _rank(clock: Stopwatch, is_peer: bool, stories: _Sentences) -> None:
    (_sumy if is_peer else _ours)(clock, stories)


def _ours(clock: Stopwatch, stories: _Sentences) -> None:
    from summarizers.graphs import textrank, tfidf_similarity

    with clock.running():
        for sentences in stories:
            textrank(tfidf_similarity(sentences))


def _sumy(clock: Stopwatch, stories: _Sentences) -> None:
    try:
        from sumy.nlp.stemmers import Stemmer
        from sumy.summarizers.text_rank import TextRankSummarizer
        from sumy.utils import get_stop_words
    except ImportError:
        raise PeerMissing("not installed. Run `pip install sumy`.") from None
    summarizer = TextRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    with clock.running():
        for sentences in stories:
            summarizer.rate_sentences(sumy_document(sentences))


_TIMES = 10


def measure_long_story(request: BenchmarkRequest) -> list[Comparison]:
    pipeline = Pipeline(request_for("fiction", request), []).open()
    data = pipeline.data.for_row(pipeline.settings, supervised=True)
    assert isinstance(data, Stories)
    constants = pipeline.settings.fiction
    stories = list(islice(cycle(data.stories("validation")), _TIMES))
    long, timings = _joined(stories), []
    for name in SCORERS:
        scorer = PapersScorer(name, data)
        arguments = name, scorer.fitted(scorer.defaults), long, stories, data.english, constants
        timing, seconds = contend(name, _summarize, *arguments)
        if timing.seconds:
            timing.note = f"{timing.seconds / seconds:.0f}× the time for one of the ten"
        timings.append(timing)
    words = sum(len(sentence.split()) for sentence in long.document.sentences)
    title = (
        f"Scoring and greedy selection for {_TIMES} stories of {data.corpus.name} joined into one "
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
