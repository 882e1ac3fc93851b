import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.fiction.clean import is_whole_ebook, strip_licence
from datamodules.text.markup import html_to_text, looks_like_html

STORY = "The Mill\n\nProduced by Nature, the brook turned it.\n\nEnd of the day came late.\n"
START = "*** START OF THIS PROJECT GUTENBERG EBOOK THE MILL ***\n"
END = "*** END OF THIS PROJECT GUTENBERG EBOOK THE MILL ***\nTerms.\n"
SMALL_PRINT = "***START**THE SMALL PRINT!**START***\n\nTerms.\n*END*THE SMALL PRINT! Ver.1*END*\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"Header\n{START}\nProduced by Ann Lee\nand others\n\n", END),
        ("***START OF THE PROJECT GUTENBERG EBOOK A TITLE THAT\nWRAPS***\n", END),
        (f"{START}E-text prepared by Ann\n\nNote: Project Gutenberg also has HTML.\n\n", END),
        (START, f"\nEnd of the Project Gutenberg EBook of The\nMill\n\n{END}{SMALL_PRINT}"),
        (f"Header\n{SMALL_PRINT}\nScanned by Ann\n\n", "\nEnd of Project Gutenberg Etext Mill\n"),
        ("The Project Gutenberg Etext of The Mill\n\nTitle: The Mill\n\n", SMALL_PRINT),
        ("Produced by Ann and the Online\nDistributed Proofreading Team\n\n", ""),
        ("Produced by Ann and the Online\nDistributed Proofreading Team at www.pgdp.net\n", ""),
    ],
)
def test_each_era_is_stripped(before, after):
    assert strip_licence(before + STORY + after) == STORY


@given(st.text())
def test_other_text_is_left_alone(text):
    assert strip_licence(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Produced by Mr. Crummles, the play failed.\n\nNobody came.",
        "She read it on gutenberg.org, at night.\n\nThe small print hurt her eyes.",
        "Project Gutenberg was her employer.\n\nEnd of Project Gutenberg, she thought.",
    ],
)
def test_a_story_may_use_the_boilerplates_words(text):
    assert strip_licence(text) == text


def test_a_cut_or_foreign_file_is_not_whole():
    assert is_whole_ebook(START + STORY + END)
    assert not is_whole_ebook(START + STORY)
    assert not is_whole_ebook("Down for maintenance")


def test_html_keeps_what_a_reader_sees():
    html = (
        "<!doctype html><title>Tab</title><style>p {}</style><!-- note --><h1>The\nMill</h1>"
        "<p><b>O</b>NCE it<span class='pagenum'>[3]</span>\n turned&mdash;slowly.<p>Line<br>two"
        "<pre>kept\nlines</pre><table><tr><td>a</td><td>b</td></tr></table>"
    )
    assert looks_like_html(html) and not looks_like_html("<Hush> she said.")
    expected = "The Mill\n\nONCE it turned—slowly.\n\nLine\ntwo\n\nkept\nlines\n\na b"
    assert html_to_text(html) == expected


def test_unclosed_paragraphs_lose_nothing():
    assert html_to_text("<p class=toc>" + "<p>word" * 1500).split() == ["word"] * 1500
