"""Finds one story in a book by its title. It fails where the book does not show the end."""

import difflib
import re
from collections.abc import Iterable, Sequence

from datamodules._scraping._book import WIDE_GAP, Block, Book
from datamodules._scraping._page import PageError
from datamodules._scraping._titles import NOTE_MARK, is_numbered, title_key, words_of

_SHORTEST_STORY = 100  # words
_BACK_MATTER = re.compile(
    r"(?:end|foot|transcribers)?notes(?:(?:to|on).*)?|transcribersnote|appendix|index|glossary"
)
_ASIDE = re.compile(r"\[(?:illustration|(?:transcriber|redactor)['’]?s? note).*\]", re.IGNORECASE)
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
    others = {title_key(other) for other in neighbours} & {block.key for block in blocks} - {key}
    if key in (book_key, title_key(book_title)) and not (others or key in book.contents):
        story = blocks[: _index_of(until, blocks, 0)] if until else blocks
    else:
        starts = [i for i, block in enumerate(blocks) if block.key == key]
        if not starts:
            raise _absent(title, book_title, blocks)
        story = _from_collection(book, starts, others, book_key, until)
    paragraphs = _paragraphs(_without_front_matter(story, key, author), {key, book_key})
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
        if _is_running_title(block, {heading.key}):
            continue
        is_alike = block.is_upper == heading.is_upper and not block.is_sentence
        listed = _listed(block.key, book.contents)
        if own:
            is_next = listed in book.contents[book.contents.index(own) + 1 :]
            is_next = is_next or (listed not in (None, own) and block.key != book_key)
        else:
            is_next = is_numbered(block.text) == is_numbered(heading.text)
            is_next = is_next and not _is_running_title(block, {book_key})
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


def _is_running_title(block: Block, keys: set[str]) -> bool:
    return bool(block.key) and title_key(re.sub(r"^\W*\d+\s|\s\d+\W*$", "", block.text)) in keys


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
    running = [block for block in blocks if block.is_upper and _is_running_title(block, titles)]
    running = running if len(running) > 1 else []
    paragraphs: list[str] = []
    interrupted = False
    for block in blocks:
        text = " ".join(NOTE_MARK.sub("", block.text).split())
        if block in running or not text or _ASIDE.fullmatch(text):
            interrupted = bool(paragraphs)
            continue
        if interrupted and text[0].islower():
            text = f"{paragraphs.pop()} {text}"
        paragraphs.append(text)
        interrupted = False
    return paragraphs
