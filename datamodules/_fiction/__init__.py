"""Stories and their summaries, from files to tagged sentences. Loads without torch."""

from datamodules._fiction._clean import clean_story
from datamodules._fiction._corpus import FictionCorpus
from datamodules._fiction._download import download_squality
from datamodules._fiction._english import english_entry, load_english
from datamodules._fiction._open import bundled_stories, open_fiction
from datamodules._fiction._stories import StoryFile, open_stories, story_entry
from datamodules._fiction._tagging import make_story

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
