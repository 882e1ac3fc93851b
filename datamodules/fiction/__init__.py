"""Stories and their summaries, from files to tagged sentences. Loads without torch."""

from datamodules.fiction.clean import clean_story
from datamodules.fiction.corpus import FictionCorpus
from datamodules.fiction.download import download_squality
from datamodules.fiction.english import english_entry, load_english
from datamodules.fiction.open import bundled_stories, open_fiction
from datamodules.fiction.stories import StoryFile, open_stories, story_entry
from datamodules.fiction.tagging import make_story

__all__ = [
    "FictionCorpus",
    "StoryFile",
    "bundled_stories",
    "clean_story",
    "download_squality",
    "english_entry",
    "load_english",
    "make_story",
    "open_fiction",
    "open_stories",
    "story_entry",
]
