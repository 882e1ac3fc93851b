"""The texts in a user's files and folders, less their markup and any Project Gutenberg licence."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from datamodules.fiction.clean import strip_licence
from datamodules.records.columns import TEXTS, Column, Record, fold
from datamodules.records.formats import (
    FORMATS,
    OPENS_AN_OBJECT,
    parse_records,
    read_records,
    suffix_of,
)
from datamodules.records.source import as_text, read_bytes, source_name
from datamodules.text.markup import Prose, html_prose, looks_like_html, markdown_prose, never_closed
from datamodules.text.pdf import MAGIC, pdf_text
from experiments.methods.text import Notes
from stas_core import UserError
from stas_core.console import notice

MOST_CHARACTERS = 4_000_000

_FRAGMENT = re.compile(r"\s*<(?:p|div|article|main|section|h[1-6])[\s>]", re.IGNORECASE)
_GUTENBERG_MARKER = re.compile(
    r"^[ \t]*(?:(?i:\*+ *(?:start|end)\b.*(?:project +gutenberg|small +print|full +license))"
    r"|(?:End|END) (?i:of +(?:(?:the|this) +)?project +gutenberg(?:['’]s|,? +e-?(?:text|book)))"
    r"|\**(?:The )?Project Gutenberg(?:['’]s)? (?:E-?(?i:text|book)|eBook)(?:,| of ))",
    re.MULTILINE,
)
_LETTER = re.compile(r"[^\W\d_]")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class UserText:
    place: str
    id: Any
    text: str
    body: slice  # the part of the text to summarize
    sentences: list[str] | None = None  # if the user split it
    headings: frozenset[str] = frozenset()  # those that markup names
    notes: Notes = field(default_factory=dict)


def user_text(content: str | list[str], place: str, kind: str = "auto", id: Any = None) -> UserText:
    text = content if isinstance(content, str) else "\n".join(content)
    if len(text) > MOST_CHARACTERS:
        raise UserError(
            f"{place} has {len(text):,} characters, over the limit of {MOST_CHARACTERS:,} for one "
            "text. Split it into parts."
        )
    if _SURROGATE.search(text):
        raise UserError(
            f"{place} holds half of a surrogate pair, which is not valid Unicode. Fix that \\u "
            "escape."
        )
    if isinstance(content, str):
        found = _from_raw(text, place, kind, id)
    else:
        found = UserText(place, id, text, slice(0, len(text)), list(content))
    if not _LETTER.search(found.text, found.body.start, found.body.stop):
        outside = " outside its markup or licence" if found.notes else ""
        raise UserError(f"{place} has no words{outside}. Give it some, or leave it out.")
    return found


def _from_raw(text: str, place: str, kind: str, id: Any) -> UserText:
    prose, notes = Prose(text), {}
    if kind == "markdown":
        try:
            prose = markdown_prose(text)
        except UserError as error:
            raise UserError(f"{place}, {error}") from None
    elif kind == "html" or (kind == "auto" and (looks_like_html(text) or _FRAGMENT.match(text))):
        prose = html_prose(text)
        if opening := never_closed(text):
            notes["unclosed"] = (
                f"Warning: a {opening} is never closed, which hides all that follows it."
            )
    if prose.left_out > 0:
        notes["markup"] = (
            f"Left out {prose.left_out:,} characters, such as menus, captions, tables, code, "
            "hidden text and whatever lies outside the page's articles."
        )
    text, body = prose.text, slice(0, len(prose.text))
    is_marked = "gutenberg" in text.lower() and _GUTENBERG_MARKER.search(text)
    if is_marked and (work := strip_licence(text)) != text:
        start = text.index(work := work.strip())
        body = slice(start, start + len(work))
        words = len(text[:start].split()) + len(text[body.stop :].split())
        notes["licence"] = f"Left out Project Gutenberg's header and licence: {words:,} words."
    return UserText(place, id, text, body, None, prose.headings, notes)


_KINDS = {
    **dict.fromkeys([".txt", ".text"], "auto"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    ".pdf": "pdf",
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
}
_MOST_BYTES = 128_000_000  # for a file that may hold many texts
_OPENS_A_TABLE = re.compile(
    r'(?=.*[,;\t|])(?:[\w"]*[,;\t|])*"?(?:text|article)"?(?:[,;\t|][\w"]*)*\n', re.IGNORECASE
)
_REMEDY = (
    'Give each line a "text" string or a "sentences" list of strings, or name a key as column=.'
)


def read_user_texts(sources: Sequence[str], kind: str, column: str | None) -> list[UserText]:
    files = [file for source in sources for file in _files(source)]
    return [text for file in files for text in _texts(file, kind, column)]


def _files(source: str) -> list[str]:
    if source in ("-", "") or not os.path.isdir(source):  # noqa: PTH112 (a name may be too long)
        return [source]
    paths = [
        path
        for path in sorted(Path(source).rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(source).parts)
    ]
    known = [str(path) for path in paths if suffix_of(path.name) in _KINDS]
    if not known:
        raise UserError(f"{source} holds no {', '.join(_KINDS)} file. Name the files themselves.")
    if others := [path for path in paths if suffix_of(path.name) not in _KINDS]:
        notice(f"Passed over files of other kinds: {len(others):,}, such as {others[0]}.")
    return known


def _texts(source: str, kind: str, column: str | None) -> Iterator[UserText]:
    name, suffix = source_name(source), suffix_of(source)
    remedy = "Give the name of the texts' column as column=NAME."
    columns = [
        Column("text", (*TEXTS, "sentences"), remedy, column, is_ranked=True),
        Column("id", ("id",), remedy, is_needed=False, is_ranked=True),
    ]
    if kind == "parquet" or (kind == "auto" and FORMATS.get(suffix) == "parquet"):
        yield from _record_texts(read_records(source, columns), name, column)
        return
    is_unnamed = kind == "auto" and suffix not in _KINDS
    if kind == "auto":
        kind = _KINDS.get(suffix, "auto")
    is_one = kind in ("text", "markdown", "html")
    data = read_bytes(source, 4 * MOST_CHARACTERS if is_one else _MOST_BYTES)
    if kind == "pdf" or (kind == "auto" and data.startswith(MAGIC)):
        yield _from_pdf(data, name)
        return
    is_page = kind == "html" or (kind == "auto" and looks_like_html(data[:5000].decode("latin-1")))
    text = as_text(data, name, is_html=is_page)
    if not text.strip():
        raise UserError(f"{name} is empty. Give it some text.")
    if kind == "jsonl" or (kind == "auto" and OPENS_AN_OBJECT.match(text)):
        records = list(parse_records([text], name, "jsonl", columns))
        texts = _record_texts(records, name, column)
        if len(records) == 1 and records[0].spot.startswith("line") and "\n" in text.strip():
            texts = (replace(each, place=name) for each in texts)  # the file is one object
        yield from texts
    elif kind == "csv" or (is_unnamed and (column or _OPENS_A_TABLE.match(text, 0, 500))):
        yield from _record_texts(parse_records([text], name, "csv", columns), name, column)
    else:
        yield user_text(text, name, kind)


def _from_pdf(data: bytes, name: str) -> UserText:
    pdf, notes = pdf_text(data, name), {}
    if pdf.left_out:
        notes["pages"] = f"Left out page numbers and running heads: {pdf.left_out:,} lines."
    if pdf.blank_pages:
        notes["scans"] = (
            f"Warning: pages with no text, which may be scans, were not read: "
            f"{len(pdf.blank_pages):,}, first page {pdf.blank_pages[0]}."
        )
    found = user_text(pdf.text, name, "text")
    return replace(found, notes=notes | found.notes)


def _record_texts(records: Iterable[Record], name: str, column: str | None) -> Iterator[UserText]:
    blank, has_words = [], False
    for record in records:
        # Of names that differ only in case, JSON's last wins, and CSV's first.
        order = record.columns if record.is_typed else record.columns[::-1]
        names = {fold(each): each for each in order} | {each: each for each in order}
        content = _content(record, names, column)
        if any(map(str.isalpha, content if isinstance(content, str) else "".join(content))):
            has_words = True
            yield user_text(content, record.place, id=_id(record, names.get("id")))
        else:
            blank.append(record.spot)
    if not has_words:
        raise UserError(f"{name} has no text: no words in any row. Give it some.")
    if blank:
        notice(f"{name}: passed over rows with no words: {len(blank):,}, first on {blank[0]}.")


def _id(record: Record, name: str | None) -> Any:
    """As it is, but parquet has types that JSON lacks."""
    cell = None if name is None else record.cells.get(name, "")
    return cell if isinstance(cell, str | int | float | list | dict | None) else str(cell)


def _content(record: Record, names: dict[str, str], column: str | None) -> str | list[str]:
    usual = ["sentences", *TEXTS] if record.is_typed else [*TEXTS, "sentences"]
    keys = [key for key in ([column, fold(column)] if column else usual) if key in names]
    if not keys:
        lack = f'no "{column}"' if column else "neither text nor sentences"
        raise UserError(f"{record.place} has {lack}. {_REMEDY}")
    if not record.is_typed:
        cell = record.cells.get(names[keys[0]], "")
        with suppress(UserError):  # text may open like a list
            if isinstance(items := record.value(names[keys[0]]), list) and _are_strings(items):
                return items
        return cell
    key = next((key for key in keys if record.value(names[key]) is not None), None)
    if key is None:
        return ""  # null, as an empty cell is exported
    content = record.cells[names[key]]
    kinds = (str, list) if column else list if key == "sentences" else str
    if not isinstance(content, kinds) or (isinstance(content, list) and not _are_strings(content)):
        raise UserError(f'{record.place} has a "{key}" of the wrong type. {_REMEDY}')
    return content


def _are_strings(items: list[Any]) -> bool:
    return all(isinstance(item, str) for item in items)
