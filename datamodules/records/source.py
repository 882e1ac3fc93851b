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

_WINDOWS_1252 = {b: bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(0x80, 0xA0)}
_WINDOWS_BYTES = {ord(character): byte for byte, character in _WINDOWS_1252.items()}
# How accents, Greek, Cyrillic, punctuation and emoji then open. Not É or é, as in a sound `CAFÉ’S`.
_MISREAD = re.compile("[ÂÃÄÅÎÏÐÑâïð][^\x00-\x7f]")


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
    if encoding := _wide_encoding(first):
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
    line, is_guessed = 1, False
    for data in _cut_between_words(blocks):
        text = decode(data.partition(b"\0")[0])
        if b"\0" in data:
            line += text.count("\n")
            raise UserError(f"{name}, line {line} holds a NUL byte. Save it as UTF-8 text.")
        if not is_guessed and not _is_unicode(data):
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


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, 16 or 32, or else Windows-1252 (and so Latin-1)."""
    if encoding := _wide_encoding(data):
        text = data.decode(encoding, "replace")
    else:
        text = _decode_narrow(data.removeprefix(codecs.BOM_UTF8))
    if "\r\r\n" in text:  # converted to CRLF twice
        text = re.sub(r"\r+\n", "\n", text)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\x1a")  # DOS's end mark


def _is_unicode(data: bytes) -> bool:
    """Whether `decode` can do without the guess of Windows-1252."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return _wide_encoding(data) is not None
    return True


def decoded_again(text: str) -> str:
    """`it’s` from `itâ€™s`, if all of the text is UTF-8 that was once taken for Windows-1252."""
    if text.isascii() or not _MISREAD.search(text):
        return text
    try:
        return decoded_again(text.translate(_WINDOWS_BYTES).encode("latin-1").decode())
    except UnicodeError:
        return text


def _wide_encoding(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):  # one starts with UTF-16's
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    head = data[:1000]  # without a mark, every other byte of English is zero
    for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if head[high::2].count(0) > len(head) / 4 > 10 * head[low::2].count(0):
            return encoding
    return None


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        pass
    lenient = data.decode(errors="surrogateescape")
    stray = len(re.findall("[\udc80-\udcff]", lenient))
    if len(re.findall("[^\x00-\x7f]", lenient)) > 2 * stray:  # UTF-8, but for a few bytes
        return re.sub("[\udc80-\udcff]", lambda m: _windows(bytes([ord(m[0]) & 0xFF])), lenient)
    return _windows(data)


def _windows(data: bytes) -> str:
    return data.decode("latin-1").translate(_WINDOWS_1252)
