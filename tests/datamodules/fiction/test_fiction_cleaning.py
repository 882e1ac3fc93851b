import json
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.fiction.clean import clean_story
from datamodules.fiction.tagging import split_paragraphs
from datamodules.text.processor import TextRecipe

BODY = [
    "The tide had gone out further than anyone remembered, and the whole village walked after it "
    "with baskets. Only Mara stayed on the wall, where she could see the line of the horizon.",
    '"Come down!" her brother called.',
    "She shook her head. A well-worn rope hung beside her, and at the top of the rope there was a "
    "bell that nobody had rung since the year of the great flood, before she was born.",
    "She rang it.",
    "They all came back in time.",
]
STORY = "\n\n".join(BODY)
SOURCE = "[Transcriber's Note: This etext was produced from\nTidal Tales, May 1951.]"


def wrap(paragraph, width=60, indent=""):
    return textwrap.fill(paragraph, width, initial_indent=indent)


def split(paragraph):
    return split_paragraphs([paragraph], TextRecipe("builtin", ptb=False))[0]


@pytest.mark.parametrize(
    "text",
    [
        STORY,
        "\n".join(BODY),
        "\n \n ".join(map(wrap, BODY)),
        "\n\n".join(wrap(each, 28) for each in BODY).replace("\n", "\r\n"),
        "\n".join(wrap(each, indent="    ") for each in BODY),
        "\n".join(wrap(each, 72) for each in BODY),
        STORY.replace("well-worn", "well-\nworn"),
        STORY.replace("rang it.", "\n \n rang\n \n it\n \n .").replace(
            '"Come down!"', '" Come down ! "'
        ),
    ],
)
def test_paragraphs_are_found_however_they_are_laid_out(text):
    assert clean_story(text) == BODY


@pytest.mark.parametrize(
    "front",
    [
        "Low Water\n\n",
        "# Low Water\n\nCHAPTER I\n\nThe Bell\n\n",
        "LOW WATER\n\nBy A. B. de Witt, Jr.\n\nI\n\n",
        "LOW WATER\n\nBy\n\nANN WITT\n\n",
        "Produced by Bo and the Online\nDistributed Proofreading Team\nLOW WATER\nBY ANN WITT\n",
        f"LOW WATER\n\nBy ANN WITT\n\nThe sea left. Would it return?\n\n{SOURCE}\n\n\n",
        f"LOW WATER\n\nBy ANN WITT\n\nIllustrated by ORR\n\n{SOURCE}\n\nThe sea left!\n\n\n\n",
        "The sea had left them, and all they had was\n\nLOW WATER\n\nby ... ANN WITT\n\n",
        "Transcriber's Note:\n\nThis etext was produced from Tides.\n\nLOW\n\nBy Ann Witt\n\n",
        "+------+\n| Transcriber's note: |\n| Italics are marked. |\n+------+\n\n",
        "[Illustration: The bell [see page 4],\nfrom below.]\n\n",
    ],
)
def test_front_matter_goes(front):
    assert clean_story(front + STORY) == BODY


@pytest.mark.parametrize(
    "back",
    [
        "\n\nTHE END",
        "\n\n... THE END\n\nTranscriber's Notes:\n\nOne comma was added.\n\nSo was another.",
        "\n\n* * *\n\nTRANSCRIBER'S NOTES:\n\nSome slips.\n\nPage 4: 'teh' changed to 'the'.",
        f"\n\n{SOURCE}",
        "\nEnd of Project Gutenberg's Low Water, by Ann Witt\n",
    ],
)
def test_back_matter_goes(back):
    assert clean_story(STORY + back) == BODY


@pytest.mark.parametrize(
    "insert",
    [
        "[Transcriber's note: a line is missing here.]",
        "Transcriber’s Note: a line is missing here.",
        SOURCE,
        "[Illustration]",
        "*   *   *",
        "II",
        "[Pg 12]",
    ],
)
@pytest.mark.parametrize("place", [1, 3])
def test_an_insert_takes_no_story_with_it(insert, place):
    assert clean_story("\n\n".join([*BODY[:place], insert, *BODY[place:]])) == BODY


def test_a_page_number_does_not_break_its_sentence():
    assert clean_story(STORY.replace("on the wall", "on\n[7]\nthe wall")) == BODY


