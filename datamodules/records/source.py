"""A file that a user names, or standard input for `-`, as blocks of bytes or of text."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from datamodules.decoding import decode, is_unicode, wide_encoding
from stas_core import UserError
from stas_core.console import notice

_BLOCK = 1 << 20  # bytes
_GZIP_MAGIC = b"\x1f\x8b"
_LFS_POINTER = b"version https://git-lfs"
_EXPORT, _UNPACK = "Save or export it as plain text or CSV.", "Unpack it, or use gzip."
_NOT_PLAIN = {
    b"%PDF-": ("a PDF", _EXPORT),
    b"PK\x03\x04": ("a zip archive, as Word, Excel and EPUB files are", _EXPORT),
    b"\xd0\xcf\x11\xe0": ("an old Word or Excel file", _EXPORT),
    b"{\\rtf": ("an RTF file", _EXPORT),
    b"\x28\xb5\x2f\xfd": ("a Zstandard archive", _UNPACK),
    b"\xfd7zXZ": ("an xz archive", _UNPACK),
    b"BZh91AY": ("a bzip2 archive", _UNPACK),
}
_HEAD = 8192  # bytes that are enough to tell text from binary data
_NEVER_IN_TEXT = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")


def source_name(source: str) -> str:
    return "standard input" if source == "-" else source


def read_text(source: str, most_bytes: int | None = None) -> str:
    """With every line break as \\n. It stops soon after `most_bytes` are read or unpacked."""
    name, blocks = source_name(source), byte_blocks(source)
    if most_bytes is not None:
        blocks = _limited(blocks, name, most_bytes)
    return "".join(text_blocks(blocks, name))


def byte_blocks(source: str) -> Iterator[bytes]:
    """Unpacked, if it is gzipped. There is always a first block, though it may be empty."""
    name = source_name(source)
    with _opened(source) as file:
        first, stream = file.read(_BLOCK), file
        if first.startswith(_LFS_POINTER):
            raise UserError(f"{name} is a Git LFS pointer, not the data. Run `git lfs pull` there.")
        try:
            if first.startswith(_GZIP_MAGIC):
                stream = gzip.GzipFile(fileobj=_Rewound(first, file))  # type: ignore[call-overload]
                first = stream.read(_BLOCK)
            yield first
            if len(first) == _BLOCK:  # a terminal would wait for a second end of input
                yield from iter(partial(stream.read, _BLOCK), b"")
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise UserError(f"{name} is a damaged or truncated gzip file. Copy it again.") from None


def text_blocks(blocks: Iterator[bytes], name: str) -> Iterator[str]:
    """Each but the last ends after a space, a comma or a line break, and every break is \\n."""
    first = next(blocks)
    _check_is_text(first[:_HEAD], name)
    blocks = chain([first], blocks)
    if encoding := wide_encoding(first):
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
    line, is_guessed = 1, False
    for data in _cut_between_words(blocks):
        text = decode(data.partition(b"\0")[0])
        if b"\0" in data:
            line += text.count("\n")
            raise UserError(f"{name}, line {line} holds a NUL byte. Save it as UTF-8 text.")
        if not is_guessed and not is_unicode(data):
            is_guessed = True
            notice(f"{name} is not valid UTF-8. Reading it as Windows-1252.")
        line += text.count("\n")
        yield text


class _Rewound:
    """A stream with its start put back, as a pipe cannot seek."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def read(self, size: int) -> bytes:
        data = self._start.read(size)
        return data + self._rest.read(size - len(data))


def _opened(source: str) -> AbstractContextManager[Any]:
    if source == "-":
        if sys.stdin is None:
            raise UserError("standard input is closed. Give a file in place of '-'.")
        return nullcontext(sys.stdin.buffer)
    try:
        return Path(source).open("rb")
    except FileNotFoundError:
        raise UserError(f"{source} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{source or '.'} is a folder. Name a file in it.") from None
    except OSError as error:
        raise UserError(f"cannot read {source}: {error.strerror}. Check the path.") from None


def _limited(blocks: Iterable[bytes], name: str, most: int) -> Iterator[bytes]:
    size = 0
    for block in blocks:
        if (size := size + len(block)) > most:
            raise UserError(
                f"{name} is over the limit of {most / 1e6:.0f} MB. Split it into parts."
            )
        yield block


def _cut_between_words(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """So that no character, and no \\r\\n, lies across two blocks."""
    held = [next(blocks, b"")]
    for block in blocks:
        if cut := max(map(block.rfind, (b"\n", b" ", b","))) + 1:
            yield b"".join([*held, block[:cut]])
            held = []
        held.append(block[cut:])
    yield b"".join(held)


def _check_is_text(head: bytes, name: str) -> None:
    for magic, (kind, remedy) in _NOT_PLAIN.items():
        if head.startswith(magic):
            raise UserError(f"{name} is {kind}, not text. {remedy}")
    text = decode(head)
    if len(_NEVER_IN_TEXT.findall(text)) > 2 + len(text) / 50:
        raise UserError(f"{name} holds binary data, not text. Give a text file.")
