"""The fiction corpus that a request names: its splits, and the English they are compared with."""

from functools import cached_property

from datamodules.corpora.corpus import Split
from datamodules.fiction.corpus import FictionCorpus
from datamodules.fiction.english import english_entry, load_english
from datamodules.fiction.stories import StoryFile, open_stories, story_entry
from experiments._config.settings import Settings
from stas_core import Document
from stas_core.document import English, Story
from stas_core.files import user_path
from stas_core.store import Entry, Store


class Shelf:
    """Loads each split once, as the scorers remember what they derive from each Story object."""

    def __init__(self, settings: Settings, corpus: FictionCorpus, store: Store) -> None:
        self.corpus, self.store, self._text = corpus, store, settings.text
        self._brown = user_path(settings.data.brown) if settings.data.brown else None
        self.english_entry = english_entry(store, self._brown, self._text)
        self._files: dict[Split, StoryFile] = {}
        self._documents: dict[Split, list[Document]] = {}
        self._stories: dict[Split, list[Story]] = {}

    def entry(self, split: Split) -> Entry:
        return story_entry(self.store, self.corpus, split, self._text)

    def file(self, split: Split) -> StoryFile:
        if split not in self._files:
            self._files[split] = open_stories(self.store, self.corpus, split, self._text)
        return self._files[split]

    def documents(self, split: Split) -> list[Document]:
        if split not in self._documents:
            self._documents[split] = self.file(split).documents()
        return self._documents[split]

    def stories(self, split: Split) -> list[Story]:
        if split not in self._stories:
            self._stories[split] = self.file(split).stories()
        return self._stories[split]

    @cached_property
    def english(self) -> English:
        return load_english(self.store, self._brown, self._text)
