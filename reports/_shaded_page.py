"""Summarized texts as one HTML page that needs nothing else, not even a network."""

import base64
import hashlib
import html
import json
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from reports._shaded_script import SCRIPT
from reports._shaded_style import STYLE
from stas_core._console import printable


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
    digest = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    yield (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Summary</title>\n<style>{STYLE}</style>\n</head>\n<body>\n<main>"
    )
    for number, text in enumerate(texts, 1):
        yield _article(text, f"t{number}")
    yield (
        '</main>\n<p id="status" role="status">Point at a sentence or tap it. With a keyboard, Tab '
        f"to the text and use the arrow keys.</p>\n<script>{SCRIPT}</script>\n</body>\n</html>"
    )


def _escaped(text: str) -> str:
    return html.escape(printable(text)).encode("ascii", "xmlcharrefreplace").decode()


def _article(text: ShadedText, name: str) -> str:
    picks = "".join(
        f'<li><a href="#{name}-{i + 1}">{_escaped(text.sentences[i])}</a></li>\n'
        for i in text.selected
    )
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
        f"<article>\n<h1>{_escaped(text.title)}</h1>\n"
        f'<p class="small">{"<br>".join(map(_escaped, text.notes))}</p>\n'
        f'<h2>Summary</h2>\n<ul>\n{picks}</ul>\n<h2>Text</h2>\n<p class="small">{legend}</p>\n'
        f'<div class="reading">\n{_matrix(text.attention) if text.attention else ""}'
        f'<div class="text">\n{paragraphs}</div>\n</div>\n</article>'
    )


def _sentences(text: ShadedText, name: str) -> Iterator[str]:
    """Shaded by rank, as scores have no common scale and STAS's are nearly flat."""
    ranked, picks = sorted(s for s in text.scores if s is not None), set(text.selected)
    for index, (sentence, score) in enumerate(zip(text.sentences, text.scores, strict=True)):
        tag, facts = "mark" if index in picks else "span", 'class="s unscored"'
        if score is not None:
            shade = (bisect_left(ranked, score) / max(len(ranked) - 1, 1)) ** 2
            facts = (
                f'class="s{" pick" * (index in picks)}" style="--shade:{shade:.2f}" '
                f'data-score="{score:.4g}"'
            )
        yield f'<{tag} id="{name}-{index + 1}" {facts}>{_escaped(sentence)}</{tag}>'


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
