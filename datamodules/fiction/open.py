"""A folder to the corpus that it holds."""

from collections.abc import Callable
from pathlib import Path

from datamodules.fiction.corpus import FictionCorpus
from datamodules.fiction.folder import FolderCorpus
from datamodules.fiction.jsonl import SCRAPED_MARKER, BundledCorpus, ScrapedCorpus, SqualityCorpus
from datamodules.own.files import data_files
from datamodules.records import FORMATS, suffix_of
from stas_core import UserError
from stas_core.files import user_path

_SQUALITY_SUBFOLDERS = ("", "txt", "v1-3/txt", "data/v1-3/txt")  # as its repository nests them


def open_fiction(
    path: Path, seed: int = 0, as_records: Callable[[Path], FictionCorpus] | None = None
) -> FictionCorpus:
    """The layout is told from the files' names. `seed` splits a folder that has no splits.

    `as_records` opens what is in no layout of fiction's, but is JSON Lines, CSV or parquet.
    """
    path = user_path(path)
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the stories' file, or their folder.")
    if not path.is_dir():
        if as_records and suffix_of(path.name) in FORMATS:
            return as_records(path)
        raise UserError(
            f"{path} is a file, but not {', '.join(FORMATS)}. Give one of those, or the folder of "
            "stories, after unpacking any archive."
        )
    if (path / SCRAPED_MARKER).is_file():
        return ScrapedCorpus(path)
    for name in _SQUALITY_SUBFOLDERS:
        if (squality := SqualityCorpus(path / name)).is_present:
            return squality
    if plain := FolderCorpus.find(path, seed):
        return plain
    if as_records and data_files(path):
        return as_records(path)
    raise UserError(
        f"{path} holds no stories with summaries in a known layout. Give a folder with files such "
        "as stories/NAME.txt and summaries/NAME.txt, test.jsonl, or the scraper's corpus.json."
    )


def bundled_stories() -> FictionCorpus:
    return BundledCorpus(Path(__file__).parent)
