"""A folder to the corpus that it holds."""

from pathlib import Path

from datamodules._corpora._corpus import SPLITS
from datamodules._fiction._corpus import FictionCorpus
from datamodules._fiction._folder import FolderCorpus
from datamodules._fiction._jsonl import SCRAPED_MARKER, BundledCorpus, ScrapedCorpus, SqualityCorpus
from stas_core import UserError
from stas_core._files import user_path

_SQUALITY_SUBFOLDERS = ("", "txt", "v1-3/txt", "data/v1-3/txt")  # as its repository nests them


def open_fiction(path: Path, seed: int = 0) -> FictionCorpus:
    """The layout is told from the files' names. `seed` splits a folder that has no splits."""
    path = user_path(path)
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the folder that holds the stories.")
    if not path.is_dir():
        raise UserError(
            f"{path} is a file. Give the folder of stories, after unpacking any archive."
        )
    if (path / SCRAPED_MARKER).is_file():
        return ScrapedCorpus(path)
    for name in _SQUALITY_SUBFOLDERS:
        squality = SqualityCorpus(path / name)
        if any(map(squality.has, SPLITS)):
            return squality
    if plain := FolderCorpus.find(path, seed):
        return plain
    raise UserError(
        f"{path} holds no stories with summaries in a known layout. Give a folder with files such "
        "as stories/NAME.txt and summaries/NAME.txt, SQuALITY's test.jsonl, or the scraper's "
        "corpus.json."
    )


def bundled_stories() -> FictionCorpus:
    return BundledCorpus(Path(__file__).parent)
