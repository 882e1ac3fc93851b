import pytest

from datamodules.inputs import without_byline
from datamodules.text.processor import TextRecipe, text_processor
from stas_core import Document

BODY = "The ferry to the islands will stop for the winter, its owners said. It is old."


@pytest.mark.parametrize(
    ("opening", "is_debris"),
    [
        ("By . Ada Venn . PUBLISHED: . 14:11 EST, 2 May 2013 . | . UPDATED: . 15:02 EST . ", True),
        ("Last updated at 9:15 AM on 3rd June 2011 . ", True),
        ("By noon it was over. ", False),
        ("It is over. ", False),
    ],
)
@pytest.mark.parametrize("ptb", [False, True])
def test_only_a_byline_is_dropped(opening, is_debris, ptb):
    whole, body = text_processor(TextRecipe("builtin", ptb)).split([opening + BODY, BODY])
    assert list(without_byline(Document("a", tuple(whole))).sentences) == (
        body if is_debris else whole
    )


def test_an_article_is_never_left_empty():
    document = Document("a", ("By .", "Ada Venn ."))
    assert without_byline(document) == document
