"""Sentence TextRank beside sumy's, on the same sentences of stories."""

from collections.abc import Sequence

from experiments._benchmarks._contest import Comparison, PeerMissing, Stopwatch, take_turns
from experiments._benchmarks._workload import BenchmarkRequest
from experiments._beyond.peers import sumy_document
from experiments._fiction.pipeline import FictionPipeline

Stories = Sequence[Sequence[str]]


def measure(request: BenchmarkRequest) -> list[Comparison]:
    size, shelf = request.settings().size, FictionPipeline(request, []).data
    stories = [document.sentences for document in shelf.documents("validation")[: size.stories]]
    contenders = {"Ours": (False, stories), "sumy": (True, stories)}
    timings = [timing for timing, _ in take_turns(size.rounds, _rank, contenders)]
    title = (
        f"Sentence TextRank on {len(stories)} stories of {shelf.corpus.name} "
        f"({sum(map(len, stories)):,} sentences)"
    )
    note = "Both drop stop words and stem. Ours weighs shared words by tf-idf, and sumy by length."
    return [Comparison(title, timings, [note])]


def _rank(clock: Stopwatch, is_peer: bool, stories: Stories) -> None:
    (_sumy if is_peer else _ours)(clock, stories)


def _ours(clock: Stopwatch, stories: Stories) -> None:
    from summarizers.graphs import textrank, tfidf_similarity

    with clock.running():
        for sentences in stories:
            textrank(tfidf_similarity(sentences))


def _sumy(clock: Stopwatch, stories: Stories) -> None:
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
