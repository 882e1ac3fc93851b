"""The prose of a web page or of a Markdown file, without its markup, menus and captions."""

import re
import warnings
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from stas_core import UserError

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag
    from markdown_it.rules_block import StateBlock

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

_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+)[ \t]*\n[\w-]+ ?[:=].*?\n(?:\1|\.\.\.)[ \t]*\n", re.DOTALL
)
_NEVER_SHOWN = "title, script, style, template"
_HIDES_THE_REST = re.compile(
    r"<!--|<(title|script|style|template)(?![\w-])[^<>]*+(?<!/)>", re.IGNORECASE
)
_FURNITURE = (
    "aside, footer, button, select, textarea, dialog, figcaption, [hidden], [aria-hidden=true], "
    "[role=navigation], [role=banner], [role=contentinfo], pre:has(> code), table:has(th)"
)
_HIDING = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_DEEPEST = 200  # of Markdown's blocks, each list counting twice. The parser recurses for each
_TEASER = 0.25  # of the largest article: a smaller one elsewhere on the page only points to a text

_TAG = re.compile(r"</?([A-Za-z][\w-]*)[^<>]*>?|<!--(?:(?!<!--).)*?-->|<[?!]", re.DOTALL)
_MENTION = re.compile(r"<(?:script|style|title|textarea|template)>,? [a-z]+ [^<\n]*$")
_END_TAG = re.compile(r"</([A-Za-z][\w-]*)\s*>")
_FORMATTING = """a abbr b big cite code del em font i ins kbd mark q s samp small span strike strong
sub sup time tt u var""".split()  # noqa: SIM905
_NO_END_INLINE = {"br", "img", "wbr"}
_NO_END = {*_NO_END_INLINE, "hr", "p", "li", "td", "th", "tr", "source", "meta", "link", "input"}


class Prose(NamedTuple):
    text: str  # with a blank line between paragraphs
    headings: frozenset[str] = frozenset()
    left_out: int = 0  # characters, not counting spaces


def looks_like_html(text: str) -> bool:
    opening = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype\s+html|html|head|body)\b"
    return bool(re.match(opening, text[:5000], re.IGNORECASE | re.DOTALL))


def never_closed(html: str) -> str | None:
    """The opening of a comment or of a part that is not shown, if the page ends inside it."""
    at = 0
    while opening := _HIDES_THE_REST.search(html, at):
        end = re.compile(f"</{opening[1]}" if opening[1] else "-->", re.IGNORECASE)
        if not (closing := end.search(html, opening.end())):
            return f"<{opening[1]}>" if opening[1] else "<!--"
        at = closing.end()
    return None


def parse_html(html: str) -> "BeautifulSoup":
    from bs4 import BeautifulSoup

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it resembles XML, or a file name
        return BeautifulSoup(html, "html.parser")


def html_to_text(html: "str | Tag") -> str:
    """The words that a reader sees, less page numbers, note marks and pictures' captions.

    One blank line parts paragraphs, and four stand before a heading.
    """
    text = "".join(_pieces(parse_html(html) if isinstance(html, str) else html))
    sections = (
        "\n\n".join(filter(None, map(_tidy, section.split(_PARAGRAPH))))
        for section in text.split(_HEADING)
    )
    return "\n\n\n\n\n".join(filter(None, sections))


def html_prose(html: str) -> Prose:
    """Of the page's articles, if it marks any. Menus, captions, tables of data and code are not."""
    page = parse_html(html)
    _remove(page, _NEVER_SHOWN)
    shown = _shown(page)
    _remove(page, _FURNITURE)
    for tag in page.select("[style]:not(html, body)"):  # those two are hidden until a script runs
        if _HIDING.search(str(tag["style"])):
            tag.extract()
    roots = _articles(page)
    if roots[0] is page:
        _remove(page, "header")  # the site's; an article's own holds its title
    paragraphs = [each for root in roots for each in _html_paragraphs(root)]
    text = "\n\n".join(paragraph for paragraph, _ in paragraphs)
    headings = frozenset(" ".join(each.split()) for each, is_heading in paragraphs if is_heading)
    return Prose(text, headings, shown - _size(text))


def markdown_prose(markdown: str) -> Prose:
    body = _FRONT_MATTER.sub("", markdown)
    prose = html_prose(_rendered(body))
    front_matter = _size(markdown) - _size(body)
    return prose._replace(left_out=prose.left_out + front_matter)


def _html_paragraphs(root: "Tag") -> Iterator[tuple[str, bool]]:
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


def _rendered(markdown: str) -> str:
    """As HTML, in which a tag that the text only mentions, as in `List<String>`, stays text."""
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    closed = set(_END_TAG.findall(markdown))
    in_blocks, in_lines = closed | _NO_END, closed.intersection(_FORMATTING) | _NO_END_INLINE

    def is_markup(tag: re.Match[str], names: set[str]) -> bool:
        if tag[1] is None:
            return tag[0].endswith("-->")
        return tag[1] in names or (tag[1] in _FORMATTING and "=" in tag[0])

    def escaped(html: str, names: set[str]) -> str:
        return _TAG.sub(lambda tag: tag[0] if is_markup(tag, names) else escape(tag[0]), html)

    def real_block(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        tag = _TAG.match(state.src, start)
        if tag is None or _MENTION.match(state.src, start, state.eMarks[line]):
            return False
        return is_markup(tag, in_blocks) and html_block(state, line, end, silent)

    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    interrupts = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.at("html_block", real_block, {"alt": interrupts})
    tokens = parser.parse(markdown)
    for token in tokens:
        if token.level >= _DEEPEST - 1 and token.map:  # past which the parser drops the rest
            raise UserError(
                f"line {token.map[0] + 1} is nested {_DEEPEST // 2} or more levels deep, which is "
                "too deep to read as Markdown. Flatten it, or give input=text."
            )
        if token.type == "html_block":
            token.content = escaped(token.content, in_blocks)
        for child in token.children or []:
            if child.type == "html_inline":
                child.content = escaped(child.content, in_lines)
    return str(parser.renderer.render(tokens, parser.options, {}))


def _articles(page: "Tag") -> list["Tag"]:
    """The parts that are marked as the content, if they hold half of it. Otherwise the page."""
    main = max(page.select("main, [role=main]"), key=_shown, default=page)
    root = main if 2 * _shown(main) >= _shown(page) else page
    articles = root.select("article:not(article article)")
    largest = max(articles, key=_shown, default=root)
    least = _TEASER * _shown(largest)
    kept = [each for each in articles if each.parent is largest.parent or _shown(each) >= least]
    return kept if kept and 2 * sum(map(_shown, kept)) >= _shown(root) else [root]


def _remove(root: "Tag", selector: str) -> None:
    for tag in root.select(selector):
        tag.extract()


def _shown(root: "Tag") -> int:
    return _size(root.get_text())


def _size(text: str) -> int:
    return len("".join(text.split()))
