"""One of a user's documents, less its markup and any Project Gutenberg licence."""

import re
from dataclasses import dataclass, field
from typing import Any

from datamodules.fiction.clean import strip_licence
from datamodules.text.markup import Prose, html_prose, looks_like_html, markdown_prose
from experiments.methods.text import Notes
from stas_core import UserError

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
        raise UserError(f"{place} holds half of a surrogate pair. Mend that \\u escape.")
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
        prose = markdown_prose(text)
    elif kind == "html" or (kind == "auto" and (looks_like_html(text) or _FRAGMENT.match(text))):
        prose = html_prose(text)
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
