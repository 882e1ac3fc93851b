"""A page as booktabs LaTeX, in ASCII and with the base fonts, so that any engine compiles it."""

import re
import unicodedata

from reports.page import Alert, Block, Grid, Notes, Page
from stas_core.console import printable

_OPENING = r"""% Compile this file, \input it, or copy a table. Each needs booktabs and graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\stasend{}
\else
  \documentclass{article}
  \usepackage{booktabs,graphicx}
  \def\stasend{\end{document}}
  \addtolength{\textwidth}{4cm}\addtolength{\oddsidemargin}{-2cm}
  \renewcommand\thetable{\roman{table}}
  \begin{document}
\fi"""
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_MOST_ROWS = 45  # that a page holds
_SYMBOLS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # which may follow \\ or \item
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "`": "{`}", '"': r"\texttt{\char34}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\t": " "},
    **{"–": "--", "—": "---", "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "\xa0": "~"},
    **{"…": r"\dots{}", "§": r"\S{}", "†": r"\dag{}", "£": r"\pounds{}", "€": r"\texteuro{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "ø": r"\o{}", "Ø": r"\O{}"},
    **{"ł": r"\l{}", "Ł": r"\L{}", "°": r"$^\circ$", "²": "$^2$", "′": "$'$", "−": "$-$"},
    **{"×": r"$\times$", "·": r"$\cdot$", "±": r"$\pm$", "‖": r"$\|$", "→": r"$\to$"},
    **{"β": r"$\beta$", "γ": r"$\gamma$", "λ": r"$\lambda$", "τ": r"$\tau$"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def as_latex(page: Page, scale: str) -> str:
    """Every caption ends with the `scale`, as a table may be copied alone."""
    return "\n\n".join([_OPENING, _block(page, scale, r"\section*"), "\\stasend\n"])


def escaped(text: str) -> str:
    """A character that the base fonts lack is spelled as its code point."""
    characters = unicodedata.normalize("NFD", printable(text))
    return re.sub(r"(?s)[A-Za-z][\u0300-\u036f]|.", _character, characters)


def _character(match: re.Match[str]) -> str:
    base, accent = match[0][0], match[0][1:]
    if accent:
        return f"\\{_ACCENTS[accent]}{{{base}}}" if accent in _ACCENTS else base + _code(accent)
    if base in "-'" and match.string.startswith(base, match.end()):
        return base + "{}"  # no ligature
    return _SYMBOLS.get(base, base if base.isascii() else _code(base))


def _code(character: str) -> str:
    return rf"\allowbreak{{[}}U+{ord(character):04X}{{]}}"


def _block(block: Block, scale: str, heading: str = r"\subsection*") -> str:
    match block:
        case Page():
            parts = (_block(each, scale) for each in block.blocks)
            return "\n\n".join(
                [rf"{heading}{{\raggedright {escaped(block.title)}}}", *filter(None, parts)]
            )
        case Grid():
            starts = range(0, len(block.rows), _MOST_ROWS)
            return "\n\n".join(_table(block, start, scale) for start in starts)
        case Notes() if block.lines:
            title = [rf"\noindent\textbf{{{escaped(block.title)}}}"] if block.title else []
            items = [rf"\item {escaped(line)}" for line in block.lines]
            return "\n".join([*title, r"\begin{itemize}\raggedright", *items, r"\end{itemize}"])
        case Alert():
            return rf"\noindent\textbf{{{escaped(block.text)}}}"
    return ""


def _table(grid: Grid, start: int, scale: str) -> str:
    def line(cells: list[str]) -> str:
        texts, numbers = cells[: grid.text_columns], cells[grid.text_columns :]
        numbers = [re.sub(r"(?<!\w)-(?=\d)", "−", cell) for cell in numbers]
        return " & ".join(map(escaped, [*texts, *numbers])) + r" \\"

    columns = "".join("l" if i < grid.text_columns else "r" for i in range(len(grid.header)))
    title = f"{grid.title}, continued" if start else grid.title
    return "\n".join(
        [
            r"\begin{table}[!htbp]",
            r"\centering\small",
            rf"\caption{{{escaped(f'{title}. {scale}')}}}",
            r"\smallskip",
            _SHRUNK_TO_FIT,
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            line(grid.header),
            r"\midrule",
            *map(line, grid.rows[start : start + _MOST_ROWS]),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    )
