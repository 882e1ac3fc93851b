"""Finds one story in a book by its title. It fails where the book does not show the end.

Titles are compared as a reader would: whatever their case, accents, numbering or punctuation.
"""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from datamodules.scraping.web import PageError

_NOTE_MARK = re.compile(r" ?[({]\*\d+[)}]")
_NUMERAL = r"(?:\d+|[IVXLC]+)"
_NUMBERING = re.compile(
    rf"\s*(?:(?i:chapter|part|book|section)\s+(?:{_NUMERAL}|(?i:one|two|three|four|five))\b"
    rf"|{_NUMERAL}(?:[.:)—]|--|\s\s|\s*\n|\s*$))"
)
_PAGE_OR_NOTE = re.compile(r"(?:[ .]{2,}\d+|\[\d+\])\s*$")

_WIDE_GAP = 3  # blank lines. Gutenberg leaves four before a story and two before a section
_BLOCK = re.compile(r"((?:[^\S\n]*\n)*)((?:[^\S\n]*\S.*\n)+)")
_PAGE_NUMBER = re.compile(r"^\W*\d+\s|\s\d+\W*$")
_LONGEST_HEADING = 25  # words
_CONTENTS = ("contents", "tableofcontents")
_CONTENTS_WITHIN = 200  # blocks from the start

_SHORTEST_STORY = 100  # words
_BACK_MATTER = re.compile(
    r"(?:end|foot|transcribers)?notes(?:(?:to|on).*)?|transcribersnote|appendix|index|glossary"
)
_LICENCE = re.compile(r"gutenberg(?:-tm|™| licen[sc]e| literary archive)", re.IGNORECASE)
_GIVE_UNTIL = "Give the heading that follows it as `until`."

