"""Tokenised documents on disk, memory-mapped."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from datamodules.subwords import Limits, Tokenizer, document_windows
from stas_core import Document

VECTORS_FILE = "vectors.f16"
_CHUNK = 256


@dataclass(frozen=True)
class TokenDocument:
    """The sentences that the model reads, each with its start and end markers."""

    sentences: list[np.ndarray]
    vectors: np.ndarray | None = None  # [n, size], from a frozen encoder


def write_tokens(
    folder: Path, documents: Iterable[Document], tokenizer: Tokenizer, limits: Limits, whole: bool
) -> None:
    """Write each document's first window, or with `whole` all its windows."""
    with (
        (folder / "tokens.i32").open("wb") as tokens,
        (folder / "sentence_lengths.i32").open("wb") as sentence_lengths,
        (folder / "window_ends.i64").open("wb") as window_ends,
        (folder / "window_counts.i32").open("wb") as window_counts,
    ):
        stream = iter(documents)
        ends = np.zeros(2, "<i8")  # sentences and tokens so far
        window_ends.write(ends.tobytes())
        while chunk := [document.sentences for document in islice(stream, _CHUNK)]:
            windows = document_windows(chunk, tokenizer, limits, whole=whole)
            window_counts.write(np.array([len(each) for each in windows], "<i4").tobytes())
            for sentences in chain.from_iterable(windows):
                ids = np.fromiter(chain.from_iterable(sentences), "<i4")
                ends += len(sentences), len(ids)
                tokens.write(ids.tobytes())
                sentence_lengths.write(np.array([len(s) for s in sentences], "<i4").tobytes())
                window_ends.write(ends.tobytes())


class TokenFile:
    """The windows that `write_tokens` wrote, with a frozen encoder's vectors if there are any."""

    def __init__(self, folder: Path, vectors_folder: Path | None = None) -> None:
        self._folders = folder, vectors_folder
        self.tokens = _mapped(folder / "tokens.i32", "<i4")
        self._lengths = _mapped(folder / "sentence_lengths.i32", "<i4")
        self._ends = _mapped(folder / "window_ends.i64", "<i8").reshape(-1, 2)
        self.window_counts = _mapped(folder / "window_counts.i32", "<i4")  # [documents]
        self.vectors = None
        if vectors_folder is not None:
            flat = _mapped(vectors_folder / VECTORS_FILE, "<f2")
            self.vectors = flat.reshape(len(self._lengths), -1)

    def __reduce__(self) -> tuple[type, tuple[Path, Path | None]]:
        return TokenFile, self._folders  # a loader's worker maps the files, and copies nothing

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: int) -> TokenDocument:
        (first, start), (last, stop) = self._ends[index], self._ends[index + 1]
        sentences = np.split(self.tokens[start:stop], np.cumsum(self._lengths[first : last - 1]))
        return TokenDocument(sentences, None if self.vectors is None else self.vectors[first:last])

    def sentence_lengths(self, index: int) -> np.ndarray:
        return self._lengths[self._ends[index, 0] : self._ends[index + 1, 0]]

    @property
    def sentence_counts(self) -> np.ndarray:
        return np.diff(self._ends[:, 0])  # [windows]


def _mapped(path: Path, dtype: str) -> np.ndarray:
    return np.asarray(np.memmap(path, dtype, mode="r"))
