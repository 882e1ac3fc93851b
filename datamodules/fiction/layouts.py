"""Opens a corpus of stories, and reads those that users make: a folder of texts, or records."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from datamodules.corpora.corpus import SPLITS, Split, Text
from datamodules.fiction.clean import strip_licence
from datamodules.fiction.corpus import (
    SCRAPED_MARKER,
    SQUALITY,
    BundledCorpus,
    FictionCorpus,
    RawStory,
    ScrapedCorpus,
    SqualityCorpus,
    seeded_place,
)
from datamodules.own.corpus import OwnSplits
from datamodules.own.splits import data_files, overlaps, text_key
from datamodules.records.formats import FORMATS, suffix_of
from datamodules.records.source import decode
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import fingerprint, user_path
from stas_core.store import Store

_SQUALITY_SUBFOLDERS = ("", "txt", "v1-3/txt", "data/v1-3/txt")  # as its repository nests them

_SPLIT_FOLDERS = {"train": ["train"], "validation": ["validation", "dev", "val"], "test": ["test"]}
_SUFFIXES = (".txt", ".md")
_SUMMARY_MARK = re.compile(r"[._ -]summary(?:[._ -]?\d+|\.[^.]+)?$", re.IGNORECASE)
_NUMBER_OR_SOURCE = re.compile(r"(?:[_ -]\d+|\.[^.]+)$")
_NOT_STORIES = {"readme", "license", "licence"}


def open_fiction(
    path: Path, seed: int = 0, as_records: Callable[[Path], FictionCorpus] | None = None
) -> FictionCorpus:
    """The layout is told from the files' names. `seed` splits a folder that has no splits.

    `as_records` opens what is in no layout of fiction's, but is JSON Lines, CSV or parquet.
    """
    path = user_path(path)
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the stories' file, or their folder.")
    if not path.is_dir():
        if as_records and suffix_of(path.name) in FORMATS:
            return as_records(path)
        raise UserError(
            f"{path} is a file, but not {', '.join(FORMATS)}. Give one of those, or the folder of "
            "stories, after unpacking any archive."
        )
    if (path / SCRAPED_MARKER).is_file():
        return ScrapedCorpus(path)
    for name in _SQUALITY_SUBFOLDERS:
        if (squality := SqualityCorpus(path / name)).is_present:
            return squality
    if plain := FolderCorpus.find(path, seed):
        return plain
    if as_records and data_files(path):
        return as_records(path)
    raise UserError(
        f"{path} holds no stories with summaries in a known layout. Give a folder with files such "
        "as stories/NAME.txt and summaries/NAME.txt, test.jsonl, or the scraper's corpus.json."
    )


def bundled_stories() -> FictionCorpus:
    return BundledCorpus(Path(__file__).parent)


def origin_of(corpus: FictionCorpus, store: Store) -> dict[str, Any]:
    """Nothing for SQuALITY and the bundled stories."""
    if isinstance(corpus, OwnSplits):
        return corpus.record()
    if corpus.is_sample or corpus.name == SQUALITY:
        return {}
    splits = list(filter(corpus.has, SPLITS))

    def shared() -> list[dict[str, Any]]:
        members = {}
        for split in splits:
            with suppress(UserError):  # which is raised if a run reads that split
                stories = corpus.stories(split)
                members[split] = [(text_key(s.text), s.id) for s in stories if s.text.strip()]
        return overlaps(members)

    entry = store.entry("overlaps", version=2, splits=list(map(corpus.fingerprint, splits)))
    return {"overlaps": entry.value(shared)}


class OwnStories(OwnSplits, FictionCorpus):
    """Stories are always cleaned and split here, so each item of a list is a paragraph."""

    usual_shares = (0.2, 0.4)  # as in SQuALITY

    def _read(self, split: Split) -> list[RawStory]:
        return [
            RawStory(name, _paragraphs(text), tuple(map(_paragraphs, summaries)))
            for name, (text, summaries) in self._documents(split)
        ]


class FolderCorpus(FictionCorpus):
    """A plain folder of stories and summaries, one text a file."""

    layout = "folder"

    def __init__(self, folder: Path, splits: dict[Split, list[RawStory]], is_drawn: bool) -> None:
        super().__init__(folder)
        self.name = f"the stories in {folder.resolve().name}"
        self._splits, self._is_drawn = splits, is_drawn

    @classmethod
    def find(cls, folder: Path, seed: int) -> "FolderCorpus | None":
        given = {split: _read_split(folder, split) for split in SPLITS}
        is_drawn = not any(given.values())
        splits = _draw_splits(_read_folder(folder), seed) if is_drawn else given
        if not any(story.summaries for stories in splits.values() for story in stories):
            return None
        return cls(folder, splits, is_drawn)

    def has(self, split: Split) -> bool:
        return bool(self._splits[split])

    def _read(self, split: Split) -> list[RawStory]:
        return self._splits[split]

    def _digests(self, split: Split) -> str:
        return fingerprint(self._splits[split])

    def _expected(self, split: Split) -> str:
        if self._is_drawn:
            return "stories until at least three have a summary"
        return f"a folder named {split} with stories and summaries"


def _paragraphs(text: Text) -> str:
    return text if isinstance(text, str) else "\n\n".join(text)


def _draw_splits(stories: list[RawStory], seed: int) -> dict[Split, list[RawStory]]:
    """Two fifths each to training and test, as in SQuALITY. Three usable stories fill all three."""
    usable = [story for story in stories if story.text.strip() and story.summaries]
    order = sorted((story.id for story in usable), key=lambda name: seeded_place(seed, name))
    test = max(1, round(0.4 * len(order)))
    validation = max(1, round(0.2 * len(order))) if len(order) >= 3 else 0
    homes: dict[str, Split] = dict.fromkeys(order[:test], "test")
    homes |= dict.fromkeys(order[test : test + validation], "validation")
    homes |= dict.fromkeys(order[test + validation :], "train")
    # An unusable story is counted as skipped in the one split that is never empty.
    return {
        split: [story for story in stories if homes.get(story.id, "test") == split]
        for split in SPLITS
    }


def _read_split(folder: Path, split: Split) -> list[RawStory]:
    found = filter(None, (_subfolder(folder, name) for name in _SPLIT_FOLDERS[split]))
    return next(map(_read_folder, found), [])


def _read_folder(folder: Path) -> list[RawStory]:
    stories: dict[str, Path] = {}
    claims: list[tuple[str, Path]] = []  # each summary, after the name that it gives its story
    for path in _text_files(_subfolder(folder, "stories") or folder):
        name = _normal(path.stem)
        if _SUMMARY_MARK.search(name):
            claims.append((_SUMMARY_MARK.sub("", name), path))
        elif stories.setdefault(name, path) != path:
            raise UserError(f"{stories[name]} and {path} name the same story. Rename one.")
    if apart := _subfolder(folder, "summaries"):
        claims += [(_SUMMARY_MARK.sub("", _normal(path.stem)), path) for path in _text_files(apart)]
        for inner in filter(Path.is_dir, _visible(apart)):
            claims += [(_normal(inner.name), path) for path in _text_files(inner)]

    summaries: dict[str, list[str]] = {name: [] for name in stories}
    for name, path in claims:
        owner = name if name in stories else _NUMBER_OR_SOURCE.sub("", name)
        if owner not in stories:
            notice(f"Ignored the summary {path}: no story has its name.")
        elif (text := _read_text(path)).strip():
            summaries[owner].append(text)
    return [
        RawStory(name, strip_licence(_read_text(path)), tuple(summaries[name]))
        for name, path in sorted(stories.items())
    ]


def _subfolder(folder: Path, name: str) -> Path | None:
    return next((p for p in _visible(folder) if p.name.lower() == name and p.is_dir()), None)


def _text_files(folder: Path) -> list[Path]:
    return [
        path
        for path in _visible(folder)
        if path.suffix.lower() in _SUFFIXES
        and path.stem.lower() not in _NOT_STORIES
        and not path.is_dir()
    ]


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))


def _normal(name: str) -> str:
    """The same id on every system: macOS decomposes accents, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def _read_text(path: Path) -> str:
    if not path.is_file():  # such as a link that leads nowhere
        raise UserError(f"{path} is not a file that can be read. Copy it again.")
    text = decode(path.read_bytes())
    if "\0" in text:
        raise UserError(f"{path} is not plain text. Save it as UTF-8.")
    return "\n".join(text.splitlines())
