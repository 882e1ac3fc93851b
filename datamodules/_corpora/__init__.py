"""CNN/DailyMail in each layout that users have it in, read one article at a time."""

from pathlib import Path

from datamodules._corpora._corpus import Article, Corpus, CorpusUnavailable, Split
from datamodules._corpora._csv import CsvCorpus
from datamodules._corpora._parquet import ParquetCorpus
from datamodules._corpora._stas import StasCorpus
from datamodules._corpora._stories import StoryCorpus
from stas_core import UserError
from stas_core._files import user_path

__all__ = ["Article", "Corpus", "CorpusUnavailable", "Split", "open_corpus"]

_LAYOUTS = (ParquetCorpus, CsvCorpus, StoryCorpus, StasCorpus)
_SUBFOLDERS = ("", "3.0.0", "cnn_dailymail")  # as the Hub and Kaggle pack it


def open_corpus(path: Path) -> Corpus:
    """The corpus in a folder, whose layout is told from the names of its files."""
    path = user_path(path)
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the folder that holds the corpus.")
    if not path.is_dir():
        raise UserError(
            f"{path} is a file. Give the folder that holds the corpus's splits, "
            "after unpacking any archive."
        )
    for folder in filter(Path.is_dir, (path / name for name in _SUBFOLDERS)):
        for layout in _LAYOUTS:
            if (corpus := layout.find(folder)) is not None:
                return corpus
    raise UserError(
        f"{path} holds no corpus in a known layout. Give a folder with files "
        "such as test-00000-of-00001.parquet, test.csv, cnn/stories/*.story or test.article."
    )
