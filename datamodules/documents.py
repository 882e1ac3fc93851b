"""A seeded sample of a corpus's split, as `Document`s: cached on disk and memory-mapped."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from pathlib import Path
from typing import TypeVar, overload

import numpy as np
import pyarrow as pa
import xxhash

from datamodules.corpora import Article, Corpus, Split
from datamodules.corpora.corpus import Text
from datamodules.text import TextRecipe, text_processor
from stas_core import Document, UserError
from stas_core.console import notice, progress
from stas_core.files import read_json, write_json
from stas_core.store import Entry, Store

__all__ = ["DocumentFile", "document_entry", "load_documents"]

_VERSION = 1  # raise it with any change to a reader, to the sampling or to the file
_DOCUMENTS, _COUNTS = "documents.arrow", "counts.json"
_BATCH = 256  # documents in each record batch but the last
_SENTENCES = pa.list_(pa.string())
_SCHEMA = pa.schema(
    {"id": pa.string(), "sentences": _SENTENCES, "references": pa.list_(_SENTENCES)}
)

T = TypeVar("T")


class DocumentFile(Sequence[Document]):
    """Documents in the corpus's own order, so a slice of them is not a random sample.

    `available` counts the rows of the whole split, and `skipped` those that were unusable.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        counts = read_json(folder / _COUNTS)
        self.available: int = counts["available"]
        self.skipped: int = counts["skipped"]
        self._length: int = counts["documents"]
        self._reader = self._map()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return DocumentFile, (self.folder,)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Document: ...

    @overload
    def __getitem__(self, index: slice) -> list[Document]: ...

    def __getitem__(self, index: int | slice) -> Document | list[Document]:
        if isinstance(index, slice):
            return [self[i] for i in range(self._length)[index]]
        batch, row = divmod(range(self._length)[index], _BATCH)
        return _unpack(self._reader.get_batch(batch).slice(row, 1))[0]

    def __iter__(self) -> Iterator[Document]:
        for batch in range(self._reader.num_record_batches):
            # A mapping for each batch, so that the pages already read do not stay resident.
            yield from _unpack(self._map().get_batch(batch))

    def _map(self) -> pa.ipc.RecordBatchFileReader:
        return pa.ipc.open_file(pa.memory_map(str(self.folder / _DOCUMENTS)))


def document_entry(
    store: Store, corpus: Corpus, split: Split, size: int | None, seed: int, recipe: TextRecipe
) -> Entry:
    """Where `load_documents` keeps its result. Nothing is built."""
    if size is not None and size < 1:
        raise UserError(f"cannot sample {size} {split} articles. Ask for at least one.")
    return store.entry(
        "documents",
        version=_VERSION,
        corpus=corpus.fingerprint(split),
        split=split,
        size=size,
        seed=None if size is None else seed,
        text=None if corpus.is_presplit else recipe.identity(),
    )


def load_documents(
    store: Store, corpus: Corpus, split: Split, size: int | None, seed: int, recipe: TextRecipe
) -> DocumentFile:
    """`size` usable articles of a split, or all of them. Training documents have no references."""
    entry = document_entry(store, corpus, split, size, seed, recipe)
    folder = entry.ensure(lambda folder: _build(folder, corpus, split, size, seed, recipe))
    documents = DocumentFile(folder)
    if documents.skipped:
        notice(
            f"Skipped {documents.skipped:,} of the {documents.available:,} {split} articles, "
            f"which have {_lack(split)}."
        )
    return documents


def _build(
    folder: Path, corpus: Corpus, split: Split, size: int | None, seed: int, recipe: TextRecipe
) -> None:
    usable, keys = _survey(corpus, split, seed)
    chosen = _choose(usable, keys, size)
    total = int(chosen.sum())
    sample = compress(corpus.articles(split), chosen)
    articles = progress(sample, f"Splitting {split} articles", total=total, unit="doc")
    documents = (
        document
        for batch in _batches(articles)
        for document in _process(batch, None if corpus.is_presplit else recipe)
        if document.sentences and (split == "train" or document.references)
    )
    written = _write(folder / _DOCUMENTS, documents)
    if written == 0:
        found = f"each of its {len(usable):,} has {_lack(split)}" if len(usable) else "it is empty"
        raise UserError(
            f"the {split} split of {corpus.folder} has no usable article: {found}. Check its "
            "files, or give another folder."
        )
    skipped = int((~usable).sum()) + total - written
    counts = {"documents": written, "available": len(usable), "skipped": skipped}
    write_json(folder / _COUNTS, counts)


def _survey(corpus: Corpus, split: Split, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Whether each row is usable, and its place in the seeded order.

    The order comes from the ids, so that copies which differ in layout give the same sample.
    """
    usable, hashes = array("B"), array("Q")
    for article in progress(corpus.articles(split), f"Reading {split} articles", unit="doc"):
        has_summary = split == "train" or bool(article.highlights.strip())
        usable.append(has_summary and bool(article.text.strip()))
        hashes.append(_hash(seed, article.id))
    keys = np.array(hashes, np.uint64)
    if len(np.unique(keys)) < len(keys):  # rows that share an id would be drawn together
        keys = np.fromiter((_hash(seed, row) for row in range(len(keys))), np.uint64)
    return np.array(usable, bool), keys


def _hash(seed: int, name: str | int) -> int:
    return xxhash.xxh3_64_intdigest(f"{seed} {name}".encode())


def _choose(usable: np.ndarray, keys: np.ndarray, size: int | None) -> np.ndarray:
    """Mark the first `size` usable rows of the seeded order, so that samples are nested."""
    order = np.argsort(keys, kind="stable")
    chosen = np.zeros_like(usable)
    chosen[order[usable[order]][:size]] = True
    return chosen


def _process(articles: Sequence[Article], recipe: TextRecipe | None) -> list[Document]:
    """Split and tokenise. With no recipe the texts already are, and have one sentence a line."""
    parts = [
        [article.sentences or article.text, *(article.summaries or [_lines(article.highlights)])]
        for article in articles
    ]
    sentences = _sentences([text for own in parts for text in own], recipe)
    return [
        Document(article.id, next(sentences), tuple(filter(None, islice(sentences, len(own) - 1))))
        for article, own in zip(articles, parts, strict=True)
    ]


def _sentences(texts: Sequence[Text], recipe: TextRecipe | None) -> Iterator[tuple[str, ...]]:
    if recipe is None:
        return (tuple(_lines(text) if isinstance(text, str) else text) for text in texts)
    processor = text_processor(recipe)
    split = iter(processor.split([text for text in texts if isinstance(text, str)]))
    return (
        tuple(next(split) if isinstance(text, str) else filter(None, processor.words(text)))
        for text in texts
    )


def _write(path: Path, documents: Iterable[Document]) -> int:
    written = 0
    with path.open("wb") as file, pa.ipc.new_file(file, _SCHEMA) as writer:
        for batch in _batches(documents):
            columns = {name: [getattr(each, name) for each in batch] for name in _SCHEMA.names}
            writer.write_batch(pa.record_batch(columns, _SCHEMA))
            written += len(batch)
    return written


def _unpack(batch: pa.RecordBatch) -> list[Document]:
    return [
        Document(row["id"], tuple(row["sentences"]), tuple(map(tuple, row["references"])))
        for row in batch.to_pylist()
    ]


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, _BATCH)):
        yield batch


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _lack(split: Split) -> str:
    return "no text" if split == "train" else "no text or no summary"
