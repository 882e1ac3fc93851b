"""Opens a news corpus: a folder, whose files' names tell its layout, or the bundled sample."""

import json
from collections.abc import Iterator
from pathlib import Path

from datamodules.corpora.corpus import (
    OWN_CORPUS,
    SPLITS,
    Article,
    Corpus,
    Split,
    content_digest,
    read_lines,
)
from datamodules.corpora.hub import CsvCorpus, ParquetCorpus
from datamodules.corpora.ldc import LdcCorpus, find_months
from datamodules.corpora.presplit import PacSumCorpus, StasCorpus
from datamodules.corpora.stories import StoryCorpus
from stas_core import UserError
from stas_core.files import user_path
from stas_core.store import Store

NYT_LAYOUTS = (
    "the LDC release (data/YYYY/MM.tgz, or unpacked), PacSum's HDF5 files (nyt.test.h5df) or the "
    "<S_SEP> layout (test.article)"
)
_CNNDM_LAYOUTS = (ParquetCorpus, CsvCorpus, StoryCorpus, StasCorpus)
# As the Hub, Kaggle, the LDC and PacSum pack them.
_CNNDM_SUBFOLDERS = ("", "3.0.0", "cnn_dailymail", "CNN_DM", "data/CNN_DM")
_NYT_SUBFOLDERS = ("", "data", "nyt_corpus/data", "NYT", "data/NYT")

_SAMPLE_FILE = Path(__file__).with_name("sample.jsonl")


def open_corpus(path: Path) -> Corpus:
    """CNN/DailyMail in a folder, whose layout is told from the names of its files."""
    path = _folder(path)
    if (corpus := _find_cnndm(path)) is not None:
        return corpus
    for folder in _subfolders(path, _NYT_SUBFOLDERS):
        if find_months(folder) or PacSumCorpus.find(folder, "nyt"):
            raise UserError(
                f"{folder} holds the New York Times corpus, not CNN/DailyMail. Give it as data.nyt."
            )
    raise UserError(
        f"{path} holds no corpus in a known layout. Give a folder with files such as "
        "test-00000-of-00001.parquet, test.csv, cnn/stories/*.story, test.article or cd.test.h5df. "
        f"{OWN_CORPUS}"
    )


def open_nyt(path: Path, store: Store) -> Corpus:
    """The New York Times corpus in a folder. `store` keeps what is read from the LDC release."""
    path = _folder(path)
    for folder in _subfolders(path, _NYT_SUBFOLDERS):
        if months := find_months(folder):
            return LdcCorpus(folder, months, store)
        if (corpus := StasCorpus.find(folder) or PacSumCorpus.find(folder, "nyt")) is not None:
            return corpus
    if (other := _find_cnndm(path)) is not None:
        raise UserError(
            f"{other.folder} holds files in a layout of CNN/DailyMail's ({other.layout}). Give it "
            f"as data.cnndm, and as data.nyt a folder with {NYT_LAYOUTS}. {OWN_CORPUS}"
        )
    raise UserError(
        f"{path} holds no corpus in a known layout. Give a folder with {NYT_LAYOUTS}. {OWN_CORPUS}"
    )


def bundled_sample() -> Corpus:
    """Forty invented, model-written articles, which show the pipeline when there is no corpus."""
    return _Sample(_SAMPLE_FILE.parent)


class _Sample(Corpus):
    layout = "sample"
    is_sample = True

    def has(self, split: Split) -> bool:
        return split in SPLITS

    def _read(self, split: Split) -> Iterator[Article]:
        rows = (row for row in map(json.loads, read_lines(_SAMPLE_FILE)) if row["split"] == split)
        return (Article(row["id"], row["article"], row["highlights"]) for row in rows)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(_SAMPLE_FILE)]

    def _expected(self, split: Split) -> str:
        return _SAMPLE_FILE.name


def _find_cnndm(path: Path) -> Corpus | None:
    for folder in _subfolders(path, _CNNDM_SUBFOLDERS):
        for layout in _CNNDM_LAYOUTS:
            if (corpus := layout.find(folder)) is not None:
                return corpus
        if (released := PacSumCorpus.find(folder, "cd")) is not None:
            return released
    return None


def _subfolders(path: Path, names: tuple[str, ...]) -> list[Path]:
    return [path / name for name in names if (path / name).is_dir()]


def _folder(path: Path) -> Path:
    path = user_path(path)
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the folder that holds the corpus.")
    if not path.is_dir():
        raise UserError(
            f"{path} is a file. Give the folder that holds the corpus's splits, "
            f"after unpacking any archive. {OWN_CORPUS}"
        )
    return path
