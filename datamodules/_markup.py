"""The prose of a web page or of a Markdown file, without its markup and furniture."""

import re
from typing import TYPE_CHECKING, NamedTuple

from datamodules._html import html_paragraphs, parse_html

if TYPE_CHECKING:
    from bs4 import Tag

_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+)[ \t]*\n[\w-]+ ?[:=].*?\n(?:\1|\.\.\.)[ \t]*\n", re.DOTALL
)
_NEVER_SHOWN = "title, script, style, template"
_FURNITURE = (
    "aside, footer, button, select, textarea, dialog, figcaption, [hidden], [aria-hidden=true], "
    "[role=navigation], [role=banner], [role=contentinfo], pre:has(> code), table:has(th)"
)


class Prose(NamedTuple):
    text: str  # with a blank line between paragraphs
    headings: frozenset[str] = frozenset()
    left_out: int = 0  # characters, not counting spaces


def markdown_prose(markdown: str) -> Prose:
    from markdown_it import MarkdownIt

    body = _FRONT_MATTER.sub("", markdown)
    prose = html_prose(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(body))
    front_matter = _size(markdown) - _size(body)
    return prose._replace(left_out=prose.left_out + front_matter)


def html_prose(html: str) -> Prose:
    """Of the page's article, if it marks one. Menus, captions, tables of data and code are not."""
    page = parse_html(html)
    _remove(page, _NEVER_SHOWN)
    shown = _shown(page)
    _remove(page, _FURNITURE)
    root: Tag = page
    for selector in ("main, [role=main]", "article"):
        largest = max(root.select(selector), key=_shown, default=root)
        root = largest if 2 * _shown(largest) >= _shown(root) else root
    if root is page:
        _remove(page, "header")  # the site's; an article's own holds its title
    paragraphs = list(html_paragraphs(root))
    text = "\n\n".join(paragraph for paragraph, _ in paragraphs)
    headings = frozenset(" ".join(each.split()) for each, is_heading in paragraphs if is_heading)
    return Prose(text, headings, shown - _size(text))


def _remove(root: "Tag", selector: str) -> None:
    for tag in root.select(selector):
        tag.extract()


def _shown(root: "Tag") -> int:
    return _size(root.get_text())


def _size(text: str) -> int:
    return len("".join(text.split()))
