"""A manifest's entries to a corpus's records."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from functools import lru_cache, partial

from datamodules.scraping.client import Client, Clock, Manners
from datamodules.scraping.corpus import Record
from datamodules.scraping.cutting import cut_story
from datamodules.scraping.ebooks import Ebook, fetch_ebook
from datamodules.scraping.manifest import Article, Wanted
from datamodules.scraping.page import PageError, Text
from datamodules.scraping.summaries import article_summary, page_summary
from datamodules.scraping.web import Web
from stas_core.console import progress
from stas_core.store import Store


def scrape(
    stories: Sequence[Wanted], mirror: str, api: str, store: Store, manners: Manners, clock: Clock
) -> tuple[dict[str, Record], dict[str, str]]:
    """The record of each story that is whole, and why each other is not. Both are by id."""
    records, failures = {}, {}
    with closing(Client(manners, clock)) as client:
        web = Web(client)
        ebook = lru_cache(maxsize=4)(partial(fetch_ebook, web, store, mirror))
        for story in progress(stories, "Scraping", unit="story"):
            try:
                text = _story(ebook(story.ebook), story, stories)
                summaries = _summaries(web, store, api, story)
            except PageError as error:
                failures[story.id] = str(error)
                continue
            about = {"id": story.id, "title": story.title, "author": story.author}
            records[story.id] = {**about, **asdict(text), "summaries": list(map(asdict, summaries))}
    return records, failures


def _story(ebook: Ebook, story: Wanted, stories: Sequence[Wanted]) -> Text:
    neighbours = [other.heading or other.title for other in stories if other.ebook == story.ebook]
    try:
        text = cut_story(
            ebook.book,
            story.heading or story.title,
            story.author,
            book_title=ebook.title,
            neighbours=neighbours,
            until=story.until,
        )
    except PageError as error:
        raise PageError(f"in ebook {story.ebook}, {error}") from None
    return Text(text, ebook.source, ebook.licence)


def _summaries(web: Web, store: Store, api: str, story: Wanted) -> list[Text]:
    """All or none, so that a story's references never depend on which sites were up."""
    summaries: list[Text] = []
    problems = []
    for number, wanted in enumerate(story.summaries, 1):
        try:
            if isinstance(wanted, Article):
                summary = article_summary(web, store, api, wanted, story.title)
            else:
                summary = page_summary(web, store, wanted)
            if any(other.text == summary.text for other in summaries):
                raise PageError("it equals an earlier one, which would inflate `human`. Remove it.")
            summaries.append(summary)
        except PageError as error:
            problems.append(f"summary {number}: {error}")
    if problems:
        raise PageError(" Also ".join(problems))
    return summaries
