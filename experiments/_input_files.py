"""The text and JSON Lines files that users name on the command line."""

import codecs
import gzip
import json
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stas_core import UserError

_GZIP_MAGIC = b"\x1f\x8b"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LINE = re.compile(r"^.*$", re.MULTILINE)  # unlike str.splitlines, ends a line only at \n


def source_name(source: str) -> str:
    return "standard input" if source == "-" else source


def read_text(source: str) -> str:
    """The text of a file, or of standard input for `-`, with every line break as \\n.

    It may be gzipped, and is UTF-8 unless a byte order mark says otherwise.
    """
    name = source_name(source)
    data = _unzipped(_read_bytes(source), name)
    marked = (codec for mark, codec in _BYTE_ORDER_MARKS.items() if data.startswith(mark))
    encoding = next(marked, "utf-8")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise UserError(
            f"{name}, line {line} is not valid {encoding.upper()}. Save it as UTF-8 text."
        ) from None
    if "\0" in text:  # also how UTF-16 with no mark looks
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"{name}, line {line} holds a NUL byte. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json_lines(source: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a JSON Lines file, after its place, such as "file.jsonl, line 3"."""
    return parse_json_lines(read_text(source), source_name(source))


def parse_json_lines(text: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, match in enumerate(_LINE.finditer(text), start=1):
        line = match[0].removeprefix("\ufeff")  # joined files keep their marks
        if line.strip():
            place = f"{name}, line {number}"
            yield place, _parse_object(line, place)


def _read_bytes(source: str) -> bytes:
    if source == "-":
        if sys.stdin is None:
            raise UserError("standard input is closed. Give a file in place of '-'.")
        return sys.stdin.buffer.read()
    try:
        return Path(source).read_bytes()
    except FileNotFoundError:
        raise UserError(f"{source} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{source or '.'} is a folder. Name a file in it.") from None
    except OSError as error:
        raise UserError(f"cannot read {source}: {error.strerror}. Check the path.") from None


def _unzipped(data: bytes, name: str) -> bytes:
    try:
        return gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data
    except (OSError, EOFError, zlib.error):
        raise UserError(f"{name} is a damaged or truncated gzip file. Copy it again.") from None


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
