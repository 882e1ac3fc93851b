"""Stories in the form of a news corpus, so that STAS can learn from them and rank them."""

from collections.abc import Iterator

from datamodules.corpora import Article, Corpus, Split
from datamodules.fiction.corpus import FictionCorpus
from datamodules.fiction.stories import StoryFile, story_entry, tagged_folder
from stas_core.store import Store

_PASSAGE = 30  # sentences, which is the most that the paper's model reads at once


class StoriesAsArticles(Corpus):
    """A training story is cut into passages. Any other is one article, with the same sentences."""

    layout = "stories as articles"
    is_presplit = True

    def __init__(self, store: Store, stories: FictionCorpus, text: str) -> None:
        super().__init__(stories.folder)
        self._store, self.stories, self._text = store, stories, text
        self.is_sample = stories.is_sample

    def has(self, split: Split) -> bool:
        return self.stories.has(split)

    def _read(self, split: Split) -> Iterator[Article]:
        folder = tagged_folder(self._store, self.stories, split, self._text)
        for story in StoryFile(folder).documents():
            length = _PASSAGE if split == "train" else len(story.sentences)
            for first in range(0, len(story.sentences), length):
                name = f"{story.id} {first}" if split == "train" else story.id
                text = "\n".join(story.sentences[first : first + length])
                yield Article(name, text, "\n".join(story.references[0]))

    def _digests(self, split: Split) -> list[str]:
        return [story_entry(self._store, self.stories, split, self._text).fingerprint]

    def _expected(self, split: Split) -> str:
        return self.stories._expected(split)
