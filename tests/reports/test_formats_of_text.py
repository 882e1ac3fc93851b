"""A user's text stays text in Markdown, LaTeX and CSV."""

import csv
import html
import io
import random
import string

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reports.csv import _as_csv, flat_cells
from reports.latex import as_latex, escaped
from reports.page import Grid, Notes, Page
from tests.programs import typeset

MARKUP = st.text(string.punctuation + " a1", min_size=1, max_size=12).map(str.strip).filter(bool)


@given(MARKUP)
def test_markdown_shows_any_text_as_it_is(text):
    page = Page("T", [Notes([text]), Grid("G", ["h"], [[text]])]).as_markdown()
    shown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(page)
    plain = html.escape(text).replace("&#x27;", "'")
    assert f"<li>{plain}</li>" in shown and f'left">{plain}</td>' in shown


def test_latex_has_a_spelling_for_each_character():
    assert escaped("5% & $1 #2 a_b {c}") == r"5\% \& \$1 \#2 a\_b \{c\}"
    assert escaped(r"\input x--y") == r"\textbackslash{}input x-{}-y"
    assert escaped("café r̃ γ 中") == r"caf\'{e} \~{r} $\gamma$ \allowbreak{[}U+4E2D{]}"


def test_any_text_compiles_alone_and_as_an_input(tmp_path):
    letters = string.printable + "\x00\x1b\u202e\u0301\u0335éñçøßłþ€£§°…“”‘’–—×γ中😀"
    draw = random.Random(0)
    noise = ["".join(draw.choices(letters, k=8)) for _ in range(100)] + list(letters)
    rows = [["[first]", "-1.5"], ["*second", "<b> 5% & more"], *([n, n] for n in noise)]
    page = Page(noise[0], [Grid("Scores", ["a", "b"], rows), Notes([r"\end{document}", *noise])])
    source = as_latex(page, "A small model.")
    assert source.isascii() and r"\toprule" in source

    alone = typeset(source, tmp_path)
    assert "[first] −1.5 *second <b> 5% & more" in alone and r"\end{document}" in alone
    assert alone.count("A small model.") == source.count(r"\bottomrule") > 1
    (tmp_path / "results.tex").write_text(source)
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    assert "Afterwards" in typeset(paper + r"\input{results} Afterwards\end{document}", tmp_path)


def test_a_spreadsheet_gets_no_formula_and_numbers_stay_numbers():
    cells = ["=1+1", "+x", "-x", "@x", " \t=x", 'a,"b"\nc', -0.5, None]
    text = _as_csv([dict(zip("abcdefgh", cells, strict=True))], {})
    read = list(csv.reader(io.StringIO(text, newline=""), quoting=csv.QUOTE_NONNUMERIC))
    assert read[1] == ["'=1+1", "'+x", "'-x", "'@x", "' \t=x", 'a,"b"\nc', -0.5, ""]


def test_each_figure_gets_a_column_of_its_own():
    row = {
        "published": {"rouge1": 40.9},
        "difference": {"rouge1": 1.0, "interval": {"rouge1": [0.5, 1.5]}},
        "kl_interval": [0.1, 0.2],
        "positions": [0.7, 0.3],
    }
    assert dict(flat_cells(row)) == {
        **{"published_rouge1": 40.9, "difference_rouge1": 1.0},
        **{"difference_rouge1_low": 0.5, "difference_rouge1_high": 1.5},
        **{"kl_low": 0.1, "kl_high": 0.2, "positions_1": 0.7, "positions_2": 0.3},
    }
