"""A seeded sample of a corpus's split, as `Document`s: cached on disk and memory-mapped."""

import shutil
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np
import pyarrow as pa
import xxhash

from datamodules.corpora.corpus import NEEDS_SUMMARIES, Article, Corpus, Split, Text
from datamodules.text import stanza
from datamodules.text.processor import TextRecipe, text_processor
from stas_core import Document, UserError
from stas_core.console import notice, progress
from stas_core.cores import granted_cores, usable_memory
from stas_core.files import read_json, write_json
from stas_core.store import Entry, Store

_VERSION = 1  # raise it with any change to a reader, to the sampling or to the file
_DOCUMENTS, _COUNTS, _PARTS = "documents.arrow", "counts.json", "parts"
_ARTICLES_A_PROCESS, _BYTES_A_PROCESS, _MOST_ON_A_GPU = 1024, 2 * 10**9, 8  # for stanza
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
    sample = _sample_key(corpus, split, size, seed, recipe)
    return store.entry("documents", corpus=corpus.fingerprint(split), **sample)


def supervised_entry(
    store: Store, corpus: Corpus, size: int | None, seed: int, recipe: TextRecipe
) -> Entry:
    """Where `load_supervised` keeps its result. Nothing is built."""
    sample = _sample_key(corpus, "train", size, seed, recipe)
    return store.entry("supervised", corpus=corpus.supervised_fingerprint(), **sample)


def load_documents(
    store: Store, corpus: Corpus, split: Split, size: int | None, seed: int, recipe: TextRecipe
) -> DocumentFile:
    """`size` usable articles of a split, or all of them. Training documents have no references."""
    entry = document_entry(store, corpus, split, size, seed, recipe)
    folder = entry.ensure(lambda to: _build(to, corpus, split, size, seed, recipe), resumable=True)
    return _open(folder, split)


def load_supervised(
    store: Store, corpus: Corpus, size: int | None, seed: int, recipe: TextRecipe
) -> DocumentFile:
    """The training sample of `load_documents` with its references, less documents that have none.

    None is drawn in their place, so a supervised method sees no article that the others do not.
    """
    entry = supervised_entry(store, corpus, size, seed, recipe)
    folder = entry.ensure(
        lambda to: _build(to, corpus, "train", size, seed, recipe, supervised=True), resumable=True
    )
    documents = _open(folder, "train")
    if left_out := read_json(folder / _COUNTS)["without summary"]:
        notice(
            f"Left {left_out:,} of the {left_out + len(documents):,} sampled training articles "
            "out of supervised training, as they have no summary."
        )
    return documents


def _sample_key(
    corpus: Corpus, split: Split, size: int | None, seed: int, recipe: TextRecipe
) -> dict[str, Any]:
    if size is not None and size < 1:
        raise UserError(f"cannot sample {size} {split} articles. Ask for at least one.")
    return {
        "version": _VERSION,
        "split": split,
        "size": size,
        "seed": None if size is None else seed,
        "text": None if corpus.is_presplit else recipe.identity(),
    }


def _open(folder: Path, split: Split) -> DocumentFile:
    documents = DocumentFile(folder)
    if documents.skipped:
        notice(
            f"Skipped {documents.skipped:,} of the {documents.available:,} {split} articles, "
            f"which have {_lack(split)}."
        )
    return documents


def _build(
    folder: Path,
    corpus: Corpus,
    split: Split,
    size: int | None,
    seed: int,
    recipe: TextRecipe,
    *,
    supervised: bool = False,
) -> None:
    read = corpus.supervised_articles if supervised else partial(corpus.articles, split)
    has_text, has_summary, keys = _survey(read(), split, seed)
    usable = has_text if split == "train" else has_text & has_summary
    sampled = _choose(usable, keys, size)
    chosen = sampled & has_summary if supervised else sampled
    total, without_summary = int(chosen.sum()), int((sampled & ~chosen).sum())
    if without_summary and not total:
        raise UserError(
            f"none of the {without_summary:,} training articles taken from {corpus.folder} has a "
            f"summary. {NEEDS_SUMMARIES}"
        )
    sample = compress(read(), chosen)
    batches = _batches(sample)
    if recipe.splitter == "stanza" and not corpus.is_presplit:
        processed = _in_parts(batches, recipe, folder / _PARTS, stanza_processes(total))
    else:
        processed = (_process(batch, None if corpus.is_presplit else recipe) for batch in batches)
    articles = chain.from_iterable(processed)
    documents = (
        document
        for document in progress(articles, f"Splitting {split} articles", total=total, unit="doc")
        if document.sentences and (document.references or (split == "train" and not supervised))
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
    if supervised:
        counts["without summary"] = without_summary
    write_json(folder / _COUNTS, counts)
    shutil.rmtree(folder / _PARTS, ignore_errors=True)


def stanza_processes(articles: int) -> int:
    """One for each core that has enough to do. On a GPU, each takes some of its memory."""
    most = (
        granted_cores()
        if stanza.device.get()() in (None, "cpu")
        else min(granted_cores(), _MOST_ON_A_GPU)
    )
    return max(1, min(most, articles // _ARTICLES_A_PROCESS, usable_memory() // _BYTES_A_PROCESS))


def _in_parts(
    batches: Iterable[list[Article]], recipe: TextRecipe, folder: Path, processes: int
) -> Iterator[list[Document]]:
    """stanza takes hours over a corpus, so processes share the batches, and each batch is kept."""
    from joblib import Parallel, delayed, parallel_config

    text_processor(recipe).split(["Fetch the model once."])
    place = stanza.device.get()()
    jobs = (
        delayed(_part)(folder / f"{n}.json", batch, recipe, place)
        for n, batch in enumerate(batches)
    )
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=1):
        yield from Parallel(processes, return_as="generator", batch_size=1)(jobs)


def _part(
    path: Path, articles: list[Article], recipe: TextRecipe, place: str | None
) -> list[Document]:
    if not path.exists():
        stanza.device.set(lambda: place)
        write_json(
            path,
            [
                {name: getattr(each, name) for name in _SCHEMA.names}
                for each in _process(articles, recipe)
            ],
        )
    return list(map(_document, read_json(path)))


def _survey(
    articles: Iterable[Article], split: Split, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each row has a text, whether it has a summary, and its place in the seeded order.

    The order comes from the ids, so that copies which differ in layout give the same sample.
    """
    has_text, has_summary, hashes = array("B"), array("B"), array("Q")
    for article in progress(articles, f"Reading {split} articles", unit="doc"):
        has_text.append(bool(article.text.strip()))
        has_summary.append(bool(article.highlights.strip()))
        hashes.append(_hash(seed, article.id))
    return np.array(has_text, bool), np.array(has_summary, bool), _distinct(hashes, seed)


def seeded_keys(ids: Iterable[str], seed: int) -> np.ndarray:
    """Samples take the rows with the lowest."""
    return _distinct([_hash(seed, name) for name in ids], seed)


def _distinct(hashes: Sequence[int], seed: int) -> np.ndarray:
    keys = np.array(hashes, np.uint64)
    if len(np.unique(keys)) < len(keys):  # rows that share an id would be drawn together
        keys = np.fromiter((_hash(seed, row) for row in range(len(keys))), np.uint64)
    return keys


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
    return list(map(_document, batch.to_pylist()))


def _document(row: dict[str, Any]) -> Document:
    return Document(row["id"], tuple(row["sentences"]), tuple(map(tuple, row["references"])))


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, _BATCH)):
        yield batch


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _lack(split: Split) -> str:
    return "no text" if split == "train" else "no text or no summary"
