"""The YAML list of stories and of where their summaries are."""

import difflib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import soupsieve
import yaml

from datamodules.corpora.corpus import SPLITS
from datamodules.records.columns import composed
from datamodules.records.source import read_text
from datamodules.scraping.cutting import words_of
from datamodules.scraping.web import PageError, checked_url
from datamodules.yaml_file import NULL, compose, pairs, text_of
from stas_core import UserError

_FORMAT = 1
_NUMBERS = ("format", "ebook")
_DEEPEST = 6  # from the top to a summary's values; an alias could make it endless
_KINDS = {str: "text (in quotes if need be)", int: "a positive whole number", list: "a list"}


@dataclass(frozen=True)
class Article:
    title: str
    section: str | None = None


@dataclass(frozen=True)
class WebPage:
    url: str
    selector: str
    licence: str


@dataclass(frozen=True)
class Wanted:
    title: str
    author: str
    ebook: int
    summaries: tuple[Article | WebPage, ...]
    heading: str | None = None
    until: str | None = None
    split: str | None = None

    @property
    def id(self) -> str:
        """The same in any edition, so that one story cannot be in two splits."""
        return "-".join(words_of(self.author)[-1:] + words_of(self.title))


def read_manifest(path: Path) -> list[Wanted]:
    content = _load(path)
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > _FORMAT:
        raise UserError(
            f"{path} is not a manifest of format {_FORMAT}, but of {version}. Upgrade stas-suite."
        )
    if version != _FORMAT:
        raise UserError(
            f"{path} is not a manifest of format {_FORMAT}. "
            f"Start it with `format: {_FORMAT}` and `stories:`, as in docs/guides/data.md."
        )
    _check(content, str(path), {"format": int, "stories": list}, {})
    stories: dict[str, Wanted] = {}
    for number, entry in enumerate(content["stories"], 1):
        title = entry.get("title") if isinstance(entry, dict) else None
        place = f"{path}, story {number}" + (f" ({title})" if isinstance(title, str) else "")
        story = _story(entry, place)
        if story.id in stories:
            first = list(stories).index(story.id) + 1
            raise UserError(f"{place} repeats story {first}. Keep one, with all its summaries.")
        stories[story.id] = story
    return list(stories.values())


def _load(path: Path) -> Any:
    root = compose(read_text(str(path)), str(path))
    return None if root is None else _plain(root, "", _DEEPEST)


def _plain(node: yaml.Node, key: str, depth: int) -> Any:
    """Text stays text, as in `title: 1984` or `until: No`, and `ebook: 0123` is not octal."""
    if node.tag == NULL or depth == 0:
        return None
    if isinstance(node, yaml.MappingNode):
        return {k.value: _plain(value, k.value, depth - 1) for k, value in pairs(node)}
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, "", depth - 1) for item in node.value]
    text = composed(text_of(node)).replace("\xa0", " ")
    number = re.fullmatch(r"\s*(\d{1,18})(?:\.0)?\s*", text) if key in _NUMBERS else None
    return int(number[1]) if number else text


def _story(entry: Any, place: str) -> Wanted:
    required = {"title": str, "author": str, "ebook": int, "summaries": list}
    _check(entry, place, required, {"heading": str, "until": str, "split": str})
    if entry.get("split", "train") not in SPLITS:
        raise UserError(f"{place}: `split` is not valid. Give {' or '.join(SPLITS)}.")
    for key in ("title", "heading", "until"):
        if key in entry and not words_of(entry[key]):
            raise UserError(f"{place}: `{key}` has no letters. Give it as the book prints it.")
    summaries: list[Article | WebPage] = []
    for number, each in enumerate(entry["summaries"], 1):
        summary = _summary(each, f"{place}, summary {number}")
        if summary in summaries:
            raise UserError(f"{place}, summary {number} repeats an earlier one. Remove it.")
        summaries.append(summary)
    return Wanted(**{**entry, "summaries": tuple(summaries)})


def _summary(entry: Any, place: str) -> Article | WebPage:
    if not isinstance(entry, dict) or not {"wikipedia", "url"} & set(entry):
        raise UserError(f"{place}: give `wikipedia: TITLE`, or `url`, `selector` and `licence`.")
    if "wikipedia" in entry:
        _check(entry, place, {"wikipedia": str}, {"section": str})
        if any(mark in entry["wikipedia"] for mark in ("|", "#", "://")):
            raise UserError(f"{place}: `wikipedia` is not a title. Give the article's title alone.")
        return Article(entry["wikipedia"], entry.get("section"))
    _check(entry, place, {"url": str, "selector": str, "licence": str}, {})
    try:
        checked_url(entry["url"])
        soupsieve.compile(entry["selector"])
    except PageError as error:
        raise UserError(f"{place}: {error}") from None
    except (soupsieve.SelectorSyntaxError, NotImplementedError, ValueError):
        raise UserError(f'{place}: `selector` is not CSS. Give one such as "#plot p".') from None
    return WebPage(**entry)


def _check(entry: Any, place: str, required: dict[str, type], optional: dict[str, type]) -> None:
    kinds = required | optional
    if not isinstance(entry, dict):
        raise UserError(f"{place} has no keys. Give {', '.join(required)}.")
    for key, value in entry.items():
        if key not in kinds:
            near = difflib.get_close_matches(str(key), kinds, n=1)
            remedy = f"Did you mean `{near[0]}`?" if near else f"The keys are {', '.join(kinds)}."
            raise UserError(f"{place}: unknown key `{key}`. {remedy}")
        if type(value) is not kinds[key] or not _is_filled(value):
            raise UserError(f"{place}: `{key}` is empty or not valid. Give {_KINDS[kinds[key]]}.")
    for key in required:
        if key not in entry:
            raise UserError(f"{place}: `{key}` is missing. Add it.")


def _is_filled(value: object) -> bool:
    if isinstance(value, str):
        return bool(value.strip()) and not any("\ud800" <= c <= "\udfff" for c in value)
    return value > 0 if isinstance(value, int) else bool(value)
