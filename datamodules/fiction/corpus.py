"""What every layout of fiction offers, and the layouts with one story a line.

Those are SQuALITY's, which can be downloaded, the scraper's and the bundled sample's.
"""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from datamodules.corpora.corpus import SPLITS, Split, Splits, content_digest, download_failure
from datamodules.downloads import DownloadError, fetch
from datamodules.records.columns import Record
from datamodules.records.formats import read_records
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import atomic_file, read_json

SQUALITY = "SQuALITY"
SQUALITY_SHA256 = {
    "train.jsonl": "7d36b79a8fa42ee4b7203a83ab4816ff2b413d927938e3445d973d6918251832",
    "dev.jsonl": "e9cbb1daff74b70a6cd15641ba2f602a925761759200a17c9225aca90018a42b",
    "test.jsonl": "5a485f30edebd16367427997ae82fac47bcd9ada9e7755c70a7d6569c0668c9c",
}
SCRAPED_MARKER = "corpus.json"
_SCRAPED_KIND, _SCRAPED_FORMAT = "stas-suite fiction corpus", 1

_COMMIT = "dc08d4f574639d773bc64ef3ab3527043108fb4e"
_URL = f"https://raw.githubusercontent.com/nyu-mll/SQuALITY/{_COMMIT}/data/v1-3/txt"
_MOST_BYTES = 1 << 24  # five times the largest file


class RawStory(NamedTuple):
    """One story and its summaries, before any cleaning."""

    id: str
    text: str
    summaries: tuple[str, ...]


class FictionCorpus(Splits):
    name: str  # in words, for the results

    def stories(self, split: Split) -> list[RawStory]:
        """Every story of a split, empty ones included, in the corpus's own order."""
        self._require(split)
        return self._read(split)

    @abstractmethod
    def _read(self, split: Split) -> list[RawStory]: ...


class _LinesCorpus(FictionCorpus):
    _fields: str  # what a line must hold, in words

    def has(self, split: Split) -> bool:
        return self._path(split).is_file()

    def _path(self, split: Split) -> Path:
        return self.folder / f"{split}.jsonl"

    @abstractmethod
    def _story(self, row: Any, number: str) -> RawStory: ...

    def _read(self, split: Split) -> list[RawStory]:
        stories: dict[str, RawStory] = {}
        for record in self._rows(split):
            try:
                story = self._story(record.cells, record.spot.split()[-1])
                for text in (story.id, story.text, *story.summaries):
                    str.encode(text)  # refuses other types, and half a surrogate pair
            except (LookupError, TypeError, AttributeError, UnicodeError):
                raise UserError(
                    f"{record.place}: not a story. Give each line {self._fields}."
                ) from None
            if stories.setdefault(story.id, story) is not story:
                raise UserError(
                    f"{record.place}: the id {story.id!r} is used twice. Remove or rename one."
                )
        return list(stories.values())

    def _rows(self, split: Split) -> Iterator[Record]:
        return read_records(str(self._path(split)))

    def _digests(self, split: Split) -> str:
        return content_digest(self._path(split))

    def _expected(self, split: Split) -> str:
        return self._path(split).name


class SqualityCorpus(_LinesCorpus):
    layout = "squality"
    _fields = "SQuALITY's `document` and `questions`"

    @property
    def is_present(self) -> bool:
        """A user's own train.jsonl has no questions."""
        firsts = (next(self._rows(split), None) for split in SPLITS if self.has(split))
        return any(first and {"document", "questions"} <= first.cells.keys() for first in firsts)

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        published = all(
            sha256(self._path(split)) == SQUALITY_SHA256.get(self._path(split).name)
            for split in SPLITS
            if self.has(split)
        )
        return SQUALITY if published else f"the stories in {self.folder.resolve().name}"

    def _path(self, split: Split) -> Path:
        path = super()._path(split)
        return path.with_stem("dev") if split == "validation" and not path.is_file() else path

    def _story(self, row: Any, number: str) -> RawStory:
        responses = row["questions"][0]["responses"] if row["questions"] else []  # the plot
        story_id = row.get("metadata", {}).get("passage_id", number)
        summaries = tuple(response["response_text"] for response in responses)
        return RawStory(str(story_id), row["document"], summaries)


class ScrapedCorpus(_LinesCorpus):
    layout = "scraped"
    _fields = "an `id`, a `text`, and `summaries` that each have a `text`"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.name = f"the scraped stories in {folder.resolve().name}"
        _check_format(folder / SCRAPED_MARKER)

    def _story(self, row: Any, number: str) -> RawStory:
        return RawStory(row["id"], row["text"], tuple(each["text"] for each in row["summaries"]))


class BundledCorpus(_LinesCorpus):
    """Invented, model-written stories, which show the pipeline when there is no corpus."""

    layout = "sample"
    name = "the bundled, model-written stories"
    is_sample = True
    _fields = "an `id`, a `split`, a `text` and `summaries`"

    def _path(self, split: Split) -> Path:
        return self.folder / "sample.jsonl"

    def _rows(self, split: Split) -> Iterator[Record]:
        return (record for record in super()._rows(split) if record.cells["split"] == split)

    def _story(self, row: Any, number: str) -> RawStory:
        return RawStory(row["id"], row["text"], tuple(row["summaries"]))


def seeded_place(seed: int, story_id: str) -> tuple[int, str]:
    """A sort key that shuffles stories by their ids alone."""
    return xxhash.xxh3_64_intdigest(f"{seed} {story_id}".encode(errors="replace")), story_id


def download_squality(folder: Path) -> FictionCorpus:
    """Fetch the files that `folder` lacks or holds damaged. A sound copy needs no network."""
    for name, checksum in SQUALITY_SHA256.items():
        path, url = folder / name, f"{_URL}/{name}"
        if path.is_file() and sha256(path) == checksum:
            continue
        try:
            content = fetch(url, _MOST_BYTES)
            if hashlib.sha256(content).hexdigest() != checksum:  # such as a page to sign in on
                raise DownloadError("what arrived does not match its checksum", is_offline=True)
        except DownloadError as error:
            raise download_failure(f"SQuALITY from {url}", error, "data.fiction") from error
        with atomic_file(path) as file:
            file.write(content)
        notice(f"Downloaded SQuALITY's {name} to {path}")
    return SqualityCorpus(folder)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_format(path: Path) -> None:
    try:
        marker = read_json(path)
        kind, version = marker["kind"], marker["format"]
    except (ValueError, LookupError, TypeError):
        kind = version = None
    if kind != _SCRAPED_KIND or not isinstance(version, int) or version < 1:
        raise UserError(
            f"{path} does not describe a scraped corpus. Run python -m experiments.scrape again, "
            "or give another folder."
        )
    if version > _SCRAPED_FORMAT:
        raise UserError(
            f"{path} has format {version}, and this stas-suite reads format {_SCRAPED_FORMAT}. "
            "Update stas-suite, or scrape the corpus again with this version."
        )
