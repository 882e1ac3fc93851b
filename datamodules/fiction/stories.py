"""A seeded sample of a split as tagged `Story`s, cached on disk, and its view as a news corpus."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from datamodules.corpora.corpus import Article, Corpus, Split
from datamodules.fiction.clean import clean_story, clean_summary
from datamodules.fiction.corpus import FictionCorpus, seeded_place
from datamodules.fiction.tagging import make_story, text_identity
from stas_core import Document, UserError
from stas_core.console import notice, progress
from stas_core.document import Story, Tagged, Token
from stas_core.files import read_json, write_json
from stas_core.store import Entry, Store

_VERSION = 1  # raise it with any change to a reader, to the sampling or to the files
_COUNTS, _DOCUMENTS = "counts.json", "documents.json"
_VOCABULARY, _TOKENS = "vocabulary.json", "tokens.npz"

_PASSAGE = 30  # sentences, which is the most that the paper's model reads at once


class StoryFile:
    """A cached split in the corpus's own order. Only its counts are read before they are asked for.

    `available` counts the stories of the whole split, and `skipped` those that were unusable.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        counts = read_json(folder / _COUNTS)
        self.available: int = counts["available"]
        self.skipped: int = counts["skipped"]
        self._length: int = counts["stories"]

    def __len__(self) -> int:
        return self._length

    def documents(self) -> list[Document]:
        return [document for document, _ in self._untagged()]

    def stories(self) -> list[Story]:
        tagged = self._tagged_sentences()
        return [
            Story(
                document,
                paragraph_starts,
                tuple(islice(tagged, len(document.sentences))),
                tuple(tuple(islice(tagged, len(each))) for each in document.references),
            )
            for document, paragraph_starts in self._untagged()
        ]

    def _untagged(self) -> Iterator[tuple[Document, tuple[int, ...]]]:
        for story_id, sentences, references, starts in read_json(self.folder / _DOCUMENTS):
            yield Document(story_id, tuple(sentences), tuple(map(tuple, references))), tuple(starts)

    def _tagged_sentences(self) -> Iterator[Tagged]:
        vocabulary = [Token(*row) for row in read_json(self.folder / _VOCABULARY)]
        with np.load(self.folder / _TOKENS) as arrays:
            tokens = tuple(map(vocabulary.__getitem__, arrays["ids"].tolist()))
            ends = arrays["lengths"].cumsum().tolist()
        return (tokens[start:end] for start, end in pairwise([0, *ends]))


class StoriesAsArticles(Corpus):
    """`articles` cuts a training story into passages, and gives any other its first reference.

    `whole` and `supervised_articles` give whole stories, with all their references.
    """

    layout = "stories as articles"
    is_presplit = True

    def __init__(self, store: Store, stories: FictionCorpus, text: str) -> None:
        super().__init__(stories.folder)
        self._store, self.stories, self._text = store, stories, text
        self.is_sample = stories.is_sample

    def has(self, split: Split) -> bool:
        return self.stories.has(split)

    def whole(self, split: Split, size: int | None = None, seed: int = 0) -> list[Document]:
        """The stories that `open_stories` samples. Those for training come without references."""
        stories = self._documents(split, size, seed)
        if split == "train":
            return [Document(story.id, story.sentences, ()) for story in stories]
        return stories

    def _documents(self, split: Split, size: int | None = None, seed: int = 0) -> list[Document]:
        folder = _tagged_folder(self._store, self.stories, split, self._text, size, seed)
        return StoryFile(folder).documents()

    def _read_supervised(self) -> Iterator[Article]:
        for story in self._documents("train"):
            text, first = "\n".join(story.sentences), "\n".join(story.references[0])
            yield Article(story.id, text, first, story.sentences, story.references)

    def _read(self, split: Split) -> Iterator[Article]:
        for story in self._documents(split):
            length = _PASSAGE if split == "train" else len(story.sentences)
            for first in range(0, len(story.sentences), length):
                name = f"{story.id} {first}" if split == "train" else story.id
                text = "\n".join(story.sentences[first : first + length])
                yield Article(name, text, "\n".join(story.references[0]))

    def _digests(self, split: Split) -> list[str]:
        return [story_entry(self._store, self.stories, split, self._text).fingerprint]

    def _expected(self, split: Split) -> str:
        return self.stories._expected(split)


def story_entry(
    store: Store,
    corpus: FictionCorpus,
    split: Split,
    text: str,
    size: int | None = None,
    seed: int = 0,
) -> Entry:
    """Where `open_stories` keeps its result. Nothing is built."""
    if size is not None and size < 1:
        raise UserError(f"cannot sample {size} {split} stories. Ask for at least one.")
    return store.entry(
        "stories",
        version=_VERSION,
        corpus=corpus.fingerprint(split),
        split=split,
        size=size,
        seed=None if size is None else seed,
        text=text_identity(text),
    )


def _tagged_folder(
    store: Store,
    corpus: FictionCorpus,
    split: Split,
    text: str,
    size: int | None = None,
    seed: int = 0,
) -> Path:
    entry = story_entry(store, corpus, split, text, size, seed)
    return entry.ensure(lambda folder: _build(folder, corpus, split, text, size, seed))


def open_stories(
    store: Store,
    corpus: FictionCorpus,
    split: Split,
    text: str,
    size: int | None = None,
    seed: int = 0,
) -> StoryFile:
    """`size` usable stories of a split, or all of them, each with its references."""
    file = StoryFile(_tagged_folder(store, corpus, split, text, size, seed))
    if file.skipped:
        notice(
            f"Skipped {file.skipped:,} of the {file.available:,} {split} stories, which have no "
            "text or no summary."
        )
    return file


def _build(
    folder: Path, corpus: FictionCorpus, split: Split, text: str, size: int | None, seed: int
) -> None:
    every = corpus.stories(split)
    usable = [
        raw for raw in every if any(map(clean_summary, raw.summaries)) and clean_story(raw.text)
    ]
    if not usable:
        found = f"each of its {len(every):,} has no text or no summary" if every else "it is empty"
        raise UserError(
            f"the {split} split of {corpus.folder} has no usable story: {found}. Check its files, "
            "or give another folder."
        )
    chosen = set(sorted((raw.id for raw in usable), key=lambda i: seeded_place(seed, i))[:size])
    sample = [raw for raw in usable if raw.id in chosen]
    bar = progress(sample, f"Tagging {split} stories", unit="story")
    _write(folder, [make_story(raw.id, raw.text, raw.summaries, text) for raw in bar])
    counts = {"stories": len(sample), "available": len(every), "skipped": len(every) - len(usable)}
    write_json(folder / _COUNTS, counts)


def _write(folder: Path, stories: Sequence[Story]) -> None:
    sentences = [
        sentence
        for story in stories
        for text in (story.tagged, *story.tagged_references)
        for sentence in text
    ]
    numbers: dict[Token, int] = {}
    ids = [numbers.setdefault(token, len(numbers)) for each in sentences for token in each]
    lengths = np.array([len(each) for each in sentences], np.int32)
    np.savez_compressed(folder / _TOKENS, ids=np.array(ids, np.int32), lengths=lengths)
    write_json(folder / _VOCABULARY, list(numbers))
    rows = [
        (each.document.id, each.document.sentences, each.document.references, each.paragraph_starts)
        for each in stories
    ]
    write_json(folder / _DOCUMENTS, rows)
