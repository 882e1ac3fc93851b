"""The two layouts that are already split into sentences and tokenised.

The STAS authors' has one document a line, its sentences joined by `<S_SEP>`. PacSum's release has
HDF5 files, whose `dataset` array holds one JSON string for each article.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from datamodules.corpora.corpus import (
    NEEDS_SUMMARIES,
    SPLITS,
    Article,
    Corpus,
    Split,
    content_digest,
    numbered_id,
    read_lines,
)
from stas_core import UserError
from stas_core.files import fingerprint

_STEMS = {"train": "train", "validation": "valid", "test": "test"}
_SEPARATOR = "<S_SEP>"

Prefix = Literal["cd", "nyt"]  # how the release's file names open

_HDF5_NAME = re.compile(
    r"((?P<prefix>[^.].*)[._-])?(?P<split>train|validation|valid|val|test)\.(h5df|h5|hdf5)"
)
_SPLITS = {"valid": "validation", "val": "validation"}
_OTHER_CORPUS = {
    "cd": re.compile(r"nyt", re.IGNORECASE),
    "nyt": re.compile(r"cd(?![a-z])|cnn", re.IGNORECASE),
}
_ARRAY = "dataset"
_BATCH_ROWS = 64
_FORM = 'Each row must be JSON such as {"article": ["A sentence ."], "abstract": ["Another ."]}.'


class StasCorpus(Corpus):
    layout = "stas"
    is_presplit = True

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        corpus = cls(folder)
        return corpus if any(map(corpus.has, SPLITS)) else None

    def has(self, split: Split) -> bool:
        return self._path(split, "article").is_file()

    def supervised_fingerprint(self) -> str:
        articles = self.fingerprint("train")
        return fingerprint([articles, content_digest(self._files("train", supervised=True)[1])])

    def _read(self, split: Split, *, supervised: bool = False) -> Iterator[Article]:
        self._check_line_counts(split)
        paths = self._files(split, supervised=supervised)
        files = [map(_split_at_separators, read_lines(path)) for path in paths]
        for number, (text, *summary) in enumerate(zip(*files, strict=True), 1):
            yield Article(numbered_id(split, number), text, "".join(summary))

    def _read_supervised(self) -> Iterator[Article]:
        return self._read("train", supervised=True)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(path) for path in self._files(split)]

    def _expected(self, split: Split) -> str:
        return self._path(split, "article").name

    def _files(self, split: Split, *, supervised: bool = False) -> list[Path]:
        articles, summaries = self._path(split, "article"), self._path(split, "summary")
        if split == "train" and not supervised:
            return [articles]
        if not summaries.is_file():
            remedy = f"Add it, with a summary for each line of {articles.name}."
            raise UserError(f"{summaries} is missing. {NEEDS_SUMMARIES if supervised else remedy}")
        return [articles, summaries]

    def _check_line_counts(self, split: Split) -> None:
        """Even where no summary is read, their count still shows a file that was cut short."""
        articles, summaries = self._path(split, "article"), self._path(split, "summary")
        if summaries.is_file() and (left := _line_count(articles)) != (
            right := _line_count(summaries)
        ):
            raise UserError(
                f"{articles} has {left:,} lines and {summaries.name} has {right:,}. Each needs "
                "one line a document: copy the shorter one again."
            )

    def _path(self, split: Split, kind: str) -> Path:
        return self.folder / f"{_STEMS[split]}.{kind}"


class PacSumCorpus(Corpus):
    layout = "pacsum"
    is_presplit = True

    def __init__(self, folder: Path, prefix: Prefix, files: Sequence[Path]) -> None:
        super().__init__(folder)
        self._prefix, self._files = prefix, files

    @classmethod
    def find(cls, folder: Path, prefix: Prefix) -> Self | None:
        """Files and folders that are named for the other corpus are left out."""
        paths = [*folder.iterdir(), *folder.glob("*chunked/*")]
        files = [
            path
            for path in sorted(paths)
            if _HDF5_NAME.fullmatch(path.name)
            and not any(map(_OTHER_CORPUS[prefix].match, path.relative_to(folder).parts))
        ]
        return cls(folder, prefix, files) if files else None

    def has(self, split: Split) -> bool:
        return any(_split_of(path) == split for path in self._files)

    def _read(self, split: Split, *, supervised: bool = False) -> Iterator[Article]:
        rows = ((path, *row) for path in self._chosen(split) for row in enumerate(_rows(path), 1))
        for number, (path, line, row) in enumerate(rows, 1):
            place = f"{path}, row {line}"
            record = _parse(row, place)
            text = _one_sentence_a_line(record, "article", place)
            has_summary = split != "train" or (supervised and record.get("abstract") is not None)
            summary = _one_sentence_a_line(record, "abstract", place) if has_summary else ""
            yield Article(numbered_id(split, number), text, summary)

    def _read_supervised(self) -> Iterator[Article]:
        return self._read("train", supervised=True)

    def _digests(self, split: Split) -> list[str]:
        return [content_digest(path) for path in self._chosen(split)]

    def _expected(self, split: Split) -> str:
        return f"{self._prefix}.{split}.h5df"

    def _chosen(self, split: Split) -> list[Path]:
        """A split's one file, or else its chunks: `1.train.h5df`, `2.train.h5df` and so on."""
        files = [path for path in self._files if _split_of(path) == split]
        whole = [path for path in files if _chunk(path) is None]
        if len(whole) > 1:
            raise UserError(
                f"{self.folder} has more than one {split} file: "
                f"{', '.join(path.name for path in whole)}. Keep only one."
            )
        if whole:
            return whole
        files.sort(key=lambda path: _chunk(path) or 0)
        for number, path in enumerate(files, 0 if _chunk(files[0]) == 0 else 1):
            if _chunk(path) != number:
                raise UserError(
                    f"{path} comes where {split} chunk {number} should. Add any missing chunk, "
                    "and keep only one of each."
                )
        return files


