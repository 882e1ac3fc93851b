import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.scraping.cutting import cut_story, read_book
from datamodules.scraping.web import PageError

GAP = "\n\n\n\n\n"
TITLES = ["The Mill", "A Café at Night", "Low Tide", "Mr. Gray's Hat"]


def prose(word):
    return f"The {word} was there" + " and it went on" * 30 + "."


MILL, TIDE, HAT, NOTE = map(prose, ["mill", "tide", "hat", "note"])


def cut(sections, title, **options):
    return cut_story(read_book(GAP.join(sections)), title, "Ann Lee", **options).split("\n\n")


@given(
    st.permutations(TITLES),
    st.sampled_from([None, "\n", "\n\n"]),
    st.sampled_from([str, str.upper, "{}.".format]),
    st.booleans(),
    st.booleans(),
)
def test_each_story_comes_out_whole_and_alone(titles, contents, style, numbered, notes):
    printed = [f"{n}. {title}" if numbered else title for n, title in enumerate(titles, 1)]
    sections = [f"{titles[0].upper()}\n\nAnd Other Tales\n\nby Ann Lee"]
    if contents:
        sections.append("CONTENTS\n\n" + contents.join(f"{title} .... 17" for title in printed))
    sections.append(f"{style('Preface')}\n\n{NOTE}")
    bodies = [[prose(n), "“Low Tide!”", "The Mill", "II.", prose(-n)] for n in range(4)]
    for title, body in zip(printed, bodies, strict=True):
        sections += ["\n\n".join([style(title), *body[:3]]), "\n\n".join(body[3:])]
    if notes:
        sections.append("NOTES\n\n" + "\n\n".join(f"{style(t)}\n\n{NOTE}" for t in titles))
    for title, body in zip(titles, bodies, strict=True):
        assert cut(sections, title, book_title=f"{titles[0]}, and Other Tales") == body


def test_running_titles_go_and_the_broken_paragraph_is_joined():
    mill = f"THE MILL\n\n{MILL[:-1]}\n\n12 TALES\n\nuntil dusk.{GAP}THE MILL 13\n\n{MILL}"
    sections = ["TALES", mill, f"LOW TIDE\n\n{TIDE}"]
    assert cut(sections, "The Mill") == [f"{MILL[:-1]} until dusk.", MILL]


def test_a_list_of_titles_without_a_label_is_not_the_story():
    sections = ["TALES", "THE MILL\n\nLOW TIDE", f"THE MILL\n\n{MILL}", f"LOW TIDE\n\n{TIDE}"]
    assert (cut(sections, "The Mill"), cut(sections, "Low Tide")) == ([MILL], [TIDE])


def test_a_collection_named_after_its_first_story_is_still_cut():
    stories = [f"THE MILL\n\n{MILL}", f"LOW TIDE\n\n{TIDE}"]
    assert cut(["THE MILL", "Contents\n\nThe Mill\nLow Tide", *stories], "The Mill") == [MILL]
    assert cut(["THE MILL", *stories], "The Mill", neighbours=["Low Tide"]) == [MILL]
    assert cut(["THE MILL", *stories], "The Mill", until="Low Tide") == [MILL]


def test_a_single_story_keeps_its_named_parts_and_opening_dialogue():
    sections = ["THE MILL\n\nby Ann Lee", f"“No.”\n\n“No.”\n\n{MILL}", f"POSTSCRIPT\n\n{TIDE}"]
    expected = ["“No.”", "“No.”", MILL, "POSTSCRIPT", TIDE]
    assert cut(sections, "The Mill", neighbours=["A Mistaken Entry"]) == expected


def test_the_contents_tell_a_part_from_a_story_despite_a_misprint():
    sections = ["TALES", "Contents\n\nThe Mill\nThe Lighthouse Keeper", f"THE MILL\n\n{MILL}"]
    sections += [f"POSTSCRIPT\n\n{HAT}", f"THE LIGHTHOUSE KEPER\n\n{TIDE}"]
    assert cut(sections, "The Mill") == [MILL, "POSTSCRIPT", HAT]


def test_contents_out_of_order_do_not_join_two_stories():
    stories = [f"THE MILL\n\n{MILL}", f"LOW TIDE\n\n{TIDE}"]
    assert cut(["TALES", "Contents\n\nLow Tide\nThe Mill", *stories], "The Mill") == [MILL]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        (["TALES", f"THE MILLS\n\n{MILL}"], "no heading 'The Mill'. The nearest is 'THE MILLS'"),
        ([f"TALES\n\nTHE MILL\n\n{MILL}\n\nLOW TIDE\n\n{TIDE}"], "where the story ends"),
        (
            ["TALES", "Contents\nThe Mill\nLow Tide", f"THE MILL\n\n{MILL}", f"EBB\n\n{TIDE}"],
            "not found as a story's heading",
        ),
        (["THE MILL", "It fell."], "under 100 words"),
        (["THE MILL", MILL, "Protect the Project Gutenberg-tm mission."], "licence is mixed"),
    ],
)
def test_doubt_is_an_error(sections, message):
    with pytest.raises(PageError, match=message):
        cut(sections, "The Mill")
