"""What every layout of a corpus offers: splits, their fingerprints and their articles."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, get_args

from datamodules.downloads import DownloadError
from stas_core import RunError, UserError
from stas_core.files import file_digest, fingerprint

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)
Text = str | Sequence[str]  # still to be split, or its sentences
OWN_CORPUS = "If this is a corpus of your own, give it as data.own=PATH."
NEEDS_SUMMARIES = (
    "A supervised method learns from training summaries: add them, or leave that method out."
)


class CorpusUnavailable(UserError):
    """The corpus is not on this machine and cannot be downloaded."""


def download_failure(source: str, error: DownloadError, setting: str) -> Exception:
    """Only with no network is the corpus unavailable, so that `quick` may take the sample."""
    kind, remedy = (
        (CorpusUnavailable, "Check the network")
        if error.is_offline
        else (RunError, "Try again later")
    )
    return kind(
        f"cannot download {source} ({error}). {remedy}, or give a local copy as {setting}=PATH."
    )


class Article(NamedTuple):
    """One row of a corpus, before any text processing."""

    id: str
    text: str
    highlights: str  # one a line
    # Where a corpus has them, they take the place of the two above.
    sentences: Sequence[str] = ()
    summaries: Sequence[Text] = ()


class Splits(ABC):
    """The splits in a folder, of news or of fiction."""

    layout: str
    is_sample: bool = False

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._fingerprints: dict[Split, str] = {}

    @abstractmethod
    def has(self, split: Split) -> bool: ...

    def fingerprint(self, split: Split) -> str:
        """A name for a split's content, wherever it lies."""
        if split not in self._fingerprints:
            self._require(split)
            self._fingerprints[split] = fingerprint([self.layout, split, self._digests(split)])
        return self._fingerprints[split]

    @abstractmethod
    def _digests(self, split: Split) -> str | list[str]: ...

    @abstractmethod
    def _expected(self, split: Split) -> str:
        """What a user must add for the corpus to have this split."""

    def _require(self, split: Split) -> None:
        if not self.has(split):
            without = (
                " A run needs no train split if you give checkpoint=PATH, or if rows= names only "
                "methods that are not trained."
            )
            raise UserError(
                f"{self.folder} has no {split} split. Add {self._expected(split)}, or give "
                f"another folder.{without if split == 'train' else ''}"
            )


class Corpus(Splits):
    is_presplit: ClassVar[bool] = False  # whether a text is tokenised, with one sentence a line

    def articles(self, split: Split) -> Iterator[Article]:
        """Stream every row of a split, empty ones included, in the corpus's own order.

        Training articles come without their summaries.
        """
        self._require(split)
        if split == "train":
            return (article._replace(highlights="", summaries=()) for article in self._read(split))
        return self._read(split)

    def supervised_articles(self) -> Iterator[Article]:
        """The training articles with their summaries, which only a supervised method may read."""
        self._require("train")
        return self._read_supervised()

    def supervised_fingerprint(self) -> str:
        """A name for the content of the training articles and of their summaries."""
        return self.fingerprint("train")

    @abstractmethod
    def _read(self, split: Split) -> Iterator[Article]:
        """A layout need not read the training summaries here, nor require them."""

    def _read_supervised(self) -> Iterator[Article]:
        return self._read("train")


def content_digest(path: Path) -> str:
    if not path.is_file():  # such as a link that leads nowhere
        raise UserError(f"{path} is not a file that can be read. Copy or download it again.")
    return file_digest(path)


def numbered_id(split: Split, number: int) -> str:
    """The id of an article that has none of its own. Numbers start at 1."""
    return f"{split}-{number}"


def read_lines(path: Path) -> Iterator[str]:
    """Lines of UTF-8 with their endings, less any byte-order mark. Only a line feed ends one."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                text = line.decode("utf-8-sig" if number == 1 else "utf-8")
            except UnicodeDecodeError as error:
                raise UserError(
                    f"{path}, line {number}: byte 0x{error.object[error.start]:02x} is not valid "
                    "UTF-8. Convert the file to UTF-8, or copy it again if it was cut short."
                ) from None
            yield text