_ASIDE = re.compile(r"\[(?:illustration|(?:transcriber|redactor)['’]?s? note).*\]", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    text: str
    gap: int  # blank lines before it, up to _WIDE_GAP

    @cached_property
    def key(self) -> str:
        """Its title, or nothing if it cannot be a heading."""
        is_speech = self.text.lstrip()[0] in "\"'“‘" and not self.is_upper
        too_long = len(self.text.split()) > _LONGEST_HEADING
        return "" if is_speech or too_long else _title_key(self.text)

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
        return bool(self.key) and _title_key(_PAGE_NUMBER.sub("", self.text)) in keys


@dataclass(frozen=True)
class Book:
    blocks: list[Block]  # all but the contents
    contents: list[str]  # title keys, in order
    after_contents: int  # index of the first block after them


def read_book(text: str) -> Book:
    blocks = [
        Block(
            match[2].rstrip(), min(match[1].count("\n"), _WIDE_GAP) if match.start() else _WIDE_GAP
        )
        for match in _BLOCK.finditer(text.rstrip() + "\n")
    ]
    for first, block in enumerate(blocks[:_CONTENTS_WITHIN]):
        label, *lines = block.text.split("\n")
        if "".join(words_of(label)) in _CONTENTS:
            contents, end = _contents(blocks, first + 1, [_title_key(line) for line in lines])
            return Book(blocks[:first] + blocks[end:], contents, first)
    return Book(blocks, [], 0)


def cut_story(
    book: Book,
    title: str,
    author: str,
    *,
    book_title: str | None = None,
    neighbours: Iterable[str] = (),
    until: str | None = None,
) -> str:
    """The story's paragraphs, one a line with blank lines between.

    `book_title` is the header's, and `neighbours` are other stories said to be in the book.
    """
    key, blocks = _title_key(title), book.blocks
    book_title = book_title or (blocks[0].text if blocks else "")
    book_key = _main_title(book_title)
    others = (set(map(_title_key, neighbours)) - {key}) & {block.key for block in blocks}
    if key in (book_key, _title_key(book_title)) and not (others or key in book.contents):
        story = blocks[: _index_of(until, blocks, 0)] if until else blocks
    else:
        starts = [i for i, block in enumerate(blocks) if block.key == key]
        if not starts:
            raise _absent(title, book_title, blocks)
        story = _from_collection(book, starts, others, book_key, until)
    paragraphs = _story_paragraphs(story, key, book_key, author)
    if sum(len(paragraph.split()) for paragraph in paragraphs) < _SHORTEST_STORY:
        raise PageError(f"under {_SHORTEST_STORY} words follow '{title}'. {_GIVE_UNTIL}")
    if any(map(_LICENCE.search, paragraphs)):
        raise PageError(f"Gutenberg's licence is mixed with '{title}'. Use another edition.")
    return "\n\n".join(paragraphs)


def words_of(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", re.sub("['’]", "", plain.casefold()))


def _title_key(title: str) -> str:
    """Equal for two printings of a title. Of a bare "Chapter IV." only "#iv" is left."""
    title = _PAGE_OR_NOTE.sub("", _NOTE_MARK.sub("", title))
    numbering = _NUMBERING.match(title)
    words = words_of(title[numbering.end() :] if numbering else title)
    if numbering and not words:
        return "#" + words_of(numbering[0])[-1]
    return "".join(words[1:] if words[1:] and words[0] in ("the", "a", "an") else words)


def is_numbered(heading: str) -> bool:
    return bool(_NUMBERING.match(heading))


def _contents(blocks: list[Block], index: int, keys: list[str]) -> tuple[list[str], int]:
    """The list ends at a wide gap, at running text, or where its first heading comes again."""
    for block in blocks[index:]:
        is_text = block.is_prose or (block.is_sentence and "\n" not in block.text)
        if is_text or (keys and (block.gap == _WIDE_GAP or block.key in keys)):
            break
        keys += filter(None, map(_title_key, block.text.split("\n")))
        index += 1
    return [key for key in keys if key not in ("", "page") and key[0] != "#"], index


def _main_title(book_title: str) -> str:
    """Without a subtitle or byline, unless that says that there are other stories."""
    if "other" in words_of(book_title):
        return _title_key(book_title)
    return _title_key(re.split(r"[;:]|,\s+[Bb]y\s", book_title)[0])


def _absent(title: str, book_title: str, blocks: Sequence[Block]) -> PageError:
    headings = {b.key: " ".join(b.text.split()) for b in blocks if b.key and b.gap == _WIDE_GAP}
    near = difflib.get_close_matches(_title_key(title), headings, n=1, cutoff=0.6)
    hint = f" The nearest is '{headings[near[0]]}'." if near else ""
    return PageError(
        f"the book is '{' '.join(book_title.split())[:100]}' and has no heading '{title}'.{hint} "
        "Check the ebook number, or give the title as printed as `heading`."
    )


def _index_of(heading: str, blocks: Sequence[Block], start: int) -> int:
    key = _title_key(heading)
    found = [i for i in range(start + 1, len(blocks)) if blocks[i].key == key]
    if not found:
        raise PageError(f"no heading '{heading}' follows the story. Correct `until`.")
    return max(found, key=lambda i: blocks[i].gap)


def _from_collection(
    book: Book, starts: list[int], others: set[str], book_key: str, until: str | None
) -> list[Block]:
    """The title may also be on the title page, in a list, over each page and over a note."""
    blocks = book.blocks
    starts = [i for i in starts if i >= book.after_contents] or starts
    if starts[0] == 0 and any(blocks[i].gap == _WIDE_GAP for i in starts[1:]):
        starts = starts[1:]
    widest = max(blocks[i].gap for i in starts)
    cuts: list[list[Block]] = []
    for start in (i for i in starts if blocks[i].gap == widest):
        try:
            end = _index_of(until, blocks, start) if until else _end(book, start, others, book_key)
            cuts.append(blocks[start:end])
        except PageError:
            if not cuts:
                raise
    return max(cuts, key=lambda cut: sum(len(block.text) for block in cut))


def _end(book: Book, start: int, others: set[str], book_key: str) -> int:
    """The next heading that is set like the story's own and is not one of its parts."""
    blocks, heading = book.blocks, book.blocks[start]
    own = _listed(heading.key, book.contents)
    if not own and heading.gap < _WIDE_GAP:
        raise PageError(f"neither contents nor spacing show where the story ends. {_GIVE_UNTIL}")
    end, following = len(blocks), None
    for index in range(start + 1, len(blocks)):
        block = blocks[index]
        if block.gap < heading.gap or not block.key or block.key[0] == "#":
            continue
        if block.is_running_title({heading.key}):
            continue
        is_alike = block.is_upper == heading.is_upper and not block.is_sentence
        listed = _listed(block.key, book.contents)
        if own:
            is_next = listed in book.contents[book.contents.index(own) + 1 :]
            is_next = is_next or (listed not in (None, own) and block.key != book_key)
        else:
            is_next = is_numbered(block.text) == is_numbered(heading.text)
            is_next = is_next and not block.is_running_title({book_key})
        is_notes = _BACK_MATTER.fullmatch(block.key) and (is_alike or block.gap == _WIDE_GAP)
        if is_notes or (is_alike and (is_next or block.key in others)):
            end, following = index, listed
            break
    if own:
        _check_none_swallowed(book, own, following, blocks[start:end])
    return end


def _check_none_swallowed(book: Book, own: str, following: str | None, cut: list[Block]) -> None:
    """What the contents list between two stories must be lesser headings inside the first."""
    later = book.contents[book.contents.index(own) + 1 :]
    between = later[: later.index(following)] if following in later else later
    parts = {_listed(block.key, between) for block in cut if block.key and block.gap < cut[0].gap}
    for key in between:
        if key not in parts and not _BACK_MATTER.fullmatch(key):
            raise PageError(
                "the next title in the table of contents was not found as a story's heading, so "
                f"the end of this story is unknown. {_GIVE_UNTIL}"
            )


def _listed(key: str, contents: list[str]) -> str | None:
    """Contents and headings often differ by a letter or a page number."""
    return next(iter(difflib.get_close_matches(key, contents, n=1, cutoff=0.85)), None)


def _story_paragraphs(blocks: list[Block], key: str, book_key: str, author: str) -> list[str]:
    """The keys are those of the story's title and of the book's."""
    return _paragraphs(_without_front_matter(blocks, key, author), {key, book_key})


def _without_front_matter(blocks: list[Block], key: str, author: str) -> list[Block]:
    """Drop the title page and byline. An epigraph stays, and so does opening dialogue."""
    prose = next((i for i, block in enumerate(blocks) if block.is_prose or block.is_sentence), 0)
    keys = [block.key for block in blocks[:prose]]
    start = 0
    for index, each in enumerate(keys):
        if each == key:
            start = index + 1
        elif each.startswith("#") and each in keys[:index]:  # a list of chapters came before
            start = index
    opening = [block for block in blocks[start:prose] if not _is_byline(block, author)]
    return opening + blocks[max(start, prose) :]


def _is_byline(block: Block, author: str) -> bool:
    words, surname = words_of(block.text), words_of(author)[-1:]
    signed = words[:1] == ["by"] and words[-1:] == surname and len(words) <= 6
    return signed or words in (["by"], words_of(author))


def _paragraphs(blocks: list[Block], titles: set[str]) -> list[str]:
    # Once, a title in the text may be a signature or an inscription.
    running = [block for block in blocks if block.is_upper and block.is_running_title(titles)]
    running = running if len(running) > 1 else []
    paragraphs: list[str] = []
    interrupted = False
    for block in blocks:
        text = " ".join(_NOTE_MARK.sub("", block.text).split())
        if block in running or not text or _ASIDE.fullmatch(text):
            interrupted = bool(paragraphs)
            continue
        if interrupted and text[0].islower():
            text = f"{paragraphs.pop()} {text}"
        paragraphs.append(text)
        interrupted = False
    return paragraphs
