"""A plain folder of stories and summaries, one text a file."""

import re
import unicodedata
from pathlib import Path

from datamodules.corpora.corpus import SPLITS, Split
from datamodules.decoding import decode
from datamodules.fiction.corpus import FictionCorpus, RawStory, seeded_place
from datamodules.gutenberg import strip_licence
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import fingerprint

_SPLIT_FOLDERS = {"train": ["train"], "validation": ["validation", "dev", "val"], "test": ["test"]}
_SUFFIXES = (".txt", ".md")
_SUMMARY_MARK = re.compile(r"[._ -]summary(?:[._ -]?\d+|\.[^.]+)?$", re.IGNORECASE)
_NUMBER_OR_SOURCE = re.compile(r"(?:[_ -]\d+|\.[^.]+)$")
_NOT_STORIES = {"readme", "license", "licence"}


class FolderCorpus(FictionCorpus):
    layout = "folder"

    def __init__(self, folder: Path, splits: dict[Split, list[RawStory]], dealt: bool) -> None:
        super().__init__(folder)
        self.name = f"the stories in {folder.resolve().name}"
        self._splits, self._dealt = splits, dealt

    @classmethod
    def find(cls, folder: Path, seed: int) -> "FolderCorpus | None":
        given = {split: _read_split(folder, split) for split in SPLITS}
        dealt = not any(given.values())
        splits = _deal(_read_folder(folder), seed) if dealt else given
        if not any(story.summaries for stories in splits.values() for story in stories):
            return None
        return cls(folder, splits, dealt)

    def has(self, split: Split) -> bool:
        return bool(self._splits[split])

    def _read(self, split: Split) -> list[RawStory]:
        return self._splits[split]

    def _digests(self, split: Split) -> str:
        return fingerprint(self._splits[split])

    def _expected(self, split: Split) -> str:
        if self._dealt:
            return "stories until at least three have a summary"
        return f"a folder named {split} with stories and summaries"


def _deal(stories: list[RawStory], seed: int) -> dict[Split, list[RawStory]]:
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
