"""Bytes to text."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.records.source import decode, read_text
from stas_core import UserError


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_decoding(encoding, newline):
    text = "“A café,” she said—twice.\n\nThen she left for the night.\n"
    assert decode(text.replace("\n", newline).encode(encoding)) == text


def test_one_stray_byte_does_not_garble_utf8():
    assert decode(codecs.BOM_UTF8 + "“é” ".encode() + b"caf\xe9") == "“é” café"


@given(st.binary())
def test_any_bytes_decode_to_text_that_can_be_stored(data):
    assert b"\r" not in decode(data).encode()


def test_windows_1252_that_is_partly_valid_utf8_stays_windows_1252():
    assert decode(b"\x93The CAF\xc9\x92S door\x94 \x81") == "“The CAFÉ’S door” \x81"


def test_no_encoding_is_guessed_from_the_text(monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda data: "koi8-r")
    assert decode("Москва".encode("koi8-r")) == "íÏÓË×Á"
    assert decode(b'<?xml encoding="koi8-r"?>caf\xe9').endswith("café")


@pytest.mark.parametrize(
    ("encoding", "declared"), [("iso-8859-2",) * 2, ("utf-8", "unknown"), ("utf-16", "iso-8859-2")]
)
def test_a_declared_encoding_is_used_if_it_can_be_true(encoding, declared):
    assert decode("Łódź".encode(encoding), declared) == "Łódź"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_an_empty_file_is_empty_text(tmp_path, capsys, encoding):
    (tmp_path / "a").write_bytes("".encode(encoding))
    assert read_text(str(tmp_path / "a")) == capsys.readouterr().err == ""


def test_utf32_with_no_mark_is_refused(tmp_path):
    (tmp_path / "a").write_bytes("Some words.".encode("utf-32-le"))
    with pytest.raises(UserError, match="binary data"):
        read_text(str(tmp_path / "a"))
