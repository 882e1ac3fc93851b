"""A story's blocks to its paragraphs, without what the printer added."""

import re

from datamodules.scraping.book import Block
from datamodules.scraping.titles import NOTE_MARK, words_of

_ASIDE = re.compile(r"\[(?:illustration|(?:transcriber|redactor)['’]?s? note).*\]", re.IGNORECASE)


def story_paragraphs(blocks: list[Block], key: str, book_key: str, author: str) -> list[str]:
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
        text = " ".join(NOTE_MARK.sub("", block.text).split())
        if block in running or not text or _ASIDE.fullmatch(text):
            interrupted = bool(paragraphs)
            continue
        if interrupted and text[0].islower():
            text = f"{paragraphs.pop()} {text}"
        paragraphs.append(text)
        interrupted = False
    return paragraphs
