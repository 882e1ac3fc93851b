"""A manifest's entries to a corpus on disk: corpus.json, and a JSON Lines file for each split."""

import json
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from datamodules.corpora.corpus import SPLITS
from datamodules.scraping.cutting import cut_story
from datamodules.scraping.manifest import Article, Wanted
from datamodules.scraping.sources import Ebook, article_summary, fetch_ebook, page_summary
from datamodules.scraping.web import Client, Clock, Manners, PageError, Text, Web
from stas_core import UserError
from stas_core.console import progress
from stas_core.files import atomic_path, fingerprint, flush_to_disk, read_json
from stas_core.store import Store

Record = dict[str, Any]
_HEAD = {"format": 1, "kind": "stas-suite fiction corpus"}
_KEYS = {"id", "title", "author", "text", "source", "licence", "summaries"}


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


def split_of(story_id: str, seed: int, validation: float, test: float) -> str:
    """Depends on no other story, so none moves when a manifest grows."""
    draw = int(fingerprint([seed, story_id])[:13], 16) / 16**13
    return "test" if draw < test else "validation" if draw < test + validation else "train"


def earlier_records(folder: Path) -> dict[str, Record]:
    """What an earlier run wrote. Refuses a folder where other files would be overwritten."""
    head = folder / "corpus.json"
    if head.exists() and not _is_ours(head):
        raise _foreign(head)
    records = {}
    for path in (folder / f"{split}.jsonl" for split in SPLITS):
        for line in path.read_bytes().splitlines() if path.exists() else ():
            if record := _record(line):
                records[record["id"]] = record
            elif not head.exists():
                raise _foreign(path)
    return records


def write_corpus(folder: Path, splits: dict[str, list[Record]], details: dict[str, Any]) -> None:
    """Nothing is replaced until all four files are on the disk, and corpus.json goes last."""
    sizes = {split: len(records) for split, records in splits.items()}
    files = {"corpus.json": json.dumps({**_HEAD, "stories": sizes, **details}, indent=1) + "\n"}
    for split, records in splits.items():
        files[f"{split}.jsonl"] = "".join(json.dumps(record) + "\n" for record in records)
    with ExitStack() as replacements:  # which unwinds in reverse
        for name, text in files.items():
            temporary = replacements.enter_context(atomic_path(folder / name))
            temporary.write_bytes(text.encode())
            flush_to_disk(temporary)
        # A mixture of old and new splits must not pass for a corpus.
        (folder / "corpus.json").unlink(missing_ok=True)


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
                raise PageError(
                    "it equals an earlier summary of this story, which would inflate the score of "
                    "the `human` row. Remove it from the manifest."
                )
            summaries.append(summary)
        except PageError as error:
            problems.append(f"summary {number}: {error}")
    if problems:
        raise PageError(" Also ".join(problems))
    return summaries


def _is_ours(path: Path) -> bool:
    try:
        head = read_json(path)
        if head["kind"] == _HEAD["kind"] and head["format"] > _HEAD["format"]:
            raise UserError(
                f"{path} has format {head['format']}, and this release writes {_HEAD['format']}. "
                "Upgrade stas-suite, or give another output=."
            )
        return _HEAD.items() <= head.items()
    except (ValueError, LookupError, TypeError):
        return False


def _record(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) and set(record) >= _KEYS else None


def _foreign(path: Path) -> UserError:
    return UserError(f"{path} is not from this scraper. Move it away, or give another output=.")
