"""Summarized texts as one HTML page that needs nothing else, not even a network."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from reports.html.document import escaped, opening
from reports.html.shaded_script import SCRIPT
from reports.html.shaded_style import STYLE

_PAGE_STYLE = """
html { scroll-padding: 2rem 0 7rem; }
body { font-size: 1.05rem; line-height: 1.7; }
main { padding-bottom: 7rem; }
article + article { border-top: 1px solid var(--line); margin-top: 2rem; }
h1 { font-size: 1.3rem; margin-bottom: 0; }
h2 { font-size: 1.1rem; margin-bottom: 0; }
ul { max-width: 44rem; }
a { color: inherit; text-decoration: none; }
a:hover { text-decoration: underline; }
.status { position: fixed; }
"""
STATUS = (
    '<p class="status" role="status">Point at a sentence or tap it. With a keyboard, Tab to '
    "the text and use the arrow keys.</p>"
)


@dataclass(frozen=True)
class ShadedText:
    title: str
    notes: Sequence[str]
    sentences: Sequence[str]
    paragraph_starts: Sequence[int]
    scores: Sequence[float | None]
    selected: Sequence[int]
    attention: Sequence[Mapping[int, float]] | None = None  # [i][j]: how much i attends to j


def shaded_page(texts: Iterable[ShadedText]) -> Iterator[str]:
    """The page in parts, all in ASCII, so that no terminal or redirection can garble it."""
    yield opening("Summary", STYLE + _PAGE_STYLE, SCRIPT)
    for number, text in enumerate(texts, 1):
        yield _article(text, f"t{number}")
    yield f"</main>\n{STATUS}\n<script>{SCRIPT}</script>\n</body>\n</html>"


def _article(text: ShadedText, name: str) -> str:
    picks = "".join(
        f'<li><a href="#{name}-{i + 1}">{escaped(text.sentences[i])}</a></li>\n'
        for i in text.selected
    )
    return (
        f"<article>\n<h1>{escaped(text.title)}</h1>\n"
        f'<p class="small">{"<br>".join(map(escaped, text.notes))}</p>\n'
        f"<h2>Summary</h2>\n<ul>\n{picks}</ul>\n<h2>Text</h2>\n{shaded_text(text, name)}</article>"
    )


def shaded_text(text: ShadedText, name: str) -> str:
    """The script looks for one of these in each <article>."""
    sentences = list(_sentences(text, name))
    edges = pairwise([*text.paragraph_starts, len(sentences)])
    paragraphs = "".join(f"<p>{' '.join(sentences[start:end])}</p>\n" for start, end in edges)
    legend = (
        '<span class="key" style="--shade:.15">lower</span> <span class="key" style="--shade:1">'
        'higher score</span> <span class="key pick">in the summary</span>'
    )
    if text.attention:
        legend += ' <span class="key attends">attends to the one pointed at</span>'
    return (
        f'<p class="small">{legend}</p>\n'
        f'<div class="reading">\n{_matrix(text.attention) if text.attention else ""}'
        f'<div class="text">\n{paragraphs}</div>\n</div>\n'
    )


def _sentences(text: ShadedText, name: str) -> Iterator[str]:
    """Shaded by rank, as scores have no common scale and STAS's are nearly flat."""
    ranked, picks = sorted(s for s in text.scores if s is not None), set(text.selected)
    for index, (sentence, score) in enumerate(zip(text.sentences, text.scores, strict=True)):
        tag, facts = "mark" if index in picks else "span", 'class="s unscored"'
        if score is not None:
            shade = (bisect_left(ranked, score) / max(len(ranked) - 1, 1)) ** 2
            facts = (
                f'class="s{" pick" if index in picks else ""}" style="--shade:{shade:.2f}" '
                f'data-score="{score:.4g}"'
            )
        yield f'<{tag} id="{name}-{index + 1}" {facts}>{escaped(sentence)}</{tag}>'


def _matrix(attention: Sequence[Mapping[int, float]]) -> str:
    """Each row is its first column and then its values, as a long text's matrix is a band."""
    rows = []
    for row in attention:
        columns = range(min(row, default=0), max(row, default=-1) + 1)
        rows.append([columns.start, *(round(row.get(j, 0), 4) for j in columns)])
    return (
        f'<figure data-attention="{json.dumps(rows, separators=(",", ":"))}">\n'
        '<canvas width="720" height="720" role="img" aria-label="The attention matrix"></canvas>\n'
        '<figcaption class="small">Attention. Each row attends to the columns, so a strong column '
        "is a sentence that others attend to.</figcaption>\n</figure>\n"
    )
