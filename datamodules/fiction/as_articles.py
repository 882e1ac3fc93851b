"""Stories in the form of a news corpus, so that STAS can learn from them and rank them."""

from collections.abc import Iterator

from datamodules.corpora import Article, Corpus, Split
from datamodules.fiction.corpus import FictionCorpus
from datamodules.fiction.stories import StoryFile, story_entry, tagged_folder
from stas_core import Document
from stas_core.store import Store

_PASSAGE = 30  # sentences, which is the most that the paper's model reads at once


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
        folder = tagged_folder(self._store, self.stories, split, self._text, size, seed)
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
