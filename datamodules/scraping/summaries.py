"""Human summaries: a Wikipedia article's plot section, or part of any page."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode, urljoin

from datamodules.decoding import decode
from datamodules.html import HEADINGS, html_to_text, parse_html
from datamodules.scraping.manifest import Article, WebPage
from datamodules.scraping.page import Page, PageError, Text, cached
from datamodules.scraping.titles import words_of
from datamodules.scraping.web import Web
from stas_core.store import Store

_PLOT_HEADINGS = (  # the likeliest first
    *("plot summary", "plot", "synopsis", "plot synopsis", "summary", "story summary"),
    *("plot outline", "plot overview", "the plot", "storyline", "story", "the story"),
)
_HEADING = re.compile(r"^(={2,6}) *(.+?) *\1 *$", re.MULTILINE)
_SHORTEST_SUMMARY = 10  # words
# Plain-text extracts, because Wikimedia asks robots not to take HTML from this API.
_QUERY = {
    **{"action": "query", "format": "json", "formatversion": 2, "maxlag": 5, "redirects": 1},
    **{"prop": "extracts|revisions|pageprops", "explaintext": 1, "exsectionformat": "wiki"},
    **{"rvprop": "ids", "ppprop": "disambiguation", "meta": "siteinfo", "siprop": "rightsinfo"},
}


def article_summary(web: Web, store: Store, api: str, article: Article, story: str) -> Text:
    address = f"{api}?{urlencode({**_QUERY, 'titles': article.title})}"

    def read(page: Page) -> Text:
        try:
            return _plot(json.loads(page.body), api, article, story)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise PageError(f"{api} does not answer as Wikipedia. Check `wikipedia=`.") from None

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
    if charset and not re.match(r"utf|iso.?8859.1$|latin.?1|(us.)?ascii", charset, re.IGNORECASE):
        try:
            return page.body.decode(charset)
        except (LookupError, ValueError):
            pass
    return decode(page.body)  # those four are often declared wrongly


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
