"""Ebooks from a Project Gutenberg mirror."""

import re
from dataclasses import dataclass

from datamodules.decoding import decode
from datamodules.gutenberg import is_whole_ebook, strip_licence
from datamodules.html import html_to_text, looks_like_html
from datamodules.scraping.book import Book, read_book
from datamodules.scraping.page import Page, PageError, cached
from datamodules.scraping.web import Web
from stas_core.store import Store

_TITLE = re.compile(r"^Title: *(.+(?:\n +\S.*)*)", re.MULTILINE)
_COPYRIGHTED = re.compile(r"copyrighted\s+project\s+gutenberg\s+e-?(?:book|text)", re.IGNORECASE)
_HEADER = 5000  # characters


@dataclass(frozen=True)
class Ebook:
    book: Book
    title: str | None
    source: str
    licence: str


def fetch_ebook(web: Web, store: Store, mirror: str, number: int) -> Ebook:
    page = cached(store, lambda: _download(web, mirror, number), mirror=mirror, ebook=number)
    text = _text(page)
    title = _TITLE.search(text, 0, _HEADER)
    is_copyrighted = _COPYRIGHTED.search(text, 0, _HEADER)
    status = "Copyrighted: see the source" if is_copyrighted else "Public domain in the USA"
    licence = f"{status} (Project Gutenberg ebook {number})"
    return Ebook(read_book(strip_licence(text)), title[1] if title else None, page.url, licence)


def _paths(number: int) -> list[str]:
    """The generated text, then the volunteers' files, which are all that some mirrors hold."""
    folder = "/".join([*(str(number)[:-1] or "0"), str(number)])
    names = [f"{number}-0.txt", f"{number}-8.txt", f"{number}.txt", f"{number}-h/{number}-h.htm"]
    return [f"cache/epub/{number}/pg{number}.txt", *(f"{folder}/{name}" for name in names)]


def _download(web: Web, mirror: str, number: int) -> Page:
    for path in _paths(number):
        try:
            page = web.get(f"{mirror.rstrip('/')}/{path}")
        except PageError as error:
            if error.status in (404, 410):
                continue
            raise
        if not is_whole_ebook(_text(page)):
            raise PageError(f"{page.url} is not a whole Gutenberg ebook. Try another `gutenberg=`.")
        return page
    raise PageError(f"{mirror} has no ebook {number}. Check the number, or set `gutenberg=`.")


def _text(page: Page) -> str:
    text = decode(page.body)
    return html_to_text(text) if looks_like_html(text) else text
