"""Finds one story in a book by its title. It fails where the book does not show the end."""

import difflib
import re
from collections.abc import Iterable, Sequence

from datamodules.scraping.book import WIDE_GAP, Block, Book
from datamodules.scraping.page import PageError
from datamodules.scraping.paragraphs import story_paragraphs
from datamodules.scraping.titles import is_numbered, title_key, words_of

_SHORTEST_STORY = 100  # words
_BACK_MATTER = re.compile(
    r"(?:end|foot|transcribers)?notes(?:(?:to|on).*)?|transcribersnote|appendix|index|glossary"
)
_LICENCE = re.compile(r"gutenberg(?:-tm|™| licen[sc]e| literary archive)", re.IGNORECASE)
_GIVE_UNTIL = "Give the heading that follows it as `until`."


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
    key, blocks = title_key(title), book.blocks
    book_title = book_title or (blocks[0].text if blocks else "")
    book_key = _main_title(book_title)
    others = (set(map(title_key, neighbours)) - {key}) & {block.key for block in blocks}
    if key in (book_key, title_key(book_title)) and not (others or key in book.contents):
        story = blocks[: _index_of(until, blocks, 0)] if until else blocks
    else:
        starts = [i for i, block in enumerate(blocks) if block.key == key]
        if not starts:
            raise _absent(title, book_title, blocks)
        story = _from_collection(book, starts, others, book_key, until)
    paragraphs = story_paragraphs(story, key, book_key, author)
    if sum(len(paragraph.split()) for paragraph in paragraphs) < _SHORTEST_STORY:
        raise PageError(f"under {_SHORTEST_STORY} words follow '{title}'. {_GIVE_UNTIL}")
    if any(map(_LICENCE.search, paragraphs)):
        raise PageError(f"Gutenberg's licence is mixed with '{title}'. Use another edition.")
    return "\n\n".join(paragraphs)


def _main_title(book_title: str) -> str:
    """Without a subtitle or byline, unless that says that there are other stories."""
    if "other" in words_of(book_title):
        return title_key(book_title)
    return title_key(re.split(r"[;:]|,\s+[Bb]y\s", book_title)[0])


def _absent(title: str, book_title: str, blocks: Sequence[Block]) -> PageError:
    headings = {b.key: " ".join(b.text.split()) for b in blocks if b.key and b.gap == WIDE_GAP}
    near = difflib.get_close_matches(title_key(title), headings, n=1, cutoff=0.6)
    hint = f" The nearest is '{headings[near[0]]}'." if near else ""
    return PageError(
        f"the book is '{' '.join(book_title.split())[:100]}' and has no heading '{title}'.{hint} "
        "Check the ebook number, or give the title as printed as `heading`."
    )


def _index_of(heading: str, blocks: Sequence[Block], start: int) -> int:
    key = title_key(heading)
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
    if starts[0] == 0 and any(blocks[i].gap == WIDE_GAP for i in starts[1:]):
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
    if not own and heading.gap < WIDE_GAP:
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
        is_notes = _BACK_MATTER.fullmatch(block.key) and (is_alike or block.gap == WIDE_GAP)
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
            raise PageError(f"the next title in the contents heads no story. {_GIVE_UNTIL}")


def _listed(key: str, contents: list[str]) -> str | None:
    """Contents and headings often differ by a letter or a page number."""
    return next(iter(difflib.get_close_matches(key, contents, n=1, cutoff=0.85)), None)
