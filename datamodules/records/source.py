"""A file that a user names, or standard input for `-`, as blocks of bytes or of text."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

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

# What Windows-1252 has where Latin-1 has control characters. Python's codec refuses five of them.
WINDOWS_1252 = {b: bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(0x80, 0xA0)}
_NOT_ASCII, _STRAY = re.compile("[^\x00-\x7f]"), re.compile("[\udc80-\udcff]")


def source_name(source: str) -> str:
    return "standard input" if source == "-" else source


def read_text(source: str, most_bytes: int | None = None) -> str:
    """With every line break as \\n. It stops soon after `most_bytes` are read or unpacked."""
    name, blocks = source_name(source), byte_blocks(source)
    if most_bytes is not None:
        blocks = _limited(blocks, name, most_bytes)
    return "".join(text_blocks(blocks, name))


def read_bytes(source: str, most_bytes: int) -> bytes:
    return b"".join(_limited(byte_blocks(source), source_name(source), most_bytes))


def as_text(data: bytes, name: str, *, is_html: bool = False) -> str:
    """As `read_text` would give it. A page that is not UTF-8 is read in the charset it declares."""
    if is_html:
        from bs4.dammit import EncodingDetector

        declared = EncodingDetector.find_declared_encoding(data, True, search_entire_document=True)
        is_utf8 = not data.isascii() and "\ufffd" not in data.decode(errors="replace")
        if declared and not declared.startswith("utf") and not is_utf8:
            data = decode(data, declared).translate(WINDOWS_1252).encode()  # as browsers do
    return "".join(text_blocks(iter([data]), name))


def decode(data: bytes, declared: str | None = None) -> str:
    """Text with `\\n` line ends: as `declared`, or from UTF-8, 16 or 32, or else Windows-1252."""
    narrow = b"".join(_narrowed(iter([data])))
    return _decode(narrow, declared if narrow == data else None)[0]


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
    line, is_noticed = 1, False
    for data in _cut_between_words(_narrowed(chain([first], blocks))):
        text, is_guessed = _decode(data.partition(b"\0")[0])
        if b"\0" in data:
            line += text.count("\n")
            raise UserError(f"{name}, line {line} holds a NUL byte. Save it as UTF-8 text.")
        if is_guessed and not is_noticed:
            is_noticed = True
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


def _decode(data: bytes, declared: str | None = None) -> tuple[str, bool]:
    """Of bytes that are not UTF-16 or 32. Also whether they were taken for Windows-1252."""
    if not (declared and data):
        with suppress(UnicodeDecodeError):  # the same result, without the time to import bs4
            return _plain_line_ends(data.decode("utf-8-sig")), False
    from bs4 import UnicodeDammit

    # Latin-1 takes any bytes, so chardet, which may be absent, is never asked for its guess.
    found = UnicodeDammit(data, [declared or "utf-8"], user_encodings=["utf-8", "latin-1"])
    text, is_guessed = found.unicode_markup or "", found.original_encoding == "latin-1"
    if is_guessed:
        text = _mostly_utf8(found.markup) or text.translate(WINDOWS_1252)
    return _plain_line_ends(text), is_guessed


def _narrowed(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """UTF-16 and 32 as UTF-8. UnicodeDammit cannot stream them, and needs a byte-order mark."""
    first = next(blocks)
    blocks, head = chain([first], blocks), first[:1000]
    encoding = json.detect_encoding(head)
    if encoding not in ("utf-16", "utf-32"):  # with no mark, every other byte of English is zero
        even, odd = head[::2].count(0), head[1::2].count(0)
        if not max(even, odd) > len(head) / 4 > 10 * min(even, odd):
            return blocks
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    return (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))


def _mostly_utf8(data: bytes) -> str | None:
    """UnicodeDammit gives all the bytes one encoding, so one stray would garble every accent."""
    text = data.decode(errors="surrogateescape")  # a stray byte b becomes U+DC00 + b
    if len(_NOT_ASCII.findall(text)) <= 2 * len(_STRAY.findall(text)):
        return None
    return _STRAY.sub(lambda stray: chr(ord(stray[0]) - 0xDC00).translate(WINDOWS_1252), text)


def _plain_line_ends(text: str) -> str:
    if "\r\r\n" in text:  # converted to CRLF twice
        text = re.sub(r"\r+\n", "\n", text)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\x1a")  # DOS's end mark