@pytest.mark.parametrize(
    "opening",
    [
        "It was dark.\n\n\n\n",
        "Dear Mara\n\n",
        "Lisbon, 4 May 1755\n\n",
        "He swore.\n\nBy God.\n\n",
        "The house had been built\nby Mr. Samuel Brown\nand nobody liked it.\n\n",
        "By Christmas\nthe snow had come.\n\n",
        "She read the\ntranscriber's notes. They were dull.\n\n",
        "I\n\nmade no answer.\n\n",
    ],
)
def test_an_opening_that_resembles_front_matter_stays(opening):
    assert " ".join(clean_story(opening + STORY)).split() == (opening + STORY).split()


def test_a_first_paragraph_is_no_blurb_without_space_below_it_or_outside_a_magazine():
    magazine = f"LOW WATER\n\nBy ANN WITT\n\n{SOURCE}\n\nIt was dark.\n\n[Illustration]\n\n"
    book = "LOW WATER\n\nBy ANN WITT\n\nIt was dark.\n\n\n\n"
    assert clean_story(magazine + STORY) == clean_story(book + STORY) == ["It was dark.", *BODY]


@pytest.mark.parametrize(
    "marked",
    [
        '"Go!" he said.|She went.',
        '"Go!" Mara said.|"Why?" I asked.|"Now!" Mr. Orr suddenly shouted.',
        '"Go!"|He opened the door.|"Where?"|Mara took her coat.',
        "“Is it you?” asked Dr. Lisle.|“No.|I am Capt. Orr.”",
        "Mr. J. B. Ansty met Mrs. Orr at St. Ives.|So did I.|They took plan B.|It failed.",
        '"I was only—"|He stopped.|"But you—" Mara began.',
        "He waited ... and waited.|Ah ... Mara, was it?|It ended....|Nobody came.",
        "He waited . . . and waited.|It cost 3.50 in the U.S. that year.",
        "They dug for ore.|It was gone -- all of it.",
        "the tide left.|it came back.",
    ],
)
def test_sentences(marked):
    assert split(marked.replace("|", " ")) == marked.split("|")


PIECES = [
    "Go",
    "he",
    "said",
    "Mr.",
    "J.",
    "I",
    ".",
    "...",
    "!",
    "?",
    '"',
    "”",
    "—",
    "é",
    " ",
    " ",
    "\n",
]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_sentences_are_their_paragraph_word_for_word(text):
    for paragraph in clean_story(text):
        sentences = split(paragraph)
        assert all(sentence and sentence in paragraph for sentence in sentences)
        assert "".join(sentences).replace(" ", "") == paragraph.replace(" ", "")


@given(st.permutations(BODY * 2), st.integers(20, 90), st.sampled_from(["\n\n", "\n \n\n  "]))
def test_wrapping_changes_nothing(paragraphs, width, gap):
    assert clean_story(gap.join(wrap(each, width) for each in paragraphs)) == paragraphs


def test_squality_loses_its_notes_and_keeps_its_words(shared_data):
    files = sorted((shared_data / "squality").glob("*.jsonl"))
    texts = [json.loads(line)["document"] for file in files for line in file.open("rb")]
    assert len(texts) == 127
    for text in texts:
        cleaned = " ".join(clean_story(text))
        assert not re.search(r"Transcriber|TRANSCRIBER|etext was|Gutenberg|Illustrated by", cleaned)
        raw, kept = words(text), words(cleaned)
        start = raw.index(kept[:60])
        assert raw[:start].count(" ") < (300 if "CAST OF CHARACTERS" in text else 125)
        rest = raw[start:].removeprefix(kept)
        assert re.match(r"$| THE END| End of Project| TRANSCRIBER", rest), rest[:80]


def words(text):
    """Less chapter headings and numbers."""
    text = re.sub(r"CHAPTER [IV]+\s+.*", "", text)
    return " ".join(word for word in re.findall(r"[A-Za-z]+", text) if word.strip("IVX"))


def test_prose_above_a_byline_is_story_unless_the_text_is_from_a_magazine():
    text = f"{BODY[0]}\n\nThe Drowned Bell\n\nby Peter Hale\n\n{BODY[2]}\n\n{BODY[3]}\n\n{BODY[4]}"
    assert clean_story(text)[0] == BODY[0]
    assert BODY[0] not in clean_story(f"{text}\n\n{SOURCE}")


@pytest.mark.parametrize(
    "sentences", [["‘But I—’", "‘Hush!’"], ["'Wait--'", "'No.'"], ["_Go away._", "He left."]]
)
def test_single_quotes_and_italics_end_sentences_too(sentences):
    assert split(" ".join(sentences)) == sentences
