"""A book as blocks of lines, with its table of contents set apart."""

import re
from dataclasses import dataclass
from functools import cached_property

from datamodules.scraping.titles import title_key, words_of

WIDE_GAP = 3  # blank lines. Gutenberg leaves four before a story and two before a section
_BLOCK = re.compile(r"((?:[^\S\n]*\n)*)((?:[^\S\n]*\S.*\n)+)")
_PAGE_NUMBER = re.compile(r"^\W*\d+\s|\s\d+\W*$")
_LONGEST_HEADING = 25  # words
_CONTENTS = ("contents", "tableofcontents")
_CONTENTS_WITHIN = 200  # blocks from the start


@dataclass(frozen=True)
class Block:
    text: str
    gap: int  # blank lines before it, up to WIDE_GAP

    @cached_property
    def key(self) -> str:
        """Its title, or nothing if it cannot be a heading."""
        is_speech = self.text.lstrip()[0] in "\"'“‘" and not self.is_upper
        too_long = len(self.text.split()) > _LONGEST_HEADING
        return "" if is_speech or too_long else title_key(self.text)

    @property
    def is_upper(self) -> bool:
        return self.text.isupper()

    @property
    def is_prose(self) -> bool:
        words = self.text.split()
        return sum(word[0].islower() for word in words) >= max(15, 0.6 * len(words))

    @property
    def is_sentence(self) -> bool:
        words = self.text.split()
        has_small_word = any(word[0].islower() and len(word) > 4 for word in words)
        return words[-1][-1] in "\"”’'" or (words[-1][-1] in ".!?" and has_small_word)

    def is_running_title(self, keys: set[str]) -> bool:
        """Whether it is one of these titles, perhaps beside a page number."""
        return bool(self.key) and title_key(_PAGE_NUMBER.sub("", self.text)) in keys


@dataclass(frozen=True)
class Book:
    blocks: list[Block]  # all but the contents
    contents: list[str]  # title keys, in order
    after_contents: int  # index of the first block after them


def read_book(text: str) -> Book:
    blocks = [
        Block(match[2].rstrip(), min(match[1].count("\n"), WIDE_GAP) if match.start() else WIDE_GAP)
        for match in _BLOCK.finditer(text.rstrip() + "\n")
    ]
    for first, block in enumerate(blocks[:_CONTENTS_WITHIN]):
        label, *lines = block.text.split("\n")
        if "".join(words_of(label)) in _CONTENTS:
            contents, end = _contents(blocks, first + 1, [title_key(line) for line in lines])
            return Book(blocks[:first] + blocks[end:], contents, first)
    return Book(blocks, [], 0)


def _contents(blocks: list[Block], index: int, keys: list[str]) -> tuple[list[str], int]:
    """The list ends at a wide gap, at running text, or where its first heading comes again."""
    for block in blocks[index:]:
        is_text = block.is_prose or (block.is_sentence and "\n" not in block.text)
        if is_text or (keys and (block.gap == WIDE_GAP or block.key in keys)):
            break
        keys += filter(None, map(title_key, block.text.split("\n")))
        index += 1
    return [key for key in keys if key not in ("", "page") and key[0] != "#"], index
