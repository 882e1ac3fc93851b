"""Bytes to text, in whichever encoding people saved them."""

import codecs
import re

_WINDOWS_1252 = {b: bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(0x80, 0xA0)}
_WINDOWS_BYTES = {ord(character): byte for byte, character in _WINDOWS_1252.items()}
# How accents, Greek, Cyrillic, punctuation and emoji then open. Not É or é, as in a sound `CAFÉ’S`.
_MISREAD = re.compile("[ÂÃÄÅÎÏÐÑâïð][^\x00-\x7f]")


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, 16 or 32, or else Windows-1252 (and so Latin-1)."""
    if encoding := wide_encoding(data):
        text = data.decode(encoding, "replace")
    else:
        text = _decode_narrow(data.removeprefix(codecs.BOM_UTF8))
    if "\r\r\n" in text:  # converted to CRLF twice
        text = re.sub(r"\r+\n", "\n", text)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\x1a")  # DOS's end mark


def is_unicode(data: bytes) -> bool:
    """Whether `decode` can do without the guess of Windows-1252."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return wide_encoding(data) is not None
    return True


def decoded_again(text: str) -> str:
    """`it’s` from `itâ€™s`, if all of the text is UTF-8 that was once taken for Windows-1252."""
    if text.isascii() or not _MISREAD.search(text):
        return text
    try:
        return decoded_again(text.translate(_WINDOWS_BYTES).encode("latin-1").decode())
    except UnicodeError:
        return text


def wide_encoding(data: bytes) -> str | None:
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
