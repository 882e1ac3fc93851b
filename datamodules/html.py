"""HTML as plain text: a blank line between paragraphs, and four before a heading."""

import re
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *HEADINGS,
    *("address", "article", "aside", "blockquote", "body", "center", "dd", "div", "dl", "dt"),
    *("footer", "header", "hr", "li", "main", "ol", "p", "pre", "section", "table", "tr", "ul"),
}
_UNSEEN = ("title", "script", "style", "noscript", "template", "nav", "svg", "figure")
# Gutenberg's page numbers, note marks, captions and contents; MediaWiki's marks and hatnotes.
_MARGINAL = {"pagenum", "pageno", "fnanchor", "caption", "toc", "reference", "hatnote", "thumb"}
_PARAGRAPH, _HEADING = "\x1e", "\x1d"


def looks_like_html(text: str) -> bool:
    opening = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype\s+html|html|head|body)\b"
    return bool(re.match(opening, text[:5000], re.IGNORECASE | re.DOTALL))


def parse_html(html: str) -> "BeautifulSoup":
    from bs4 import BeautifulSoup

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it resembles XML, or a file name
        return BeautifulSoup(html, "html.parser")


def html_to_text(html: "str | Tag") -> str:
    """The words that a reader sees, less page numbers, note marks and pictures' captions."""
    text = "".join(_pieces(parse_html(html) if isinstance(html, str) else html))
    sections = (
        "\n\n".join(filter(None, map(_tidy, section.split(_PARAGRAPH))))
        for section in text.split(_HEADING)
    )
    return "\n\n\n\n\n".join(filter(None, sections))


def html_paragraphs(root: "Tag") -> Iterator[tuple[str, bool]]:
    """The paragraphs of `html_to_text`, each with whether it is a heading."""
    for number, section in enumerate("".join(_pieces(root)).split(_HEADING)):
        for place, paragraph in enumerate(map(_tidy, section.split(_PARAGRAPH))):
            if paragraph:
                yield paragraph, number > 0 and place == 0


def _tidy(paragraph: str) -> str:
    lines = (" ".join(line.split()) for line in paragraph.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _pieces(root: "Tag") -> Iterator[str]:
    from bs4 import NavigableString, Tag

    # No recursion: old pages leave each <p> open, and so nest thousands deep.
    stack: list[tuple[object, bool]] = [(root, False)]
    while stack:
        node, keeps_lines = stack.pop()
        if type(node) is str:
            yield node
        elif type(node) is NavigableString:  # its subclasses are comments and the like
            yield node if keeps_lines else re.sub(r"\s+", " ", node)
        elif isinstance(node, Tag) and (node is root or not _is_marginal(node)):
            edge = _PARAGRAPH if node.name in _BLOCKS else " " if node.name in ("td", "th") else ""
            yield _HEADING if node.name in HEADINGS else "\n" if node.name == "br" else edge
            stack.append((edge, False))
            keeps_lines = keeps_lines or node.name == "pre"
            stack.extend((child, keeps_lines) for child in reversed(node.contents))


def _is_marginal(tag: "Tag") -> bool:
    if tag.name in _UNSEEN:
        return True
    # An unclosed <p class="toc"> would hold the rest of the book.
    is_unclosed = tag.name == "p" and tag.find("p") is not None
    return not _MARGINAL.isdisjoint(tag.get_attribute_list("class")) and not is_unclosed
