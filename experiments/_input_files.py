"""The text and JSON Lines files that users name on the command line."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datamodules._gutenberg import decode, is_unicode
from stas_core import UserError
from stas_core._console import notice

_GZIP_MAGIC = b"\x1f\x8b"
_NOT_PLAIN = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive, as Word, Excel and EPUB files are",
    b"\xd0\xcf\x11\xe0": "an old Word or Excel file",
    b"{\\rtf": "an RTF file",
}
_HEAD = 8192  # bytes that are enough to tell text from binary data
_NEVER_IN_TEXT = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")
_LINE = re.compile(r"^.*$", re.MULTILINE)  # unlike str.splitlines, ends a line only at \n


def source_name(source: str) -> str:
    return "standard input" if source == "-" else source


def read_text(source: str, most_bytes: int | None = None) -> str:
    """The text of a file, or of standard input for `-`, with every line break as \\n.

    It may be gzipped. No more than `most_bytes` are read or unpacked before a refusal.
    """
    name, size = source_name(source), -1 if most_bytes is None else most_bytes + 1
    data = _read_bytes(source, size)
    if len(data) != size and data.startswith(_GZIP_MAGIC):
        data = _unzipped(data, name, size)
    _check_is_text(data[:_HEAD], name)
    if len(data) == size:
        raise UserError(f"{name} is over the limit of {size / 1e6:.0f} MB. Split it into parts.")
    text = decode(data)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"{name}, line {line} holds a NUL byte. Save it as UTF-8 text.")
    if not is_unicode(data):
        notice(f"{name} is not valid UTF-8. Reading it as Windows-1252.")
    return text


def read_json_lines(source: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a JSON Lines file, after its place, such as "file.jsonl, line 3"."""
    return parse_json_lines(read_text(source), source_name(source))


def parse_json_lines(text: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, match in enumerate(_LINE.finditer(text), start=1):
        line = match[0].removeprefix("\ufeff")  # joined files keep their marks
        if line.strip():
            place = f"{name}, line {number}"
            yield place, _parse_object(line, place)


def _read_bytes(source: str, size: int) -> bytes:
    if source == "-":
        if sys.stdin is None:
            raise UserError("standard input is closed. Give a file in place of '-'.")
        return sys.stdin.buffer.read(size)
    try:
        with Path(source).open("rb") as file:
            return file.read(size)
    except FileNotFoundError:
        raise UserError(f"{source} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{source or '.'} is a folder. Name a file in it.") from None
    except OSError as error:
        raise UserError(f"cannot read {source}: {error.strerror}. Check the path.") from None


def _unzipped(data: bytes, name: str, size: int) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(size)
    except (OSError, EOFError, zlib.error):
        raise UserError(f"{name} is a damaged or truncated gzip file. Copy it again.") from None


def _check_is_text(head: bytes, name: str) -> None:
    for magic, kind in _NOT_PLAIN.items():
        if head.startswith(magic):
            raise UserError(f"{name} is {kind}, not text. Save or export it as plain text.")
    text = "" if head.startswith(_GZIP_MAGIC) else decode(head)  # still packed if it is too large
    if len(_NEVER_IN_TEXT.findall(text)) > 2 + len(text) / 50:
        raise UserError(f"{name} holds binary data, not text. Give a text file.")


def _parse_object(line: str, place: str) -> dict[str, Any]:
    remedy = "Write one JSON object, {…}, on each line."
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise UserError(f"{place} is not valid JSON ({cause}). {remedy}") from None
    except (ValueError, RecursionError):
        raise UserError(f"{place} has a number too long or nesting too deep. {remedy}") from None
    if not isinstance(value, dict):
        raise UserError(f"{place} is not a JSON object. {remedy}")
    return value