def _split_at_separators(line: str) -> str:
    return "\n".join(filter(None, map(str.strip, line.split(_SEPARATOR))))


def _line_count(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def _split_of(path: Path) -> str:
    word = re.split(r"[._-]", path.stem)[-1]
    return _SPLITS.get(word, word)


def _chunk(path: Path) -> int | None:
    number = path.name.partition(".")[0]
    return int(number) if number.isdecimal() else None


def _rows(path: Path) -> Iterator[bytes]:
    import h5py

    done = 0
    try:
        with h5py.File(path, "r", locking=False) as file:
            array = _own_array(path, file)
            for done in range(0, len(array), _BATCH_ROWS):
                yield from array[done : done + _BATCH_ROWS]
    except PermissionError:
        raise UserError(f"{path} may not be read. Change its permissions.") from None
    except (OSError, KeyError, RuntimeError, ValueError, TypeError) as error:  # all are h5py's
        cause = (f"after row {done}: " if done else "") + " ".join(str(error).split())
        raise UserError(
            f"{path} is truncated, damaged or not HDF5 ({cause}). Copy or download it again."
        ) from None


def _own_array(path: Path, file: Any) -> Any:
    """The array, if reading it opens no other file."""
    import h5py

    link = file.get(_ARRAY, getlink=True)
    if link is None:
        raise UserError(f"{path} has no array '{_ARRAY}'. Store the articles under that name.")
    # A soft link is refused too, since its path may run through an external one.
    array = file[_ARRAY] if isinstance(link, h5py.HardLink) else None
    is_array = isinstance(array, h5py.Dataset)
    if array is None or (is_array and (array.is_virtual or array.external)):
        raise UserError(
            f"{path}: '{_ARRAY}' is a link, a virtual dataset or stored in another file, and "
            "those are never followed. Store the articles in the file itself."
        )
    if not is_array or array.ndim != 1 or h5py.check_string_dtype(array.dtype) is None:
        raise UserError(f"{path}: '{_ARRAY}' is not a one-dimensional array of strings. {_FORM}")
    return array


def _parse(row: bytes, place: str) -> Any:
    try:
        return json.loads(row.decode())
    except (ValueError, RecursionError) as error:
        raise UserError(f"{place}: not valid JSON in UTF-8 ({error}). {_FORM}") from None


def _one_sentence_a_line(record: Any, key: str, place: str) -> str:
    sentences = record.get(key) if isinstance(record, dict) else None
    if not isinstance(sentences, list) or not all(isinstance(each, str) for each in sentences):
        raise UserError(f"{place}: '{key}' is missing or not a list of sentences. {_FORM}")
    text = "\n".join(" ".join(words) for each in sentences if (words := each.split()))
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UserError(
            f"{place}: '{key}' has half of a surrogate pair, which is not valid Unicode. Fix that "
            "row."
        ) from None
    return text
