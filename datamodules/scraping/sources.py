"""Ebooks from a Project Gutenberg mirror, and human summaries from Wikipedia or any page."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urljoin

from datamodules.fiction.clean import is_whole_ebook, strip_licence
from datamodules.records.source import decode
from datamodules.scraping.cutting import Book, read_book, words_of
from datamodules.scraping.manifest import Article, WebPage
from datamodules.scraping.web import Page, PageError, Text, Web, cached
from datamodules.text.markup import HEADINGS, html_to_text, looks_like_html, parse_html
from stas_core.store import Store

_TITLE = re.compile(r"^Title: *(.+(?:\n +\S.*)*)", re.MULTILINE)
_COPYRIGHTED = re.compile(r"copyrighted\s+project\s+gutenberg\s+e-?(?:book|text)", re.IGNORECASE)
_HEADER = 5000  # characters

_PLOT_HEADINGS = (  # the likeliest first
    *("plot summary", "plot", "synopsis", "plot synopsis", "summary", "story summary"),
    *("plot outline", "plot overview", "the plot", "storyline", "story", "the story"),
)
_HEADING = re.compile(r"^(={2,6}) *(.+?) *\1 *$", re.MULTILINE)
# Charsets that pages declare whatever their bytes are.
_OFTEN_WRONG = re.compile(r"utf|iso.?8859.1$|latin.?1|(us.)?ascii", re.IGNORECASE)
_SHORTEST_SUMMARY = 10  # words
# Plain-text extracts, because Wikimedia asks robots not to take HTML from this API.
_QUERY = {
    **{"action": "query", "format": "json", "formatversion": 2, "maxlag": 5, "redirects": 1},
    **{"prop": "extracts|revisions|pageprops", "explaintext": 1, "exsectionformat": "wiki"},
    **{"rvprop": "ids", "ppprop": "disambiguation", "meta": "siteinfo", "siprop": "rightsinfo"},
}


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


def article_summary(web: Web, store: Store, api: str, article: Article, story: str) -> Text:
    address = f"{api}?{urlencode({**_QUERY, 'titles': article.title})}"

    def read(page: Page) -> Text:
        try:
            return _plot(json.loads(page.body), api, article, story)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise PageError(
                f"{api} did not return a valid Wikipedia API response. Check the `wikipedia=` "
                "setting."
            ) from None

    return _read(store, lambda: web.get(address, is_api=True), read, address, article.section)


def page_summary(web: Web, store: Store, wanted: WebPage) -> Text:
    def read(page: Page) -> Text:
        html = parse_html(_decode(page))
        found = html.select(wanted.selector)
        chosen = {id(tag) for tag in found}
        outermost = [tag for tag in found if chosen.isdisjoint(map(id, tag.parents))]
        for heading in html.find_all(HEADINGS):
            heading.clear()
        text = "\n\n".join(map(html_to_text, outermost))
        place = f"'{wanted.selector}' on {page.url}"
        return Text(_summary(text.split("\n\n"), place, "selector"), page.url, wanted.licence)

    return _read(store, lambda: web.get(wanted.url), read, wanted.url, wanted.selector)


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


def _read(
    store: Store, get: Callable[[], Page], read: Callable[[Page], Text], url: str, part: str | None
) -> Text:
    """Only a page that holds the summary is kept: a notice of maintenance also has status 200."""

    def fetch() -> Page:
        read(page := get())
        return page

    return read(cached(store, fetch, url=url, part=part))


def _decode(page: Page) -> str:
    from bs4.dammit import EncodingDetector

    charset = page.charset or EncodingDetector.find_declared_encoding(page.body, is_html=True)
    return decode(page.body, None if not charset or _OFTEN_WRONG.match(charset) else charset)


def _summary(lines: list[str], place: str, key: str) -> str:
    text = "\n\n".join(filter(None, (" ".join(line.split()) for line in lines)))
    if len(text.split()) < _SHORTEST_SUMMARY:
        raise PageError(f"{place} holds {len(text.split())} words, too few. Check `{key}`.")
    return text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair


def _plot(answer: dict[str, Any], api: str, article: Article, story: str) -> Text:
    if error := answer.get("error"):
        raise PageError(f"Wikipedia answered '{error['code']}'. Try again later.")
    query = answer["query"]
    page = query["pages"][0]
    if "missing" in page or "invalid" in page:
        raise PageError(f"Wikipedia has no article '{article.title}'. Correct `wikipedia`.")
    name, extract = page["title"], page["extract"]
    if "disambiguation" in page.get("pageprops", {}):
        raise PageError(f"'{name}' on Wikipedia lists several works. Name one as `wikipedia`.")
    if redirects := query.get("redirects"):
        # Minor stories lead to their author or collection, whose plot is another's.
        opening = "".join(words_of(f"{name} {extract[:150]}"))
        if redirects[-1].get("tofragment") or "".join(words_of(story)) not in opening:
            raise PageError(
                f"'{article.title}' on Wikipedia leads to '{name}', which seems to be about "
                "something else. If it is right, name it as `wikipedia`, with a `section`."
            )
    heading, lines = _section(extract, name, article.section)
    link = urlencode({"title": name.replace(" ", "_"), "oldid": page["revisions"][0]["revid"]})
    return Text(
        _summary(lines, f"'{heading}' in Wikipedia's '{name}'", "section"),
        f"{urljoin(api, 'index.php')}?{link}",
        query.get("rightsinfo", {}).get("text") or "Not stated: see the source",
    )


def _section(extract: str, name: str, wanted: str | None) -> tuple[str, list[str]]:
    """The heading, and the lines under it and under its subheadings."""
    headings = list(_HEADING.finditer(extract))
    names = [" ".join(words_of(wanted))] if wanted else _PLOT_HEADINGS
    # A "Plot" under "Adaptations" is a film's, so a subsection counts only when it is named.
    found = [h for n in names for h in headings if " ".join(words_of(h[2])) == n]
    found = [h for h in found if wanted or len(h[1]) == 2]
    if not found:
        has = ", ".join(h[2] for h in headings) or "none"
        raise PageError(
            f"Wikipedia's '{name}' has no section '{wanted or 'Plot'}' (it has: {has}). "
            "Name one as `section`."
        )
    first = found[0]
    ends = (h.start() for h in headings if h.start() > first.start() and len(h[1]) <= len(first[1]))
    return first[2], _HEADING.sub("", extract[first.end() : next(ends, None)]).split("\n")
