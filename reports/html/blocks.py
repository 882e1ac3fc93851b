"""A page's blocks as HTML, and the report that holds them."""

import base64
import struct
from collections.abc import Iterable, Sequence

from reports.canvas import DOTS_PER_INCH
from reports.claims import VERDICTS
from reports.html.document import escaped, opening
from reports.html.report_style import STYLE
from reports.html.shaded_script import SCRIPT
from reports.html.shaded_style import STYLE as SHADED_STYLE
from reports.page import Alert, Block, Grid, Notes, Page

_WIDEST, _NARROWEST = 105, 55  # pixels for an inch of a figure


def report(title: str, parts: Iterable[str]) -> str:
    body = "\n".join(filter(None, parts))
    return (
        f"{opening(title, SHADED_STYLE + STYLE, SCRIPT)}\n<h1>{escaped(title)}</h1>\n{body}\n"
        f"</main>\n<script>{SCRIPT}</script>\n</body>\n</html>\n"
    )


def blocks(some: Iterable[Block], level: int = 3) -> str:
    """Without pictures, which `gallery` embeds."""
    return "\n".join(filter(None, (_block(each, level) for each in some)))


def section(name: str, title: str, parts: Iterable[str]) -> str:
    body = "\n".join(filter(None, parts))
    return f'<section id="{escaped(name)}">\n<h2>{escaped(title)}</h2>\n{body}\n</section>'


def folded(title: str, content: str, *, is_open: bool = False) -> str:
    tag = "<details open>" if is_open else "<details>"
    return content and f"{tag}\n<summary>{escaped(title)}</summary>\n{content}\n</details>"


def gallery(figures: Sequence[tuple[bytes, str]]) -> str:
    """Of PNGs with their descriptions. On a phone, one scrolls before its text gets too small."""
    items = []
    for png, description in figures:
        width, height = (dots / DOTS_PER_INCH for dots in struct.unpack(">II", png[16:24]))
        items.append(
            f'<div class="scroll" tabindex="0"><img alt="{escaped(description)}" '
            f'width="{width * _WIDEST:.0f}" height="{height * _WIDEST:.0f}" '
            f'style="min-width:{width * _NARROWEST:.0f}px" '
            f'src="data:image/png;base64,{base64.b64encode(png).decode()}"></div>'
        )
    return '<div class="gallery">\n{}\n</div>'.format("\n".join(items)) if items else ""


def terms(pairs: Iterable[tuple[str, str]], *, is_code: bool = False) -> str:
    """One click selects a whole piece of code."""
    form = "<dt>{}</dt><dd><code>{}</code></dd>" if is_code else "<dt>{}</dt><dd>{}</dd>"
    items = "\n".join(form.format(escaped(name), escaped(value)) for name, value in pairs)
    return items and f"<dl>\n{items}\n</dl>"


def _block(block: Block, level: int) -> str:
    match block:
        case Grid() if block.rows:
            return _table(block)
        case Notes() if block.lines:
            items = "".join(f"<li>{escaped(line)}</li>\n" for line in block.lines)
            return f'{_heading(block.title, level)}<ul class="notes">\n{items}</ul>'
        case Alert():
            return f'<p class="alert" role="note">{escaped(block.text)}</p>'
        case Page():
            return _heading(block.title, level) + blocks(block.blocks, level + 1)
    return ""


def _heading(text: str | None, level: int) -> str:
    return f"<h{level}>{escaped(text)}</h{level}>\n" if text else ""


def _table(grid: Grid) -> str:
    kinds = [
        "words" if i < grid.text_columns else "published" if "Published" in name else "number"
        for i, name in enumerate(grid.header)
    ]

    def cell(column: int, text: str) -> str:
        verdict = text.partition(" ")[0] if grid.header[column].startswith("Verdict") else ""
        if verdict in VERDICTS:
            rest = escaped(text.removeprefix(verdict))
            return f'<td class="words"><span class="{verdict}">{verdict}</span>{rest}</td>'
        if column == 0:
            return f'<th scope="row" class="words">{escaped(text)}</th>'
        return f'<td class="{kinds[column]}">{escaped(text)}</td>'

    header = "".join(
        f'<th scope="col" class="{kind}">{escaped(name)}</th>'
        for kind, name in zip(kinds, grid.header, strict=True)
    )
    rows = "".join(
        f"<tr>{''.join(cell(*each) for each in enumerate(row))}</tr>\n" for row in grid.rows
    )
    title = escaped(grid.title)
    return (
        f'<p class="caption">{title}</p>\n<div class="scroll" tabindex="0">'
        f'<table aria-label="{title}">\n<thead><tr>{header}</tr></thead>\n'
        f"<tbody>\n{rows}</tbody>\n</table></div>"
    )
