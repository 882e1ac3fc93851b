"""The raw release: `{cnn,dailymail}/stories/<SHA-1 of the URL>.story`, split by URL lists."""

import hashlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

import xxhash

from datamodules.corpora.corpus import Article, Corpus, Split, content_digest, read_lines
from stas_core import UserError

_STORY_FOLDERS = ("cnn/stories", "dailymail/stories")
_LISTS = {"train": "all_train.txt", "validation": "all_val.txt", "test": "all_test.txt"}
_SUFFIX = ".story"
_CLOSING_MARKS = (".", "!", "?", "'", "`", '"', "’", "”", ")")  # as in See et al. (2017)
# Above this a split is fingerprinted by its files' names, sizes and times. The official
# validation and test splits are below it.
_MOST_FILES_READ = 20_000


class StoryCorpus(Corpus):
    layout = "stories"

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        return cls(folder) if any((folder / name).is_dir() for name in _STORY_FOLDERS) else None

    def has(self, split: Split) -> bool:
        if self._list(split).is_file():
            return any(self._urls(split))
        # Without both of the other lists, "the rest" would put test articles in training.
        others = self._list("validation").is_file() and self._list("test").is_file()
        return others and bool(self._ids(split))

    def _read(self, split: Split) -> Iterator[Article]:
        for story_id in self._ids(split):
            yield Article(story_id, *_parse(Path(self._path(story_id))))

    def _digests(self, split: Split) -> list[str]:
        ids, digest = self._ids(split), xxhash.xxh3_128()
        for story_id in ids:
            path = self._path(story_id)
            if len(ids) <= _MOST_FILES_READ:
                state = content_digest(Path(path))
            else:
                status = os.stat(path)  # noqa: PTH116 (making a Path costs more than the call)
                state = f"{status.st_size} {status.st_mtime_ns}"
            digest.update(os.fsencode(f"{story_id} {state}\n"))
        return [digest.hexdigest()]

    def _expected(self, split: Split) -> str:
        return f"its URLs as url_lists/{_LISTS[split]} (see github.com/abisee/cnn-dailymail)"

    def _ids(self, split: Split) -> list[str]:
        """A split's stories. With no list for training, it has all that the others leave."""
        if not self._list(split).is_file():
            held_out = {_id(url) for s in ("validation", "test") for _, url in self._urls(s)}
            return sorted(self._folders.keys() - held_out)
        ids = dict.fromkeys(_id(url) for _, url in self._urls(split))
        if missing := ids.keys() - self._folders.keys():
            line, url = next((line, url) for line, url in self._urls(split) if _id(url) in missing)
            raise UserError(
                f"{self._list(split)}, line {line}: there is no {_id(url)}{_SUFFIX} for this URL "
                f"({len(missing):,} of {len(ids):,} are missing). Unpack all the stories into "
                f"{' and '.join(_STORY_FOLDERS)}, or cut the list to those that you have."
            )
        return list(ids)

    @cached_property
    def _folders(self) -> dict[str, str]:
        """The folder of each story that is on disk."""
        folders = [str(path) for name in _STORY_FOLDERS if (path := self.folder / name).is_dir()]
        return {
            name.removesuffix(_SUFFIX): folder
            for folder in folders
            for name in os.listdir(folder)  # noqa: PTH208
            if name.endswith(_SUFFIX) and not name.startswith(".")  # macOS leaves ._ twins
        }

    def _path(self, story_id: str) -> str:
        return f"{self._folders[story_id]}/{story_id}{_SUFFIX}"

    def _list(self, split: str) -> Path:
        return self.folder / "url_lists" / _LISTS[split]

    def _urls(self, split: str) -> Iterator[tuple[int, str]]:
        lines = enumerate(map(str.strip, read_lines(self._list(split))), 1)
        return ((number, url) for number, url in lines if url)


def _id(url: str) -> str:
    return hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()


def _parse(path: Path) -> tuple[str, str]:
    """A story's text and highlights, as the Hub's copy has them."""
    paragraphs: list[str] = []
    highlights: list[str] = []
    part = paragraphs
    for line in filter(None, map(str.strip, read_lines(path))):
        if line.startswith("@highlight"):
            part = highlights
        else:
            part.append(line if line.endswith(_CLOSING_MARKS) else f"{line} .")
    return " ".join(paragraphs), "\n".join(highlights)
