"""Tasks whose examples are documents with something beside each: labels, or other texts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from datamodules.corpora.corpus import Split
from datamodules.inputs import without_byline
from datamodules.sample import Sample
from datamodules.tasks import Batches, DocumentBatches, DocumentTask
from stas_core import Document, UserError
from stas_core.console import notice_once, progress
from stas_core.files import fingerprint

_CHUNK = 2000  # documents
_FEW_FIT = 0.05  # of the training articles


@dataclass(frozen=True)
class Annotator:
    """Says something of each document, as a JSON value. `recipe` names that in the cache."""

    recipe: Mapping[str, Any]
    description: str = field(compare=False)
    annotate: Callable[[Sequence[Document]], list[Any]] = field(compare=False)


class Examples(list[Document]):
    extras: list[Any]  # one for each document


class Texts(Sequence[Document]):
    """Some rows of a split, as a task reads them."""

    def __init__(
        self, documents: Sequence[Document], rows: Sequence[int], edits: Sequence[Callable] = ()
    ) -> None:
        self._documents, self._rows, self._edits = documents, rows, edits

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        document = self._documents[self._rows[index]]
        for edit in self._edits:
            document = edit(document)
        return document

    def round(self, index: int) -> Document:
        return self[index % len(self)]


def _blind(document: Document) -> Document:
    return replace(document, references=())


def _summary_alone(document: Document) -> Document:
    return Document("", document.references[0])


class ExampleTask(DocumentTask):
    """Its batches are `Examples`. With no annotator, nothing stands beside a document."""

    def __init__(self, annotator: Annotator | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.annotator = annotator

    def examples(self, sample: Sample, split: Split) -> tuple[Texts, Callable[[int], Any]]:
        """The documents, and what stands beside the one at each place."""
        documents = self.documents(sample, split)
        if self.annotator is None:
            return documents, _nothing
        labels = self.annotations(sample, split, documents)
        kept = [i for i, own in enumerate(labels) if own is not None or split != "train"]
        if not kept:
            raise UserError(
                "no training article is long enough to learn from. Give a corpus whose articles "
                "have three or more whole sentences."
            )
        return Texts(documents, kept), [labels[i] for i in kept].__getitem__

    def texts(self, sample: Sample) -> Iterator[Sequence[str]]:
        """The sentences of every article and summary that it trains on, for a vocabulary."""
        for document in self.documents(sample, "train"):
            yield from (document.sentences, *document.references[:1])

    def cached(self, sample: Sample, kind: str, make: Callable[[], Any], **recipe: Any) -> Any:
        """What is derived from the training sample alone."""
        own = {"documents": self._fingerprint(sample, "train"), "task": type(self).__name__}
        return sample.store.entry(kind, version=1, **own, **recipe).value(make)

    def documents(self, sample: Sample, split: Split) -> Texts:
        documents = (
            self._training_documents(sample) if split == "train" else sample.documents(split)
        )
        edits = [_blind] * (not self.supervised)
        edits += [without_byline] * (sample.skip_bylines and split == "train")
        return Texts(documents, range(len(documents)), edits)

    def annotations(self, sample: Sample, split: Split, documents: Texts) -> list[Any]:
        annotator = self.annotator
        assert annotator is not None

        def annotate() -> list[Any]:
            stream = iter(progress(documents, annotator.description, unit="doc", leave=False))
            chunks = iter(lambda: list(islice(stream, _CHUNK)), [])
            return [each for chunk in chunks for each in annotator.annotate(chunk)]

        own = {"documents": self._fingerprint(sample, split), "task": type(self).__name__}
        return sample.store.entry("annotations", **own, **annotator.recipe).value(annotate)

    def prepare(self, sample: Sample, split: Split, whole: bool, device: str) -> None:
        if split == "train":
            self.examples(sample, split)

    def batches(self, sample: Sample, rank: int, devices: int) -> Batches:
        documents, extra = self.examples(sample, "train")
        batch_of = partial(_examples, documents, extra)
        return DocumentBatches(len(documents), batch_of, self.schedule, rank, devices)

    def held_out(self, sample: Sample) -> Callable[[range], Any] | None:
        return partial(_examples, *self.examples(sample, "validation"))

    def _fingerprint(self, sample: Sample, split: Split) -> list[Any]:
        has_summaries = self.supervised and split == "train"
        entry = sample.supervised_entry() if has_summaries else sample.entry(split)
        return [entry.fingerprint, sample.skip_bylines]


def _nothing(row: int) -> None:
    return None


def _examples(documents: Texts, extra: Callable[[int], Any], rows: Sequence[int]) -> Examples:
    batch = Examples(documents[row] for row in rows)
    batch.extras = list(map(extra, rows))
    return batch


class Companions(NamedTuple):
    fit: Document  # an article that suits the pre-training
    other: Document  # another article, or the summary of another


class PretrainingTask(ExampleTask):
    """Its extras are `Companions`. The annotator gives 0 or more to an article that is fit.

    If fewer than `fewest` are, the best of the others make up that number.
    """

    def __init__(self, annotator: Annotator, fewest: int, **options: Any) -> None:
        super().__init__(annotator, **options)
        self.fewest = fewest

    def others(self, sample: Sample, documents: Texts) -> Texts:
        count = len(documents)
        return Texts(documents, [(row + count // 2) % count for row in range(count)])

    def examples(self, sample: Sample, split: Split) -> tuple[Texts, Callable[[int], Any]]:
        documents = self.documents(sample, split)
        marks = self.annotations(sample, split, documents)
        best = sorted(range(len(marks)), key=lambda row: -marks[row])
        fit = sorted(best[: max(self.fewest, sum(mark >= 0 for mark in marks))])
        if split == "train" and len(fit) < _FEW_FIT * len(marks):
            notice_once(
                f"warning: only {len(fit):,} of {len(marks):,} training articles pass the filter "
                "for pre-training. To include the best of the rejected articles too, raise the "
                "model's fewest_articles option."
            )
        return documents, partial(
            _companions, Texts(documents, fit), self.others(sample, documents)
        )


def _companions(fit: Texts, others: Texts, row: int) -> Companions:
    return Companions(fit.round(row), others.round(row))


class UnpairedTask(PretrainingTask):
    """Articles come from one half of the training sample, and summaries from the other.

    An article's own text decides its half, so a copy of it never lies in the other.
    """

    supervised = True

    def documents(self, sample: Sample, split: Split) -> Texts:
        return self._half(sample, 0, _blind)

    def others(self, sample: Sample, documents: Texts) -> Texts:
        return self._half(sample, 1, _summary_alone)

    def texts(self, sample: Sample) -> Iterator[Sequence[str]]:
        articles = self.documents(sample, "train")
        for documents in (articles, self.others(sample, articles)):
            yield from (document.sentences for document in documents)

    def held_out(self, sample: Sample) -> None:
        return None

    def _half(self, sample: Sample, half: int, edit: Callable[[Document], Document]) -> Texts:
        whole = super().documents(sample, "train")

        def halves() -> list[int]:
            names = [fingerprint(document.sentences) for document in whole]
            distinct = sorted(set(names))
            return [int(name >= distinct[len(distinct) // 2]) for name in names]

        rows = [i for i, own in enumerate(self.cached(sample, "halves", halves)) if own == half]
        if not rows:
            raise UserError(
                "articles and unpaired summaries come from two halves of the training sample. "
                "Give it at least two different articles."
            )
        return Texts(whole, rows, [edit])
